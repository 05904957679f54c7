// SPDX-License-Identifier: GPL-2.0-only
#include "mcgtool/doctor/refusals.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/strings.hpp"
#include "mcg/driver_log.hpp"
#include "mcg/group_address.hpp"
#include "mcgtool/doctor/advice.hpp"
#include "mcgtool/doctor/times.hpp"
#include "mlx4_mcg_netlink.h"

namespace mcg {
namespace {

// Causes that share a finding.
struct RefusalKind {
    std::vector<Cause> causes;
    Finding finding;
    std::optional<std::string> passed;  // what is so now, if the shortage is over
    // The counters and the list outlive a reload. Failing the log, this says that they are news.
    bool fits_this_table = true;
};

std::vector<RefusalKind> refusal_kinds(const Card& card, const Occupancy& use) {
    RefusalKind group{{Cause::group_full}, group_full(card)};
    group.fits_this_table = use.fullest_peak >= card.num_qp_per_mcg;
    if (use.fullest < card.num_qp_per_mcg) {
        group.passed = "the fullest group now has " + count_text(use.fullest, "QP");
    }

    RefusalKind table{{Cause::table_full, Cause::host_reserve},
                      use.flows ? kDmfsTableFull : table_full(card)};
    const double reserve =
        card.vf_limits ? 100.0 * card.vf_limits->host_reserve / std::max(use.overflow, 1U) : 0;
    table.fits_this_table = use.flows || card.table_fill() >= MLX4_MCG_HIGH_WATER_PERCENT - reserve;
    if (card.table_fill() < MLX4_MCG_HIGH_WATER_PERCENT - reserve) {
        table.passed = "the table now has " + count_text(use.groups(), "group");
    }
    return {group,
            table,
            {{Cause::vf_groups}, vf_limit(false)},
            {{Cause::vf_qps}, vf_limit(true)},
            {{Cause::firmware, Cause::corrupt}, kCardFailedAttach, {}, false}};
}

std::time_t time_of(const Refusal& refusal) {
    return std::chrono::system_clock::to_time_t(refusal.time);
}

std::string asker_of(const Refusal& refusal) {
    if (refusal.asker != QpOwner{}) {
        return refusal.asker.text();
    }
    return refusal.group.ethernet ? "mlx4_en" : "the kernel, or a process that only root may see";
}

Evidence evidence_of(const Card& card, const Refusal& refusal) {
    return {card.device.name(), 0,
            fmt::format("[{}] refused {} in {} to {}{}", local_time_text(time_of(refusal)),
                        refusal.qpn ? fmt::format("QP {}", *refusal.qpn) : "a QP",
                        GroupNamer().name(refusal.group).text, asker_of(refusal),
                        refusal.count > 1 ? fmt::format(", {} times", refusal.count) : "")};
}

// The module's list, as far as it is of one kind.
struct ListedRefusals {
    std::vector<Refusal> real;  // newest first
    std::uint64_t real_count = 0;
    std::uint64_t test_count = 0;
    bool has_older = false;
};

ListedRefusals listed_refusals(const Card& card, const RefusalKind& kind, RefusalTimes times) {
    ListedRefusals listed;
    for (const Refusal& each : card.last_refusals) {
        if (!includes(kind.causes, each.cause)) {
            continue;
        }
        if (time_of(each) < std::max(times.since, times.table_made)) {
            listed.has_older = true;
        } else if (is_self_test(each)) {
            listed.test_count += each.count;
        } else {
            listed.real.push_back(each);
            listed.real_count += each.count;
        }
    }
    return listed;
}

void check_kind(const Card& card, RefusalKind kind, RefusalTimes times, Findings& findings) {
    const std::string& address = card.device.pci_address;
    Finding finding = std::move(kind.finding).on(address);
    const bool is_shortage = finding.id == "group-full" || finding.id == "table-full";
    finding.count = 0;
    while (auto logged = findings.take(finding.id, address, is_shortage ? "" : finding.topic)) {
        finding.fold(std::move(*logged));
    }
    finding.topic += is_shortage ? address : "";

    const ListedRefusals listed = listed_refusals(card, kind, times);
    std::uint64_t counted = 0;
    for (const auto& [cause, count] : card.refusal_counts()) {
        counted += includes(kind.causes, cause) ? count : 0;
    }
    // A module of release 0.1.0 has the counters and no list.
    const bool only_counted =
        card.last_refusals.empty() && counted != 0 && !times.since && !findings.has(kSelfTest.id);
    const bool is_news = !listed.real.empty() && (times.table_made || kind.fits_this_table);
    const bool is_logged = finding.count != 0 && (listed.test_count == 0 || !listed.real.empty());
    if (!is_news && !is_logged && !(only_counted && kind.fits_this_table)) {
        return;
    }
    // The counters know neither times nor tests.
    const bool counters_apply = !times.since && !listed.has_older && listed.test_count == 0;
    finding.count = std::max({finding.count, listed.real_count, counters_apply ? counted : 0});

    if (!listed.real.empty()) {
        finding.evidence.resize(std::min<std::size_t>(finding.evidence.size(), 1));
        finding.message +=
            fmt::format(" The last to be refused was {}.", asker_of(listed.real.front()));
    }
    for (const Refusal& each : listed.real) {
        finding.fold(
            {.severity = finding.severity, .count = 0, .evidence = {evidence_of(card, each)}});
    }
    if (finding.evidence.empty()) {
        finding.evidence.push_back(
            {card.device.name(), 0, fmt::format("joins refused: {}", counted)});
    }
    if (kind.passed) {
        mark_as_passed(finding, *kind.passed);
    } else if (finding.id == "table-full") {
        name_filling_vf(card, finding);
    }
    findings.add(std::move(finding));
}

}  // namespace

void check_refusals(const Card& card, RefusalTimes times, Findings& findings) {
    if (card.occupancy) {
        for (const RefusalKind& kind : refusal_kinds(card, *card.occupancy)) {
            check_kind(card, kind, times, findings);
        }
    }
}

void name_filling_vf(const Card& card, Finding& finding) {
    const auto most = std::ranges::max_element(card.functions, {}, &Function::groups);
    if (most == card.functions.end() || !most->vf || !card.occupancy ||
        2 * std::uint64_t{most->groups} <= card.occupancy->groups()) {
        return;
    }
    finding.message += fmt::format(" VF {} fills the table: it is in {}.", most->vf.value_or(0),
                                   count_text(most->groups, "group"));
    if (card.vf_limits) {
        finding.fix += " If that VF should not have so many, mcg_vf_groups caps each VF.";
    }
}

void mark_as_passed(Finding& finding, const std::string& now) {
    finding.severity = Severity::warning;
    finding.message += fmt::format(" This has passed: {}.", now);
    finding.fix += " To leave out what has passed, add --since.";
}

}  // namespace mcg
