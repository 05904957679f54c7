// SPDX-License-Identifier: GPL-2.0-only
// Whether a card runs, and runs as it was asked to.
#include <fmt/format.h>

#include <algorithm>

#include "base/strings.hpp"
#include "diagnose/judge/case.hpp"
#include "mcg/group_address.hpp"
#include "mcg/parameters.hpp"
#include "mlx4_mcg_size.h"

namespace mcg {
namespace {

// A reset makes the interfaces anew, so it is over once somebody has brought one up again.
void judge_past_reset(const Case& c, const LiveCard& live, const Sightings& resets,
                      Particulars about) {
    const LiveInterface* down = nullptr;
    bool any_up = false;
    bool needs_interface = false;
    for (const LivePort& port : live.ports) {
        for (const LiveInterface& interface : port.interfaces) {
            any_up |= interface.up;
            down = down != nullptr ? down : &interface;
            needs_interface |= port.type == PortType::ethernet;
        }
    }
    if (down != nullptr && !any_up) {
        about.blanks = {{"INTERFACE", down->name}};
        // Verbs on InfiniBand works without IPoIB.
        about.severity = needs_interface ? Severity::error : Severity::warning;
        c.report(Trouble::reset_left_links_down, resets, std::move(about));
        return;
    }
    constexpr std::uint64_t kHabit = 3;
    const bool still_matters = (resets.count >= kHabit && resets.time) ||
                               (!any_up && c.is_within(kFreshSeconds, resets.time));
    about.severity = still_matters ? Severity::warning : Severity::info;
    about.remark = "This has passed: the card is up.";
    c.report(Trouble::card_reset, resets, std::move(about));
}

void judge_resets(const Case& c, const std::string& address, const CardFacts& card) {
    const Resets& resets = card.resets;
    const bool is_vf = card.is_vf || (card.live && card.live->card.virtual_function);
    const bool is_up = card.live && card.live->card.up;
    if (resets.by_host || (is_vf && c.host.vf_was_removed)) {
        const bool is_over = is_up && !c.is_within(kFreshSeconds, resets.sightings.time);
        c.report(Trouble::vf_withdrawn, resets.sightings,
                 {.card = address,
                  .severity = is_over ? std::optional(Severity::info) : std::nullopt,
                  .remark = is_up ? "This has passed: the function is back." : ""});
    } else if (card.live && is_up) {
        // The module's count has no time, but needs no right to read the log.
        Sightings lines = resets.sightings;
        const std::uint64_t counted = card.live->card.resets.value_or(0);
        if (!lines.seen() && !c.criteria.since && counted != 0) {
            lines = {.count = counted,
                     .evidence = shown_by(card.live->card,
                                          count_text(counted, "reset") + " since its probe")};
        }
        judge_past_reset(c, *card.live, lines, {.card = address});
    } else if (!resets.failure.empty()) {
        Sightings lines = resets.sightings;
        lines.evidence.resize(std::min<std::size_t>(lines.evidence.size(), 1));
        c.report(Trouble::reset_failed, lines, {.card = address, .evidence = resets.failure});
    } else {
        c.report(Trouble::card_reset, resets.sightings, {.card = address});
    }
}

// The line that each of these would have left may have been overwritten, or be hidden from this
// user. The driver's own state is there regardless.
void judge_limits(const Case& c, const CardFacts& facts, const Card& card) {
    const auto limit = [&](std::uint32_t bit, Trouble trouble, const Blanks& blanks = {}) {
        if ((card.limited_by & bit) != 0 && !facts.complained(trouble).seen()) {
            c.report(trouble, {.card = card.device.pci_address,
                               .blanks = blanks,
                               .evidence = shown_by(card, "the table is limited by " +
                                                              join(card.limit_causes(), ", "))});
        }
    };
    limit(MLX4_MCG_LIMITED_BY_MAX_QPS, Trouble::size_stepped_down, {{"LIMIT", "max_qp_per_mcg"}});
    limit(MLX4_MCG_LIMITED_BY_MAX_GROUPS, Trouble::size_stepped_down, {{"LIMIT", "max_mcgs"}});
    limit(MLX4_MCG_LIMITED_BY_MEMORY, Trouble::table_did_not_fit);
    // The log tells a failed mapping from a refused INIT_HCA. The flag does not.
    if (!facts.complained(Trouble::table_did_not_fit).seen()) {
        limit(MLX4_MCG_LIMITED_BY_REFUSAL, Trouble::table_refused);
    }
    if (!sizes_dmfs(c.host.options.assignments)) {
        limit(MLX4_MCG_LIMITED_BY_DMFS, Trouble::dmfs_ignores_size);
    }
    if (!c.host.sizes_a_table && (card.limited_by & MLX4_MCG_LIMITED_BY_VF) != 0) {
        c.report(Trouble::vf_ignores_size, {.card = card.device.pci_address,
                                            .evidence = shown_by(card, "a virtual function")});
    }
    if (card.occupancy && card.occupancy->cache_state == MLX4_MCG_CACHE_DISTRUSTED &&
        !facts.complained(Trouble::cache_mismatch).seen()) {
        c.report(Trouble::cache_mismatch,
                 {.card = card.device.pci_address,
                  .evidence = shown_by(card, "the cache has turned itself off")});
    }
}

void judge_functions(const Case& c, const CardFacts& facts, const LiveCard& live) {
    const Card& card = live.card;
    const std::uint32_t asked = c.host.live ? c.host.live->vfs_asked : 0;
    if (!card.virtual_function && card.vfs < asked &&
        !facts.complained(Trouble::sriov_failed).seen() &&
        !facts.complained(Trouble::too_few_vfs_in_firmware).seen()) {
        c.report(live.most_vfs < asked ? Trouble::too_few_vfs_in_firmware : Trouble::sriov_failed,
                 {.card = card.device.pci_address,
                  .evidence = shown_by(card, fmt::format("{} of {} VFs exist, and it offers {}",
                                                         card.vfs, asked, live.most_vfs))});
    }
    for (const GroupEntry& group : live.shared_addresses) {
        const auto names = transformed(group.functions, [](std::uint8_t function) {
            const auto vf = vf_of_function(function);
            return vf ? fmt::format("VF {}", *vf) : "the host";
        });
        const std::string mac = GroupNamer().name(group.key).mac.value_or("MAC");
        c.report(Trouble::shared_address,
                 {.card = card.device.pci_address,
                  .subject = fmt::format("port {}", group.key.port.value_or(0)),
                  .blanks = {{"MAC", mac}},
                  .evidence = shown_by(card, mac + " is received by " + join(names, " and "))});
    }
}

Particulars capacity_of(const ListedDevice& device, unsigned size) {
    const std::uint64_t entries = device.groups.value_or(0);
    std::string limits =
        fmt::format("Size {}: {} QPs per group", size, device.qps_per_group.value_or(0));
    if (entries != 0 && entries <= 1U << MLX4_MCG_LOG_NUM_MAX) {
        limits += fmt::format(", {}. Of {} groups, {} are guaranteed", bytes_text(entries << size),
                              entries, mlx4_mcg_guaranteed_groups(static_cast<unsigned>(entries)));
    }
    return {.blanks = {{"LIMITS", limits}}};
}

}  // namespace

void judge_card(const Case& c, const std::string& address, const CardFacts& card) {
    judge_resets(c, address, card);
    if (!card.live) {
        return;
    }
    const Card& state = card.live->card;
    if (state.device.is_unbound()) {
        c.report(
            Trouble::driver_not_loaded,
            {.card = address, .evidence = {{"/sys/bus/pci/devices/" + address, 0, "no driver"}}});
        return;
    }
    if (!state.up) {
        c.report(Trouble::card_down,
                 {.card = address, .evidence = shown_by(state, "the card is down")});
        return;
    }
    judge_limits(c, card, state);
    judge_functions(c, card, *card.live);
    if (const auto pcie = card.live->pcie; pcie && pcie->lanes < pcie->most) {
        c.report(Trouble::pcie_narrow,
                 {.card = address,
                  .blanks = {{"LANES", std::to_string(pcie->lanes)},
                             {"ALL", std::to_string(pcie->most)}},
                  .evidence = shown_by(state, fmt::format("the link is x{}", pcie->lanes))});
    }
}

void judge_listings(const Case& c) {
    for (const ListedDevice& device : c.host.listed) {
        if (device.is_mlx4() != true || !device.of_limits) {
            continue;
        }
        const std::uint64_t qps = device.qps_per_group.value_or(0);
        const auto size = log_size_of_qps(qps);
        Particulars about = size ? capacity_of(device, *size)
                                 : Particulars{.blanks = {{"NUMBER", std::to_string(qps)}}};
        about.card = device.name.value_or("");
        about.evidence = {*device.of_limits};
        c.report(size                   ? Trouble::capacity
                 : device.qps_per_group ? Trouble::capacity_in_dmfs
                                        : Trouble::capacity_unknown,
                 std::move(about));
    }
}

}  // namespace mcg
