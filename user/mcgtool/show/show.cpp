// SPDX-License-Identifier: GPL-2.0-only
#include "mcgtool/show/show.hpp"

#include <algorithm>

#include "base/strings.hpp"
#include "mcgtool/commands.hpp"
#include "mcgtool/show/check.hpp"
#include "mcgtool/verdict/verdict.hpp"

namespace mcg {
namespace {

struct ShowOptions {
    std::optional<std::string> device;
    std::optional<unsigned> warn_at;
    std::optional<unsigned> critical_at;
    std::optional<unsigned> top;
    bool prometheus = false;
    bool nagios = false;
    Criteria criteria;
};

Criteria criteria_of(const ShowOptions& options) {
    Criteria criteria = options.criteria;
    if (options.nagios) {
        criteria.critical_at = options.critical_at.value_or(100);
        criteria.warn_at = std::min(80U, *criteria.critical_at);
    }
    criteria.warn_at = options.warn_at.value_or(criteria.warn_at);
    if (criteria.critical_at.value_or(100) < criteria.warn_at) {
        throw Error::bad_input("--critical-at must not be below --warn-at.");
    }
    return criteria;
}

Outcome print_plugin_result(const PluginResult& result, Console& console) {
    console.write(result.line);
    return {result.status};
}

std::optional<GroupList> fullest_groups(const Card& card, std::size_t most) {
    if (most == 0 || !card.occupancy) {
        return std::nullopt;
    }
    GroupList list = read_group_list(card, false);
    std::erase_if(list.groups,
                  [](const GroupEntry& group) { return group.state != GroupState::in_table; });
    list.groups.resize(std::min(list.groups.size(), most));
    return list;
}

Outcome show_main(const ShowOptions& options, Console& console) {
    if (options.prometheus + options.nagios + console.json() > 1) {
        throw Error::bad_input("--prometheus, --nagios and -j are formats. Give one.");
    }
    if (options.critical_at && !options.nagios) {
        throw Error::bad_input("--critical-at needs --nagios.");
    }
    const auto level = options.warn_at;
    const bool is_check = level || options.prometheus || options.nagios;
    if (!is_check && !options.criteria.ignored.empty()) {
        throw Error::bad_input("--ignore needs --warn-at, --nagios or --prometheus.");
    }
    Criteria criteria = criteria_of(options);
    // A person is told why there is nothing to show. A check must get its answer regardless.
    if (!is_check) {
        select_devices(options.device);
    }
    const std::vector<HostDevice> devices = select_even_unbound(options.device);
    if (options.device) {
        criteria.card = devices.front().pci_address;
    }
    const Health health = is_check ? check_health(devices, criteria) : Health{};
    const std::vector<Card> cards =
        is_check ? health.cards
                 : transformed(devices, [](const HostDevice& each) { return read_card(each); });

    if (options.nagios) {
        return print_plugin_result(plugin_result(health, criteria), console);
    }
    const std::vector<std::string> warnings =
        level ? problems_in(health) : std::vector<std::string>();
    const ExitStatus status = warnings.empty() ? ExitStatus::holds : ExitStatus::does_not_hold;
    if (options.prometheus) {
        console.write(to_prometheus(health));
        return {status};
    }
    // Listing groups reads the whole table, which a check that runs every minute should not.
    const std::uint64_t top = options.top.value_or(level ? 0 : 5);
    const GroupNamer namer = GroupNamer::of_this_host();
    const auto section = [&](const Card& card) {
        return card_report(card, fullest_groups(card, top), namer);
    };
    Record report;
    report.add("devices", "", Value::sections(transformed(cards, section)))
        .add_json("warnings", Value::lines(warnings));
    for (const std::string& warning : warnings) {
        report.note(warning, Tone::bad);
    }
    return {status, std::move(report)};
}

}  // namespace

cli::Command show_command() {
    cli::Command command(
        "show", "show each card's limits and how full its table is",
        "Shows each device's driver, the size that was asked for and the one in force, its "
        "limits, and how full the table and the fullest groups are. Occupancy needs the "
        "mlx4-mcg driver.");
    ShowOptions& options = command.runs(show_main);
    command.device(options.device);
    command.integer("-w, --warn-at", "PERCENT", options.warn_at, 1, 100,
                    "Exit 1 if doctor would, or if a table or a group is at least this full.");
    command.flag(
        "--nagios", options.nagios,
        "Print one line, and exit as a Nagios plugin does. --warn-at is then 80 unless given.");
    command.integer("-c, --critical-at", "PERCENT", options.critical_at, 1, 100,
                    "With --nagios, the fill that is critical. The default is 100.");
    command.integer("--top", "N", options.top, 0, 1000,
                    "List the N fullest groups. The default is 5, or none with --warn-at.");
    command.flag("--prometheus", options.prometheus, "Print metrics for node_exporter.");
    add_ignore_option(command, options.criteria);
    // To Nagios, the status of bad usage would mean a critical state.
    command.on_failure = [](const Error& error, const auto& words, Console& console) {
        return std::ranges::count(words, "--nagios") != 0
                   ? std::optional(print_plugin_result(plugin_failure(error), console))
                   : std::nullopt;
    };
    command.examples = {{"show", "Show every device."},
                        {"show --nagios -w 75 -c 95", "Run as a Nagios plugin."},
                        {"show mlx4_0 --warn-at 80", "Check one card from a monitoring system."},
                        {"show --prometheus", "Print metrics for the textfile collector."}};
    return command;
}

}  // namespace mcg
