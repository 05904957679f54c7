// SPDX-License-Identifier: GPL-2.0-only
#include "mcgtool/plan.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/local_time.hpp"
#include "base/strings.hpp"
#include "mcg/driver_config.hpp"
#include "mcg/parameters.hpp"
#include "mcgtool/commands.hpp"
#include "mcgtool/output/misfits.hpp"
#include "mcgtool/output/units.hpp"
#include "mlx4_mcg_size.h"
#include "net/listeners.hpp"

namespace mcg {
namespace {

std::uint64_t table_bytes(const Plan& plan) {
    return std::uint64_t{plan.entries} << plan.log_size;
}

// No parameter of this host changes these devices: they hold the need or they do not.
Outcome judge_fixed(const Need& need, const std::vector<Card>& devices) {
    bool holds = true;
    std::vector<std::string> notes;
    for (const Card& card : devices) {
        const auto qps = card.num_qp_per_mcg;
        // A VF is not told how many groups there are.
        if (!qps || (!card.advertised_groups && (need.groups > 1 || !card.virtual_function))) {
            throw Error::unavailable("verbs does not give the limits of {}. {}", card.device.name(),
                                     why_fixed(card).value_or(""));
        }
        holds &=
            *qps >= need.qps.value_or(0) && card.room_for_addresses().value_or(1) >= need.groups;
        notes.push_back(fmt::format("{} advertises {} QPs in a group, and {} groups. {}",
                                    card.device.name(), *qps,
                                    card.advertised_groups ? std::to_string(*card.advertised_groups)
                                                           : "an unknown number of",
                                    why_fixed(card).value_or("")));
        if (card.room_for_addresses() != card.advertised_groups) {
            notes.push_back(fmt::format(
                "On a ConnectX-3 Pro, each of an interface's addresses takes a second rule, for "
                "VXLAN, so {} fit.",
                card.room_for_addresses().value_or(0)));
        }
    }
    Record report;
    report.add("holds", "holds the need", Value(holds).toned(holds ? Tone::good : Tone::bad));
    for (const char* key : {"log_mcg_size", "log_num_mcg", "icm_bytes", "command"}) {
        report.add_json(key, Value::null());
    }
    return {holds ? ExitStatus::holds : ExitStatus::does_not_hold, report.notes(notes)};
}

std::vector<std::string> plan_notes(const Need& need, const Plan& plan,
                                    const std::vector<Card>& devices,
                                    std::optional<std::uint64_t> available_memory) {
    std::vector<std::string> notes;
    if (plan.kept_larger) {
        notes.emplace_back(
            "A card has more in force than this needs, and the plan keeps that. "
            "Add --shrink for the smallest setting.");
    }
    if (plan.log_size > MLX4_MCG_LOG_SIZE_MAX) {
        notes.push_back(fmt::format("log_mcg_size ends at 11, so this takes the stock {}.",
                                    size_setting(plan.log_size)));
    }
    if (plan.holds_groups && need.groups > mlx4_mcg_guaranteed_groups(plan.entries)) {
        notes.push_back(fmt::format(
            "No table guarantees {} groups. They fit if the card's hash spreads them evenly: "
            "check with 'mcgtool attach --groups max --force'.",
            need.groups));
    }
    if (!plan.already_holds && available_memory && table_bytes(plan) > *available_memory / 4) {
        notes.push_back(fmt::format(
            "The driver takes at most a quarter of the available memory, which is now {}. Unless "
            "more is free when it loads, it will fall back to the default table.",
            bytes(available_memory).text()));
    }
    for (const Card& card : devices) {
        const std::string name = card.device.name();
        if (!card.is_tunable()) {
            notes.push_back(fmt::format("{} is left out. {}", name, why_fixed(card).value_or("")));
        } else if (card.driver == Driver::stock && plan.log_num != MLX4_MCG_STOCK_LOG_NUM) {
            notes.push_back(fmt::format(
                "{} runs the stock driver, which has no log_num_mcg. Install mlx4-mcg's.", name));
        } else if (card.driver == Driver::stock) {
            notes.push_back(fmt::format(
                "{} runs the stock driver, so its firmware's limits are unknown.", name));
        }
    }
    if (devices.empty()) {
        notes.emplace_back("No card was found, so firmware limits were not checked.");
    }
    return notes;
}

struct PlanOptions {
    std::optional<std::string> device;
    std::optional<std::uint64_t> qps;
    std::optional<std::uint64_t> groups;
    std::optional<std::uint32_t> vfs;
    bool shrink = false;
    bool observed = false;
    bool check = false;
};

// A plan for several cards suits the busiest, and leaves out those that no setting changes.
std::vector<Card> planned_cards(const std::vector<Card>& devices) {
    std::vector<Card> cards = devices;
    std::erase_if(cards, [](const Card& card) { return !card.is_tunable(); });
    return cards.empty() ? devices : cards;
}

Record observed_record(const Card& card, const ObservedUse& seen) {
    const auto date = [](std::chrono::system_clock::time_point time) {
        const std::tm parts = local_time(std::chrono::system_clock::to_time_t(time));
        return moment(time).shown_as(fmt::format("{:%F %T}, when the card came up", parts));
    };
    return Record("Seen on " + card.device.name())
        .add_json("device", card.device.name())
        .add("since", "since", seen.since ? date(*seen.since) : Value::null("the card came up"))
        .add("qps", "in one group", count(seen.qps, "QP"))
        .add("groups", seen.since ? "groups" : "groups now", seen.groups)
        .add("refusals", "refused", count(seen.refusals, "join"));
}

struct Observation {
    Need need;
    std::vector<Record> cards;
    bool refusals = false;
};

Observation observe(const Need& asked, const std::vector<Card>& devices) {
    if (devices.empty()) {
        throw Error::unavailable("this host has no mlx4 card to observe. Give --qps or --groups.");
    }
    Observation all{asked};
    const std::vector<Card> cards = planned_cards(devices);
    for (const Card& card : cards) {
        const auto seen = observed_use(card);
        if (!seen) {
            throw Error::unavailable("the use of {} cannot be observed. {}", card.device.name(),
                                     card.why_opaque());
        }
        all.need = with_observed(all.need, *seen, cards);
        all.cards.push_back(observed_record(card, *seen));
        all.refusals |= seen->refusals != 0;
    }
    return all;
}

void add_observation(Record& report, const Observation& seen) {
    report.add("observed", "", Value::sections(seen.cards))
        .note(fmt::format(
            "With up to {}% of headroom, the need is {} in a group, and {}.{}", kHeadroomPercent,
            count(seen.need.qps, "QP").text(), count(seen.need.groups, "group").text(),
            seen.refusals ? " A job that was refused may want more than it got to ask "
                            "for, so look again once it has run at the new size."
                          : ""));
}

// Where no setting applies, the plan's own verdict is already about what is in force.
void add_check(Outcome& outcome, const Need& need, const std::vector<Card>& devices) {
    if (devices.empty()) {
        throw Error::unavailable("this host has no mlx4 card to check.");
    }
    std::vector<std::string> short_of_it;
    for (const Card& card : planned_cards(devices)) {
        const auto holds =
            card.is_tunable() ? holds_now(need, card) : outcome.status == ExitStatus::holds;
        if (!holds) {
            throw Error::unavailable("the size of {} is not known. Load mlx4_ib, and try again.",
                                     card.device.name());
        }
        if (!*holds) {
            short_of_it.push_back(card.device.name());
        }
    }
    const bool met = short_of_it.empty();
    outcome.status = met ? ExitStatus::holds : ExitStatus::does_not_hold;
    outcome.report.value()
        .add_json("need_in_force", met)
        .note(met ? "The need is in force."
                  : fmt::format("The need is not in force on {}.", join(short_of_it, ", ")),
              met ? Tone::good : Tone::bad);
}

void add_leaving_dmfs(Record& report, const Need& need, const std::vector<Card>& cards) {
    std::vector<Record> sections;
    for (const Card& card : cards) {
        const bool outgrown =
            need.qps > card.num_qp_per_mcg || need.groups > card.room_for_addresses();
        if (card.is_dmfs() && !card.virtual_function && outgrown) {
            sections.push_back(report_leaving_dmfs(need, card, read_group_list(card, true)));
        }
    }
    if (!sections.empty()) {
        report.add("without_dmfs", "", Value::sections(sections));
    }
}

void add_socket_limits(Record& report, std::uint64_t groups) {
    const net::JoinLimits limits = net::read_join_limits();
    if (const std::uint64_t most = std::min(limits.groups_v4, limits.groups_in_memory());
        most < groups) {
        report.note(
            fmt::format("One socket can join only {} here. For more, raise {} with sysctl, or use "
                        "more sockets.",
                        count(most, "IPv4 group").text(),
                        limits.groups_in_memory() >= groups ? "net.ipv4.igmp_max_memberships"
                        : limits.groups_v4 >= groups
                            ? "net.core.optmem_max"
                            : "net.ipv4.igmp_max_memberships and net.core.optmem_max"));
    }
}

Outcome plan_main(const PlanOptions& options, Console&) {
    if (!options.qps && !options.groups && !options.vfs && !options.observed) {
        throw Error::bad_input(
            "say what you need, with --qps N, --groups M, --vfs N or --observed. See 'mcgtool plan "
            "-h'.");
    }
    const std::vector<Card> devices =
        options.device ? std::vector{read_card(find_device(options.device))} : read_mlx4_cards();
    std::uint32_t enabled = 0;
    for (const Card& card : devices) {
        enabled = std::max(enabled, card.vfs);
    }
    const std::uint32_t vfs = options.vfs.value_or(enabled);
    const Need asked{options.qps, options.groups.value_or(1), options.shrink};
    const Need stated = with_functions(asked, vfs, devices);
    const Observation seen = options.observed ? observe(stated, devices) : Observation{stated};
    const Need& need = seen.need;

    Outcome outcome = report_plan(need, devices, Sysfs().memory("/proc/meminfo", "MemAvailable"),
                                  options.device.has_value());
    Record& report = outcome.report.value();
    report.add_json("vfs", vfs)
        .add_json("need", Record().add_json("qps", need.qps).add_json("groups", need.groups));
    if (options.observed) {
        add_observation(report, seen);
    } else if (vfs != 0) {
        report.note(fmt::format(
            "This counts the interfaces of the host and {}: {} groups more, and {} QPs in each "
            "port's broadcast group.",
            count(vfs, "VF").text(), need.groups - asked.groups, vfs + 1));
    }
    add_leaving_dmfs(report, need, devices);
    add_socket_limits(report, asked.groups);
    if (options.check) {
        add_check(outcome, need, devices);
    }
    return outcome;
}

}  // namespace

Outcome report_plan(const Need& need, const std::vector<Card>& devices,
                    std::optional<std::uint64_t> available_memory, bool for_one_card) {
    std::vector<Card> cards = devices;
    std::erase_if(cards, [](const Card& card) { return !card.is_tunable(); });
    if (cards.empty() && !devices.empty()) {
        return judge_fixed(need, devices);
    }
    const Plan plan = make_plan(need, cards);
    const bool stock_only =
        plan.log_size > MLX4_MCG_LOG_SIZE_MAX || plan.log_size < MLX4_MCG_LOG_SIZE_MIN;
    const unsigned guaranteed = mlx4_mcg_guaranteed_groups(plan.entries);
    const bool through_devlink =
        !cards.empty() && cards.front().driver == Driver::ours && !stock_only;
    const bool alone = for_one_card && through_devlink;
    const std::string target = alone ? " " + cards.front().device.name() : "";
    Record report;
    if (!plan.holds()) {
        report.add("shortfall", "", Value(shortfall(need, plan) + " Closest is:").toned(Tone::bad));
    }
    report.add_json("holds", plan.holds())
        .add_json("log_mcg_size", stock_only ? Value::null() : plan.log_size)
        .add_json("log_num_mgm_entry_size", plan.log_size)
        .add_json("log_num_mcg", plan.log_num)
        .add_text("setting", fmt::format("{} {}={}", size_setting(plan.log_size), kEntriesParameter,
                                         plan.log_num))
        .add("num_qp_per_mcg", "a group holds", count(mlx4_mcg_qps_per_group(plan.log_size), "QP"))
        .add("groups_guaranteed", "table holds",
             Value(guaranteed)
                 .shown_as(fmt::format("{} groups for certain, {} with an even hash", guaranteed,
                                       likely_groups(plan.entries))))
        .add_json("groups_likely", likely_groups(plan.entries))
        .add("icm_bytes", "memory",
             Value(table_bytes(plan))
                 .shown_as(bytes(table_bytes(plan)).text() + (alone ? "" : " for each card")))
        .add_json("in_force", plan.already_holds);
    std::vector commands{fmt::format("mcgtool config set{} {}", target, join(plan.settings, " "))};
    if (through_devlink && !plan.already_holds) {
        commands.push_back(kApplyCommand + target);
    }
    std::vector notes =
        plan_notes(need, plan, devices, cards.empty() ? std::nullopt : available_memory);
    if (for_one_card && !alone) {
        notes.emplace_back(stock_only
                               ? "That parameter is for every card of this host."
                               : "The stock driver has one size for every card of this host.");
    }
    add_misfits(report, cards,
                [&plan](const Card&) { return std::pair(plan.log_size, plan.log_num); });
    report.add_json("command", commands.front())
        .note(plan.already_holds ? "This is in force. To keep it across reboots:" : "To apply it:")
        .add_text("", Value::lines(commands))
        .notes(notes);
    return {plan.holds() ? ExitStatus::holds : ExitStatus::does_not_hold, std::move(report)};
}

cli::Command plan_command() {
    cli::Command command(
        "plan", "find the smallest setting that holds a need",
        "Finds the smallest setting that holds so many QPs in a group and so many groups, its "
        "memory, and the command that applies it. It changes nothing. It needs no card, and "
        "uses the limits of those that are there. With DEV the setting is for that card alone.");
    PlanOptions& options = command.runs(plan_main);
    command.device(options.device);
    command.integer("--qps", "N", options.qps, 1, UINT32_MAX, "The most QPs in one group.");
    command.integer("--groups", "M", options.groups, 1, UINT32_MAX,
                    "The number of groups, over both ports.");
    command.integer("--vfs", "N", options.vfs, 0, 126,
                    "Add what the interfaces of N VFs take. The default is the card's number.");
    command.flag("--shrink", options.shrink, "Allow less than a card has in force.");
    command.flag("--observed", options.observed,
                 "Take the need from the card's peaks and refusals, with headroom.");
    command.flag("--check", options.check, "Exit with 1 unless what is in force holds the need.");
    command.examples = {
        {"plan --qps 300", "Make room for 300 receivers of one group."},
        {"plan --observed", "Make room for what this host has been seen to do."},
        {"plan --qps 16 --groups 8000 --shrink", "Many small groups in the least memory."}};
    return command;
}

}  // namespace mcg
