// SPDX-License-Identifier: GPL-2.0-only
// What a log complains of, unless the same host's other facts explain it or know better.
#include <algorithm>

#include "base/strings.hpp"
#include "diagnose/judge/case.hpp"
#include "mcg/parameters.hpp"

namespace mcg {
namespace {

std::string blank_of(const Complaint& complaint, std::string_view name) {
    const auto found = std::ranges::find(complaint.blanks, name, &Blanks::value_type::first);
    return found != complaint.blanks.end() ? found->second : "";
}

bool complains(const auto& facts, std::initializer_list<Trouble> troubles) {
    return std::ranges::any_of(troubles,
                               [&facts](Trouble each) { return facts.complained(each).seen(); });
}

// mlx4_ib, mlx4_en and programs say that a join failed, and name neither the card nor the cause.
bool has_cause_of_refusals(const HostFacts& host) {
    const auto has_cause = [](const auto& each) {
        const CardFacts& card = each.second;
        const auto is_loss = [](const auto& refusal) {
            return refusal.state != GroupState::spilled;
        };
        return (card.live && std::ranges::any_of(card.live->card.last_refusals, is_loss)) ||
               std::ranges::any_of(card.refusals, [&is_loss](const auto& logged) {
                   return is_loss(logged.first) && logged.second.seen();
               });
    };
    return std::ranges::any_of(host.cards, has_cause) || host.has_test_refusals ||
           (host.provoked != 0 &&
            host.provoked >= host.complained(Trouble::attach_refused).count) ||
           complains(host, {Trouble::vf_limit, Trouble::foreign_address, Trouble::needs_dmfs,
                            Trouble::rule_not_allowed, Trouble::card_failed_attach});
}

bool manager_has_died(const HostFacts& host) {
    return std::ranges::any_of(host.cards, [](const auto& each) {
        return each.second.live &&
               std::ranges::any_of(each.second.live->ports, &LivePort::manager_died);
    });
}

bool is_explained(const Complaint& complaint, const CardFacts& card, const HostFacts& host) {
    switch (complaint.trouble) {
    case Trouble::attach_refused:
        return has_cause_of_refusals(host);
    case Trouble::failed_attach:
        return complains(host, {Trouble::needs_dmfs, Trouble::rule_not_allowed,
                                Trouble::card_failed_attach, Trouble::foreign_address});
    case Trouble::rule_not_allowed:
        return complains(card, {Trouble::needs_dmfs});
    case Trouble::broadcast_refused:
        return manager_has_died(host) ||
               complains(host, {Trouble::no_broadcast_group, Trouble::group_unsuitable});
    case Trouble::join_refused:
    case Trouble::join_unanswered:
        return manager_has_died(host);
    case Trouble::icm_memory:  // the first attempt, from which the driver recovered
        return complains(card, {Trouble::table_did_not_fit, Trouble::table_refused}) &&
               !complains(card, {Trouble::probe_failed, Trouble::probe_failed_for_cause});
    case Trouble::probe_failed:
        return complains(card, {Trouble::icm_memory, Trouble::bad_vf_counts, Trouble::card_disabled,
                                Trouble::port_type_unsupported});
    case Trouble::some_unsigned_module:
        return complains(host, {Trouble::unsigned_module});
    case Trouble::vf_ignores_size:  // a host that probes its VFs has the option for its own table
        return host.sizes_a_table;
    case Trouble::dmfs_ignores_size:
        return sizes_dmfs(host.options.assignments);
    case Trouble::unknown_option:  // as "config set" writes a size, the stock driver loses nothing
        return blank_of(complaint, "OPTION") == kSizeParameter &&
               stock_has_same_size(host.options.assignments);
    default:
        return false;
    }
}

// The log keeps what has been undone since. These can be seen as they are now.
bool can_be_seen(Trouble trouble, const CardFacts& card, const HostFacts& host) {
    const auto any_card = [&host](auto has_it) {
        return std::ranges::any_of(host.cards, [&has_it](const auto& each) {
            return each.second.live && has_it(each.second.live->card);
        });
    };
    switch (trouble) {
    case Trouble::promisc_not_granted:
    case Trouble::missing_pkey:
    case Trouble::vf_ignores_size:
    case Trouble::vendor_driver:
    case Trouble::bad_card_setting:
    case Trouble::pcie_narrow:
    case Trouble::stock_instead_of_ours:
        return true;
    case Trouble::mac_table_full:
        return any_card([](const Card& each) { return !each.ethernet_ports.empty(); });
    case Trouble::some_unsigned_module:  // the line names no module, and is not about one that runs
        return !any_card([](const Card& each) { return each.device.is_unbound(); });
    case Trouble::probe_failed:
    case Trouble::probe_failed_for_cause:
    case Trouble::card_disabled:
        return card.live && card.live->card.up;
    default:
        return false;
    }
}

bool is_judged_with_joins(Trouble trouble, const CardFacts& card) {
    const bool has_list = card.live && card.live->card.occupancy;
    return trouble == Trouble::too_many_functions ||
           (has_list && (trouble == Trouble::vf_limit || trouble == Trouble::foreign_address ||
                         trouble == Trouble::card_failed_attach));
}

// A join that was refused while the subnet came up is tried again.
bool has_recovered(const Complaint& complaint, const HostFacts& host) {
    const LiveInterface* interface = find_interface(host, complaint.interface);
    return interface != nullptr && interface->carrier &&
           (complaint.trouble == Trouble::broadcast_refused ||
            complaint.trouble == Trouble::invalid_pkey);
}

// Joins go on failing until the new manager has swept the subnet.
bool precedes_manager(Trouble trouble, const Sightings& lines, const HostFacts& host) {
    constexpr std::time_t kSweepSeconds = 30;
    return (trouble == Trouble::join_refused || trouble == Trouble::join_unanswered) && host.live &&
           host.live->manager_started && lines.time < *host.live->manager_started + kSweepSeconds;
}

}  // namespace

void judge_complaints(const Case& c, const std::string& address, const CardFacts& card) {
    for (const auto& [complaint, lines] : card.complaints) {
        Trouble trouble = complaint.trouble;
        if (is_explained(complaint, card, c.host) || is_judged_with_joins(trouble, card) ||
            (c.host.live && can_be_seen(trouble, card, c.host))) {
            continue;
        }
        Particulars about{.blanks = complaint.blanks};
        if (trouble == Trouble::unknown_option) {
            std::tie(trouble, about.blanks) = explain_unknown_option(
                blank_of(complaint, "MODULE"), {blank_of(complaint, "OPTION")});
        } else if (trouble == Trouble::option_out_of_range) {
            about = explain_refused_value(
                {blank_of(complaint, "OPTION"), blank_of(complaint, "VALUE")});
        } else if (trouble == Trouble::pcie_narrow) {
            about.severity = Severity::info;  // whoever pastes a log asks about something else
        } else if (has_recovered(complaint, c.host)) {
            about.severity = Severity::info;
            about.remark = "This has passed: the interface has a carrier.";
        } else if (precedes_manager(trouble, lines, c.host)) {
            about.severity = Severity::info;
            about.remark = "This has passed: opensm has been started since.";
        }
        about.card = address;
        about.subject = complaint.interface;
        c.report(trouble, lines, std::move(about));
    }
    c.report(Trouble::driver_error, card.errors, {.card = address});
}

}  // namespace mcg
