// SPDX-License-Identifier: GPL-2.0-only
// Joins that were refused or wait for a place, and the room that is left for more.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/strings.hpp"
#include "diagnose/judge/refusals.hpp"
#include "mcg/group_address.hpp"
#include "mcg/parameters.hpp"
#include "mcg/planner.hpp"

namespace mcg {
namespace {

using LoggedCause = LoggedRefusal::Cause;

// The log's refusals of one card, by the finding that they lead to.
struct LoggedShortages {
    Sightings group;
    Sightings table;
    Sightings flow_table;
    Sightings spills;
    // The last of each, which tells the size that the card has now
    std::optional<LoggedRefusal> last_of_group;
    std::optional<LoggedRefusal> last_of_table;
};

LoggedShortages shortages_in_log(const HostFacts& host, const CardFacts& card) {
    // In DMFS the stock driver's one line for any refusal comes with our module's better one.
    const bool has_better =
        host.has_test_refusals ||
        std::ranges::any_of(card.refusals, [](const auto& each) { return each.first.names_group; });
    LoggedShortages log;
    std::uint64_t places[2] = {};
    for (const auto& [refusal, lines] : card.refusals) {
        const bool of_flows = refusal.cause == LoggedCause::dmfs_full;
        const bool waits = refusal.state == GroupState::spilled || (refusal.state && card.live);
        if (of_flows && !refusal.names_group && has_better) {
            continue;
        }
        if (!waits) {
            (refusal.is_of_group() ? log.group : of_flows ? log.flow_table : log.table).add(lines);
        } else if (!card.live) {
            log.spills.add(lines);
        }
        if (std::uint64_t& place = places[refusal.is_of_group() ? 0 : 1]; lines.place > place) {
            place = lines.place;
            (refusal.is_of_group() ? log.last_of_group : log.last_of_table) = refusal;
        }
    }
    return log;
}

// As much of a card as a log and ibv_devinfo tell.
Card card_behind(const LoggedRefusal& refusal, const HostFacts& host) {
    // Advice on a table must say that only our driver can enlarge it, unless that one spoke.
    Card card{.driver = refusal.is_of_group() || refusal.capacity ? Driver::ours : Driver::stock};
    std::vector<ListedDevice> listed = host.listed;
    std::erase_if(listed, [](const ListedDevice& each) {
        return each.is_mlx4() != true || !log_size_of_qps(each.qps_per_group.value_or(0));
    });
    const auto is_as_first = [&listed](const ListedDevice& each) {
        return each.qps_per_group == listed[0].qps_per_group && each.groups == listed[0].groups;
    };
    if (!listed.empty() && std::ranges::all_of(listed, is_as_first)) {
        card.num_qp_per_mcg = listed[0].qps_per_group;
        card.num_entries = listed[0].groups;
    }
    if (refusal.cause == LoggedCause::dmfs_group_full || refusal.cause == LoggedCause::dmfs_full) {
        card.steering_mode = "DMFS";
    }
    if (refusal.capacity) {
        (refusal.is_of_group() ? card.num_qp_per_mcg : card.num_entries) = refusal.capacity;
    }
    if (refusal.at_firmware_limit) {
        (refusal.is_of_group() ? card.max_qp_per_mcg : card.max_mcgs) = refusal.capacity;
    }
    return card;
}

// The most functions on one port, if they are too many for its broadcast group.
std::optional<std::pair<std::uint64_t, Sightings>> crowd_on(const CardFacts& facts) {
    std::optional<std::pair<std::uint64_t, Sightings>> crowd;
    if (!facts.live) {
        for (const auto& [complaint, lines] : facts.complaints) {
            if (complaint.trouble == Trouble::too_many_functions) {
                crowd = {parse_unsigned(complaint.blanks.at(0).second).value_or(0), lines};
            }
        }
        return crowd;
    }
    const Card& card = facts.live->card;
    for (const EthernetPort& port : card.ethernet_ports) {
        const auto functions =
            static_cast<std::uint64_t>(std::ranges::count_if(card.functions, [&port](auto& each) {
                return (each.ports >> (port.number - 1) & 1) != 0;
            }));
        if (functions > (crowd ? crowd->first : card.num_qp_per_mcg.value_or(functions))) {
            const auto text = fmt::format("port {} has {} functions", port.number, functions);
            crowd = {functions, {.evidence = shown_by(card, text)}};
        }
    }
    return crowd;
}

// The planner is asked once for each of a card's two sizes, so its findings cannot disagree.
struct SizeAdvice {
    Blanks for_group;
    Blanks for_table;
};

SizeAdvice advise(const HostFacts& host, const CardFacts& facts, const LoggedShortages& log,
                  std::uint64_t functions) {
    const auto card_for = [&](const std::optional<LoggedRefusal>& last, LoggedCause otherwise) {
        return facts.live ? facts.live->card
                          : card_behind(last.value_or(LoggedRefusal{otherwise}), host);
    };
    const Card by_group = card_for(log.last_of_group, LoggedCause::group_full);
    const Card by_table = card_for(log.last_of_table, LoggedCause::table_full);
    const WaitingJoins waiting = by_table.waiting.value_or(WaitingJoins{});
    const std::uint64_t wanted =
        by_table.occupancy ? by_table.occupancy->groups() + waiting.spilled + waiting.deaf : 0;
    const Remedy for_group = functions > by_group.num_qp_per_mcg.value_or(0)
                                 ? remedy_for_qps(by_group, functions)
                                 : remedy_for_full_group(by_group);
    const Remedy for_table = waiting.spilled + waiting.deaf != 0
                                 ? remedy_for_groups(by_table, wanted)
                                 : remedy_for_full_table(by_table);
    return {{{"REMEDY", for_group.advice}}, {{"REMEDY", for_table.advice}}};
}

// Says so if one VF has most of the table's groups.
void name_filling_vf(const Card& card, Particulars& about) {
    const auto most = std::ranges::max_element(card.functions, {}, &Function::groups);
    if (most == card.functions.end() || !most->vf || !card.occupancy ||
        2 * std::uint64_t{most->groups} <= card.occupancy->groups()) {
        return;
    }
    about.remark +=
        fmt::format("{}VF {} fills the table: it is in {}.", about.remark.empty() ? "" : " ",
                    most->vf.value_or(0), count_text(most->groups, "group"));
    if (card.vf_limits) {
        about.advice = "If that VF should not have so many, mcg_vf_groups caps each VF.";
    }
}

// A refusal is an error while the shortage lasts, and for ten minutes in any case. Then it is a
// warning, since the size that caused it is still in force. Returns whether it is an error.
bool report_shortage(const Case& c, Trouble trouble, const Refusals& refusals, Particulars about,
                     const std::optional<std::string>& eased) {
    const auto time = refusals.sightings.time;
    about.remark = std::string(trimmed(refusals.remark() + " " + about.remark));
    if (eased) {
        about.remark +=
            fmt::format("{}This has passed: {}.", about.remark.empty() ? "" : " ", *eased);
        about.severity = c.is_within(kFreshSeconds, time) ? Severity::error
                         : c.has_lapsed(time)             ? Severity::info
                                                          : Severity::warning;
    }
    const bool is_error = about.severity.value_or(Severity::error) == Severity::error;
    c.report(trouble, refusals.sightings, std::move(about));
    return refusals.seen() && is_error;
}

// VFs run out where the host's reserve begins.
double table_fill_for_all(const Card& card, const Occupancy& use) {
    const std::uint32_t reserve = card.vf_limits ? card.vf_limits->host_reserve : 0;
    return reserve != 0 && use.overflow > reserve
               ? std::min(100.0 * use.overflow_used / (use.overflow - reserve), 100.0)
               : card.table_fill().value_or(0);
}

void judge_fill(const Case& c, const Card& card, const std::string& part, double fill,
                Particulars about) {
    if (fill < c.criteria.warn_at) {
        return;
    }
    about.card = card.device.pci_address;
    about.subject = part;
    about.blanks.emplace_back("PART", part == "group" ? "fullest group" : part);
    about.blanks.emplace_back("PERCENT", fmt::format("{}%", std::floor(fill)));
    if (c.criteria.critical_at && fill >= *c.criteria.critical_at) {
        about.severity = Severity::error;
    }
    c.report(Trouble::nearly_full, std::move(about));
}

// No causes stand for the joins whose cause the module does not tell.
Particulars deaf_joins(const LiveCard& live, const std::vector<Cause>& causes, Blanks blanks) {
    Particulars about{
        .card = live.card.device.pci_address, .blanks = std::move(blanks), .count = 0};
    for (const GroupEntry& group : live.deaf) {
        if (group.cause ? !includes(causes, *group.cause) : !causes.empty()) {
            continue;
        }
        about.count += group.member_count.value_or(1);
        if (about.evidence.size() < kMostEvidence) {
            const auto vf = vf_of_function(group.functions.empty() ? 0 : group.functions.front());
            about.evidence.push_back(
                {live.card.device.name(), 0,
                 fmt::format("group {} on port {} is deaf{}", GroupNamer().name(group.key).text,
                             group.key.port.value_or(0), vf ? fmt::format(" on VF {}", *vf) : "")});
        }
    }
    return about;
}

// Returns whether there are any.
bool report_deaf(const Case& c, Trouble trouble, Particulars about, const char* full_part = "") {
    const bool are_any = about.count != 0;
    if (are_any) {
        about.subject = full_part;
        c.report(trouble, std::move(about));
    }
    return are_any;
}

void judge_group(const Case& c, const CardFacts& facts, const LiveCard& live, const Occupancy& use,
                 const Sightings& logged, const Blanks& remedy) {
    const Card& card = live.card;
    const std::string who = "'mcgtool groups' shows who fills the group.";
    const bool is_refusing = report_shortage(
        c, Trouble::group_full, refusals_for(c, facts, {Cause::group_full}, logged),
        {.card = card.device.pci_address, .blanks = remedy, .advice = who},
        use.fullest < card.num_qp_per_mcg
            ? std::optional("the fullest group now has " + count_text(use.fullest, "QP"))
            : std::nullopt);
    const bool is_deaf = report_deaf(c, Trouble::deaf_for_room,
                                     deaf_joins(live, {Cause::group_full}, remedy), "group");
    if (!is_refusing && !is_deaf) {
        judge_fill(
            c, card, "group", card.fullest_group_fill().value_or(0),
            {.blanks = remedy,
             .evidence = shown_by(card, fmt::format("the fullest group has {} of {} QPs",
                                                    use.fullest, card.num_qp_per_mcg.value_or(0))),
             .advice = who});
    }
}

void judge_table(const Case& c, const CardFacts& facts, const LiveCard& live, const Occupancy& use,
                 const Sightings& logged, const Blanks& remedy) {
    const Card& card = live.card;
    const std::vector causes{Cause::table_full, Cause::host_reserve};
    const double fill = table_fill_for_all(card, use);
    Particulars about{.card = card.device.pci_address, .blanks = remedy};
    name_filling_vf(card, about);
    const bool is_refusing = report_shortage(
        c, use.flows ? Trouble::flow_table_full : Trouble::table_full,
        refusals_for(c, facts, causes, logged), about,
        fill < MLX4_MCG_HIGH_WATER_PERCENT
            ? std::optional("the table now has " + count_text(use.groups(), "group"))
            : std::nullopt);
    const bool is_deaf =
        report_deaf(c, Trouble::deaf_for_room, deaf_joins(live, causes, remedy), "table");
    // A table that spills is full of entries that give way, which is no graver than the spill.
    if (const std::uint32_t spilled = card.waiting.value_or(WaitingJoins{}).spilled) {
        about.evidence = shown_by(card, fmt::format("joins that are spilled: {}", spilled));
        c.report(Trouble::spilled_group, about);
    } else if (!is_refusing && !is_deaf) {
        about.evidence =
            shown_by(card, use.flows ? fmt::format("{} of {} entries are in use", use.groups(),
                                                   card.num_entries.value_or(0))
                                     : fmt::format("{} of {} overflow entries are in use",
                                                   use.overflow_used, use.overflow));
        judge_fill(c, card, "table", fill, about);
    }
}

void judge_other_causes(const Case& c, const CardFacts& facts, const LiveCard& live) {
    const auto report = [&](Trouble trouble, const std::vector<Cause>& causes,
                            const Sightings& logged, const Blanks& blanks = {}) {
        const Refusals refusals = refusals_for(c, facts, causes, logged);
        Particulars deaf = deaf_joins(live, causes, blanks);
        // A join that still waits is a trouble of today, however long ago it was refused.
        Sightings lines = refusals.sightings;
        if (deaf.count != 0) {
            lines = {.count = std::max(lines.count, deaf.count),
                     .evidence = together(lines.evidence, deaf.evidence)};
        }
        c.report(
            trouble, lines,
            {.card = deaf.card,
             .blanks = blanks,
             .severity = c.has_lapsed(lines.time) ? std::optional(Severity::info) : std::nullopt,
             .remark = refusals.remark()});
        return deaf;
    };
    report(Trouble::card_failed_attach, {Cause::firmware, Cause::corrupt},
           facts.complained(Trouble::card_failed_attach));
    report(Trouble::foreign_address, {Cause::foreign_address}, {});
    report_deaf(c, Trouble::deaf_unexplained, deaf_joins(live, {}, {}));
    for (const auto& [cause, option, things] :
         {std::tuple(Cause::vf_groups, kVfGroupsParameter, "groups"),
          {Cause::vf_qps, kVfQpsParameter, "QPs in one group"}}) {
        report_deaf(
            c, Trouble::deaf_by_limit,
            report(Trouble::vf_limit, {cause}, {}, {{"OPTION", option}, {"THINGS", things}}));
    }
}

}  // namespace

void judge_joins(const Case& c, const std::string& address, const CardFacts& card) {
    if (card.refusals.empty() && card.complaints.empty() && !card.live) {
        return;
    }
    const LoggedShortages log = shortages_in_log(c.host, card);
    const auto crowd = crowd_on(card);
    const SizeAdvice advice = advise(c.host, card, log, crowd ? crowd->first : 0);
    if (crowd) {
        Blanks blanks = advice.for_group;
        blanks.emplace_back("NUMBER", std::to_string(crowd->first));
        c.report(Trouble::too_many_functions, crowd->second, {.card = address, .blanks = blanks});
    }

    if (card.live && card.live->card.occupancy) {
        const Occupancy& use = *card.live->card.occupancy;
        judge_group(c, card, *card.live, use, log.group, advice.for_group);
        judge_table(c, card, *card.live, use, use.flows ? log.flow_table : log.table,
                    advice.for_table);
        judge_other_causes(c, card, *card.live);
        return;
    }
    // Only our module lists a group's members, and only its lines name the group.
    const bool lists_members = !card.live && log.last_of_group && log.last_of_group->names_group;
    const bool is_test = card.live && card.live->is_under_test;
    const auto report = [&](Trouble trouble, const Sightings& lines, const Blanks& remedy,
                            const char* more = "") {
        c.report(
            trouble, lines,
            {.card = address,
             .blanks = remedy,
             .severity = is_test || c.has_lapsed(lines.time) ? std::optional(Severity::warning)
                                                             : std::nullopt,
             .remark = is_test ? "The test that mcgtool is running may have provoked this." : "",
             .advice = more});
    };
    report(Trouble::group_full, log.group, advice.for_group,
           lists_members ? "'mcgtool groups' shows who fills the group." : "");
    report(Trouble::table_full, log.table, advice.for_table);
    report(Trouble::flow_table_full, log.flow_table, {});
    report(Trouble::spilled_group, log.spills, advice.for_table);
}

}  // namespace mcg
