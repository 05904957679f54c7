// SPDX-License-Identifier: GPL-2.0-only

#include "mcgtool/config/config.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "base/strings.hpp"
#include "mcg/card_sizes.hpp"
#include "mcg/driver_config.hpp"
#include "mcg/parameters.hpp"
#include "mcg/planner.hpp"
#include "mcg/sources.hpp"
#include "mcgtool/commands.hpp"
#include "mlx4_mcg_size.h"

namespace mcg {
namespace {

std::string config_meaning(const std::vector<Assignment>& assignments) {
    if (const Assignment* refused = refused_option(assignments)) {
        return fmt::format("The driver will not load with {}. Run 'mcgtool doctor'.",
                           refused->argument.text());
    }
    const auto size = requested_log_size(effective_number(assignments, kSizeParameter),
                                         effective_number(assignments, kStockSizeParameter));
    if (!size) {
        return "This asks for DMFS, in which the firmware sets the limits.";
    }
    const int num =
        effective_number(assignments, kEntriesParameter).value_or(MLX4_MCG_STOCK_LOG_NUM);
    return fmt::format("{} {} QPs in a group, and {} entries.",
                       assignments.empty() ? "Nothing sets an option for mlx4_core. The default is"
                                           : "This asks for",
                       mlx4_mcg_qps_per_group(*size), 1U << num);
}

Value own_sizes(const std::vector<Assignment>& assignments) {
    std::vector<Record> rows;
    for (const auto& [address, name, value] : card_settings(assignments)) {
        rows.push_back(Record()
                           .add("pci", "CARD", Value(address).shown_as("pci/" + address))
                           .add("name", "ITS OWN SETTING",
                                Value(name).shown_as(fmt::format("{}={}", name, value)))
                           .add_json("value", value));
    }
    return Value::table(rows);
}

struct ConfigOptions {
    std::string root = "/";
    std::vector<std::string> words;
    bool dry_run = false;
    bool update_initramfs = false;
};

Sysfs chosen_root(std::string root) {
    if (std::error_code ignored; !std::filesystem::is_directory(root, ignored)) {
        throw Error::bad_input("--root '{}' is not a directory.", root);
    }
    root.erase(root.find_last_not_of('/') + 1);
    return Sysfs(root);
}

// A PCI address needs no card behind it: the card may be gone, or in another machine's image.
std::string address_of_card(const std::string& name, const Sysfs& root) {
    const auto address = pci_address_in(name);
    const auto devices = list_devices(root);
    if (address && std::ranges::count(devices, *address, &HostDevice::pci_address) == 0) {
        return *address;
    }
    try {
        const Card card = read_card(find_device(name, root), root);
        if (!card.device.is_mlx4() || card.virtual_function) {
            throw Error(ErrorKind::bad_input, why_fixed(card).value_or(""));
        }
        return card.device.pci_address;
    } catch (const Error& error) {
        throw Error::bad_input("'{}' is neither a setting nor a card with a table of its own: {}",
                               name, error.what());
    }
}

// Takes away the first word if it names a card, and not a setting, however mistyped.
std::optional<std::string> take_card(std::vector<std::string>& words,
                                     const ConfigOptions& options) {
    std::vector<std::string> names = managed_parameters();
    names.emplace_back(kPerCardParameter);
    if (words.empty() || contains(words.front(), "=") ||
        nearest_word(with_underscores(words.front()), names)) {
        return std::nullopt;
    }
    const std::string address = address_of_card(words.front(), chosen_root(options.root));
    words.erase(words.begin());
    return address;
}

void check_is_size(const std::string& name) {
    if (name != kSizeParameter && name != kEntriesParameter) {
        throw Error::bad_input("{} is for all cards. One card takes only {} and {}.", name,
                               kSizeParameter, kEntriesParameter);
    }
}

Outcome apply_change(ConfigChange change, const ConfigOptions& options) {
    const Sysfs root = chosen_root(options.root);
    change.dry_run = options.dry_run;
    change.update_initramfs = options.update_initramfs;
    if (change.update_initramfs && !root.is_host()) {
        throw Error::bad_input(
            "--update-initramfs would rebuild this host's images, not those under --root. Run it "
            "in a chroot.");
    }
    return change_config(change, root);
}

Outcome config_show_main(const ConfigOptions& options, Console&) {
    return {ExitStatus::holds, describe_config(chosen_root(options.root))};
}

Outcome config_set_main(const ConfigOptions& options, Console&) {
    std::vector<std::string> words = options.words;
    ConfigChange change{take_card(words, options)};
    change.set = parse_settings(words);
    if (change.set.empty()) {
        throw Error::bad_input("say what to set, as in log_mcg_size=9.");
    }
    if (change.card) {
        std::ranges::for_each(change.set, check_is_size, &KernelArgument::name);
    }
    return apply_change(change, options);
}

Outcome config_unset_main(const ConfigOptions& options, Console&) {
    std::vector<std::string> words = options.words;
    ConfigChange change{take_card(words, options)};
    if (change.card && words.empty()) {
        words = {kSizeParameter, kEntriesParameter};
    }
    change.unset = parse_setting_names(words);
    if (change.card) {
        std::ranges::for_each(change.unset, check_is_size);
    }
    return apply_change(change, options);
}

void add_root_option(cli::Command& command, ConfigOptions& options) {
    command
        .text("--root", "DIR", options.root, "Work on the system under DIR instead of this host.")
        .offers({cli::kAnyDirectory});
}

void add_change_options(cli::Command& command, ConfigOptions& options) {
    command.flag("--dry-run", options.dry_run, "Say what would change, and change nothing.");
    command.flag("--update-initramfs", options.update_initramfs,
                 "Also rebuild the initramfs of every installed kernel.");
    add_root_option(command, options);
}

cli::Command config_show_command() {
    cli::Command command("show", "show the effective options and where each is set",
                         "Shows mlx4_core's options as libkmod resolves them, from every "
                         "modprobe.d directory and the kernel command line.");
    add_root_option(command, command.runs(config_show_main));
    command.examples = {{"config show --root /mnt/image", "Look into a mounted system."}};
    return command;
}

cli::Command config_set_command() {
    cli::Command command(
        "set", "write options to mcgtool's own file in modprobe.d",
        "Writes the options to /etc/modprobe.d/mlx4-mcg.conf, atomically. A size is also "
        "written as the stock parameter, unless that would override a request for DMFS. It "
        "exits 1 if another file overrides the setting, and never reloads the driver.\n"
        "After a device's name, as in 'set mlx4_1 log_mcg_size=9', the two sizes are for that card "
        "alone.");
    auto starts = transformed(managed_parameters(), [](const auto& name) { return name + "="; });
    starts.emplace_back(cli::kAnyDevice);
    ConfigOptions& options = command.runs(config_set_main);
    command
        .list("SETTING", options.words,
              "log_mcg_size=8..11, log_num_mcg=8..17, mcg_cache=0|1, mcg_full_filter=0|1, "
              "mcg_spill=0|1, mcg_vf_isolation=0|1, mcg_vf_groups=N, mcg_vf_qps=N, or the stock "
              "log_num_mgm_entry_size.")
        .required()
        .offers(starts);
    add_change_options(command, options);
    command.examples = {{"config set log_mcg_size=11 --update-initramfs",
                         "504 QPs in a group from the next boot on."},
                        {"config set mlx4_1 log_mcg_size=9", "120 QPs in a group on one card."},
                        {"config set log_num_mcg=15 --dry-run", "See what would be written."}};
    return command;
}

cli::Command config_unset_command() {
    cli::Command command("unset", "take options out of that file",
                         "Takes the named options, or all of them, out of "
                         "/etc/modprobe.d/mlx4-mcg.conf, and removes it once it is empty. "
                         "After a device's name, it takes out that card's own sizes.");
    ConfigOptions& options = command.runs(config_unset_main);
    command.list("NAME", options.words, "An option that 'set' takes.").offers(managed_parameters());
    add_change_options(command, options);
    command.examples = {{"config unset log_num_mcg", "Go back to the default table."},
                        {"config unset mlx4_1", "Give one card the sizes of the others."}};
    return command;
}

}  // namespace

Record assignment_record(const Assignment& assignment) {
    return Record()
        .add_json("name", assignment.argument.name)
        .add_json("value", assignment.argument.value)
        .add_json("source", assignment.source);
}

Record options_record(const std::vector<Assignment>& assignments) {
    Record options;
    for (const Assignment& each : assignments) {
        const std::string& name = each.argument.name;
        if (&each == last_assignment(assignments, name)) {
            const auto number = effective_number(assignments, name);
            options.add_json(name, number ? Value(number) : Value(each.argument.value));
        }
    }
    return options;
}

Record describe_config(const Sysfs& root) {
    const DriverConfig config = read_driver_config(root);
    std::vector<Record> rows;
    for (const Assignment& each : config.assignments) {
        const bool counts = &each == last_assignment(config.assignments, each.argument.name);
        rows.push_back(assignment_record(each));
        rows.back()
            .add_json("effective", counts)
            .add_text("OPTION",
                      Value(each.argument.name == kPerCardParameter ? each.argument.name + "=..."
                                                                    : each.argument.text())
                          .toned(counts ? Tone::plain : Tone::faint))
            .add_text("SET IN", each.source + (counts ? "" : " (overridden)"));
    }
    std::vector<std::string> notes = config_caveats(config);
    notes.insert(notes.begin(), config_meaning(config.assignments));
    for (const std::string& item : per_card_items(config.assignments)) {
        if (!parse_card_setting(item)) {
            notes.push_back(fmt::format(
                "The driver ignores the item '{}' of {}. 'mcgtool doctor' gives the right form.",
                item, kPerCardParameter));
        }
    }
    const auto pending = pending_parameters(config.assignments, root);
    if (!pending.empty()) {
        notes.push_back(fmt::format(
            "The loaded driver has another {}. That changes at the next boot or reload.",
            join(pending, " and ")));
    }
    bool reload_needed = !pending.empty();
    for (const CardSize& size : sizes_of(read_mlx4_cards(root), config.assignments, root)) {
        if (size.differs() && size.devlink_can_set()) {
            reload_needed = true;
            notes.push_back(fmt::format("{} has {} until the next boot or '{}'.",
                                        size.device.name(), size.setting(size.in_force),
                                        kApplyCommand));
        }
    }
    Record report;
    report.add_json("file", root.path(kSettingsPath))
        .add_json("options", options_record(config.assignments))
        .add("assignments", "", Value::table(rows))
        .add("cards", "", own_sizes(config.assignments))
        .add_json("reload_needed", reload_needed)
        .notes(notes);
    return report;
}

cli::Command config_command() {
    cli::Command command("config", "show and change the driver's options in modprobe.d",
                         "Shows the options that modprobe gives mlx4_core, and changes those in "
                         "mcgtool's own file. With no command, it shows them.");
    add_root_option(command, command.runs(config_show_main));
    command.examples = {{"config set log_mcg_size=11", "504 QPs in a group from the next load on."},
                        {"config unset", "Go back to the defaults."}};
    command.add_subcommands({config_show_command(), config_set_command(), config_unset_command()});
    return command;
}

}  // namespace mcg
