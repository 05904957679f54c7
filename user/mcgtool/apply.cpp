// SPDX-License-Identifier: GPL-2.0-only
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "base/strings.hpp"
#include "host/card_users.hpp"
#include "mcg/card_sizes.hpp"
#include "mcg/devlink.hpp"
#include "mcg/driver_config.hpp"
#include "mcg/parameters.hpp"
#include "mcg/planner.hpp"
#include "mcg/sources.hpp"
#include "mcgtool/commands.hpp"
#include "mcgtool/output/units.hpp"
#include "mlx4_mcg_netlink.h"

namespace mcg {
namespace {

struct ApplyOptions {
    std::optional<std::string> device;
    bool force = false;
    bool dry_run = false;
    bool check = false;
};

// What is to be done to one card, and what came of it.
struct CardChange {
    Card card;
    std::vector<CardSize> sizes;
    bool needs_reload = false;
    std::optional<std::string> too_small;  // why the present use does not fit
    CardUsers users;
    std::uint64_t unseen_groups = 0;  // that none of the users above can account for
    bool reloaded = false;
    std::optional<std::string> failure;

    bool breaks_something() const { return !users.empty() || unseen_groups != 0; }
};

bool is_in_force(const CardSize& size) {
    return size.in_force == size.configured;
}

// The size was asked for, and a limit that no reload lifts has kept it out.
bool is_beyond_limit(const CardSize& size, const Card& card) {
    const std::uint32_t limits =
        MLX4_MCG_LIMITED_BY_KDUMP | (size.name == kSizeParameter ? MLX4_MCG_LIMITED_BY_MAX_QPS
                                                                 : MLX4_MCG_LIMITED_BY_MAX_GROUPS);
    return size.asked == size.configured && (card.limited_by & limits) != 0;
}

std::optional<std::string> why_not_in_force(const Card& card, const std::vector<CardSize>& sizes) {
    const std::string name = card.device.name();
    if (!card.up) {
        return name + " is down. Run 'mcgtool doctor'.";
    }
    const auto size = std::ranges::find_if_not(sizes, is_in_force);
    if (size == sizes.end()) {
        return std::nullopt;
    }
    const std::string state =
        fmt::format("{} has {} and not {}", name, size->setting(size->in_force), size->configured);
    if (!size->devlink_can_set()) {
        return state + ", which devlink cannot set.";
    }
    return card.limited_by == 0
               ? state + ". Run 'mcgtool doctor'."
               : fmt::format("{}, because it is limited by {}. Run 'mcgtool doctor'.", state,
                             join(card.limit_causes(), ", "));
}

// Another driver has no devlink sizes, so there this can only check what a load has done.
std::optional<std::string> why_stock_differs(const Card& card, const DriverConfig& config) {
    for (const auto& [name, in_force] :
         {std::pair(kSizeParameter, card.log_size()), {kEntriesParameter, card.log_num()}}) {
        const unsigned wanted = size_under(config.assignments, card.device.pci_address, name);
        if (in_force && in_force != wanted) {
            return fmt::format(
                "{} has {} {} and not {}. It runs the stock driver, which takes one size for all "
                "cards, and only when it is loaded.",
                card.device.name(), name, *in_force, wanted);
        }
    }
    return std::nullopt;
}

CardChange plan_change(const Card& card, const DriverConfig& config) {
    if (card.up && card.unanswered) {
        throw Error::unavailable(
            "the driver answers only in the host's network namespace. Run this there.");
    }
    CardChange change{card, sizes_of(card, config.assignments)};
    change.needs_reload = std::ranges::any_of(change.sizes, [&card](const CardSize& size) {
        return !is_in_force(size) && size.devlink_can_set() && !is_beyond_limit(size, card);
    });
    if (change.needs_reload) {
        const std::string& address = card.device.pci_address;
        change.too_small =
            why_too_small(card, size_under(config.assignments, address, kSizeParameter),
                          size_under(config.assignments, address, kEntriesParameter));
        change.users = find_card_users(card.device);
        if (change.users.empty() && card.occupancy) {
            change.unseen_groups = card.occupancy->groups();
        }
    } else if (card.up && card.driver == Driver::stock) {
        change.failure = why_stock_differs(card, config);
    } else {
        change.failure = why_not_in_force(card, change.sizes);
    }
    return change;
}

// A value that waits in devlink is replaced even with no reload, lest a later one apply it.
void carry_out_change(CardChange& change, const DriverConfig& config) {
    const std::string address = change.card.device.pci_address;
    for (const CardSize& size : change.sizes) {
        if (size.next_reload != size.configured && size.devlink_can_set()) {
            set_devlink_value(address, size.name, size.configured);
        }
    }
    if (!change.needs_reload) {
        return;
    }
    reload_card(address);
    change.reloaded = true;
    const Card after = read_card(find_device("pci/" + address));
    const auto sizes = sizes_of(after, config.assignments);
    change.failure = sizes.empty() && after.up
                         ? after.device.name() + " does not tell its size. Run 'mcgtool doctor'."
                         : why_not_in_force(after, sizes);
    change.card = after;
}

Record users_record(const CardChange& change) {
    std::vector<Value> programs;
    std::vector<Value> interfaces;
    std::vector<Value> functions;
    Record record;
    const auto list = [&record](std::vector<Value>& values, const char* label, const Record& json,
                                const std::string& text) {
        record.add_text(label, text);
        values.emplace_back(json);
    };
    for (const QpOwner& each : change.users.programs) {
        list(programs, each.pid ? "process" : "module",
             Record()
                 .add_json("pid", each.pid)
                 .add_json("process", each.process)
                 .add_json("kernel", each.kernel),
             each.kernel.value_or(each.text()));
    }
    for (const auto& [name, addresses] : change.users.interfaces) {
        list(interfaces, "interface",
             Record().add_json("name", name).add_json("addresses", Value::lines(addresses)),
             addresses.empty() ? name : name + " with " + join(addresses, ", "));
    }
    for (const auto& [number, address, driver] : change.users.virtual_functions) {
        list(functions, "function",
             Record()
                 .add_json("vf", number)
                 .add_json("pci", address)
                 .add_json("driver", driver.empty() ? Value::null() : driver),
             fmt::format("VF {} at {}, under {}", number, address,
                         driver.empty() ? "no driver" : driver));
    }
    if (change.unseen_groups != 0) {
        record.add_text("unseen", "whoever is in its " +
                                      count(change.unseen_groups, "group").text() +
                                      ", such as an interface in another namespace");
    }
    return record.add_json("processes", Value::list(std::move(programs)))
        .add_json("interfaces", Value::list(std::move(interfaces)))
        .add_json("virtual_functions", Value::list(std::move(functions)))
        .add_json("unseen_groups", change.unseen_groups);
}

Record change_record(const CardChange& change) {
    const Card& card = change.card;
    Record record(fmt::format("{} (pci/{})", card.device.name(), card.device.pci_address));
    record.add_json("device", card.device.name()).add_json("pci", card.device.pci_address);
    Record sizes;
    for (const CardSize& size : change.sizes) {
        std::string text = is_in_force(size)
                               ? fmt::format("{}, as configured", size.in_force)
                               : fmt::format("{}, configured {}", size.in_force, size.configured);
        if (size.awaits_reload() && size.next_reload != size.configured) {
            text += fmt::format(", which replaces devlink's pending {}", size.next_reload);
        }
        record.add_text(size.name, text);
        sizes.add_json(size.name,
                       Record()
                           .add_json("before", size.in_force)
                           .add_json("configured", size.configured)
                           .add_json("in_force", size.name == kSizeParameter ? card.log_size()
                                                                             : card.log_num()));
    }
    if (change.sizes.empty()) {
        record.add_text("a group holds", count(card.up ? card.num_qp_per_mcg : std::nullopt, "QP"));
    }
    record.add_json("sizes", sizes)
        .add_json("needs_reload", change.needs_reload)
        .add_json("too_small", change.too_small)
        .add_json("reloaded", change.reloaded)
        .add_json("failure", change.failure);
    return change.breaks_something()
               ? record.add("breaks", "A reload breaks:", users_record(change))
               : record.add_json("breaks", Value::null());
}

Record changes_record(const std::vector<CardChange>& changes) {
    return Record().add("devices", "", Value::sections(transformed(changes, change_record)));
}

DriverConfig usable_config() {
    DriverConfig config = read_driver_config(Sysfs());
    if (!config.unreadable.empty()) {
        throw Error(ErrorKind::unavailable, config_caveats(config).front());
    }
    if (const Assignment* refused = refused_option(config.assignments)) {
        throw Error::bad_input("the driver will not load with {}, from {}. Run 'mcgtool doctor'.",
                               refused->argument.text(), refused->source);
    }
    return config;
}

std::vector<CardChange> plan_changes(const ApplyOptions& options, const DriverConfig& config,
                                     std::vector<std::string>& notes) {
    std::vector<CardChange> changes;
    for (const HostDevice& device : select_devices(options.device)) {
        const Card card = read_card(device);
        const auto reason = why_fixed(card);
        if (!reason) {
            changes.push_back(plan_change(card, config));
        } else if (options.device) {
            throw Error::unavailable("{} has no size to apply. {}", device.name(), *reason);
        } else if (device.is_mlx4() && !card.virtual_function) {
            notes.push_back(fmt::format("{} is left out. {}", device.name(), *reason));
        }
    }
    if (changes.empty() && notes.empty()) {
        throw Error::unavailable("this host has no mlx4 card whose table it sizes.");
    }
    return changes;
}

// After a card that failed, the others are left running.
void carry_out_changes(std::vector<CardChange>& changes, const DriverConfig& config,
                       std::vector<std::string>& notes) {
    bool stopped = false;
    for (CardChange& change : changes) {
        const std::string name = change.card.device.name();
        if (stopped) {
            if (change.needs_reload) {
                change.failure = name + " was left as it is, after that failure.";
            }
            continue;
        }
        try {
            carry_out_change(change, config);
        } catch (const Error& error) {
            if (error.kind() == ErrorKind::unavailable && !change.reloaded) {
                throw;
            }
            change.failure = error.what();
            change.card = read_card(change.card.device);
            stopped = true;
        }
        if (change.reloaded && !change.failure) {
            notes.push_back(fmt::format("Reloaded {}. A group holds {}, and the table has {}.",
                                        name, count(change.card.num_qp_per_mcg, "QP").text(),
                                        count(change.card.num_entries, "entry", "entries").text()));
        }
    }
}

Outcome apply_main(const ApplyOptions& options, Console& console) {
    if (options.check && options.force) {
        throw Error::bad_input("--check changes nothing, so it takes no --force.");
    }
    const bool acts = !options.dry_run && !options.check;
    const DriverConfig config = usable_config();
    std::vector<std::string> notes;
    std::vector<CardChange> changes = plan_changes(options, config, notes);
    std::ranges::move(config_caveats(config), std::back_inserter(notes));
    const bool reloads = std::ranges::any_of(changes, &CardChange::needs_reload);
    const bool breaks = std::ranges::any_of(changes, &CardChange::breaks_something);
    bool fits = true;
    for (const CardChange& change : changes) {
        if (change.too_small) {
            notes.push_back(*change.too_small +
                            " Not even --force applies that. Stop those jobs first, or take the "
                            "size that 'mcgtool plan --observed' gives. Nothing was changed.");
            fits = false;
        }
    }
    const bool refused = acts && (!fits || (breaks && !options.force));

    // Now, since the reload may cut the connection that this is read over.
    if (!console.json()) {
        console.print(changes_record(changes));
        console.write(changes.empty() ? "" : "\n");
    }
    if (acts && !refused) {
        carry_out_changes(changes, config, notes);
    }
    if (breaks && acts && !refused) {
        notes.emplace_back("Restart what was listed, and give the interfaces their addresses.");
    } else if (options.check && reloads) {
        notes.emplace_back("A card differs from its configuration. Nothing was changed.");
    } else if (breaks && fits) {
        notes.push_back(fmt::format("{} Nothing was changed. {}", kReloadEffects,
                                    refused ? "Add --force to go ahead." : "It needs --force."));
    } else if (reloads && fits && options.dry_run) {
        notes.emplace_back(geteuid() == 0 ? "A reload would break nothing. Nothing was changed."
                                          : "Only root sees all that a reload would break.");
    }

    const auto pending = pending_parameters(config.assignments, Sysfs());
    bool holds = pending.empty() && fits && !(options.check && reloads);
    for (const CardChange& change : changes) {
        if (change.failure) {
            notes.push_back(*change.failure);
            holds = false;
        }
    }
    if (holds && !reloads && !changes.empty()) {
        notes.emplace_back("No reload is needed.");
    }
    Record report = console.json() ? changes_record(changes) : Record();
    report.add_json("dry_run", !acts)
        .add_json("needs_force", breaks)
        .add_json("needs_module_reload", Value::lines(pending))
        .notes(notes);
    if (!pending.empty()) {
        report
            .note(fmt::format("The loaded driver has another {}, which takes a reboot or a new "
                              "load. An unload fails while anything uses the driver, such as a "
                              "paused 'mcgtool groups'.",
                              join(pending, " and ")),
                  Tone::warning)
            .add_text("", Value::lines(module_reload_commands()));
    }
    return {refused ? ExitStatus::bad_usage
            : holds ? ExitStatus::holds
                    : ExitStatus::does_not_hold,
            std::move(report)};
}

}  // namespace

cli::Command apply_command() {
    cli::Command command(
        "apply", "bring the configured sizes into force",
        "Reloads, through devlink, each card whose table is not the one that 'mcgtool config' "
        "shows, and checks the result. It first lists the processes, interfaces and virtual "
        "functions that this breaks, and goes ahead unasked only if there are none.");
    ApplyOptions& options = command.runs(apply_main);
    command.device(options.device);
    command.flag("--dry-run", options.dry_run, "Only list what differs and what would break.");
    command.flag("--check", options.check, "Only exit with 1 if a card differs.");
    command.flag("--force", options.force, "Reload a card that is in use.");
    command.examples = {{"apply --dry-run", "See which cards differ, and who uses them."},
                        {"apply mlx4_1 --force", "Reload one card, whoever uses it."}};
    return command;
}

}  // namespace mcg
