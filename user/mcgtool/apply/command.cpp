// SPDX-License-Identifier: GPL-2.0-only
#include <fmt/format.h>
#include <syslog.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <functional>

#include "base/strings.hpp"
#include "mcg/parameters.hpp"
#include "mcg/planner.hpp"
#include "mcg/sources.hpp"
#include "mcgtool/apply/change.hpp"
#include "mcgtool/commands.hpp"
#include "mcgtool/output/units.hpp"

namespace mcg {
namespace {

struct ApplyOptions {
    std::optional<std::string> device;
    bool force = false;
    bool reset_vms = false;
    bool dry_run = false;
    bool check = false;

    bool acts() const { return !dry_run && !check; }
};

// The reload may cut the connection over which this was started, and half a job is the worst.
class Uninterrupted {
public:
    Uninterrupted() {
        for (std::size_t i = 0; i < kSignals.size(); ++i) {
            before_.at(i) = std::signal(kSignals.at(i), SIG_IGN);
        }
    }
    ~Uninterrupted() {
        for (std::size_t i = 0; i < kSignals.size(); ++i) {
            std::signal(kSignals.at(i), before_.at(i));
        }
    }
    Uninterrupted(const Uninterrupted&) = delete;
    Uninterrupted& operator=(const Uninterrupted&) = delete;

private:
    static constexpr std::array kSignals{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP, SIGPIPE};
    std::array<sighandler_t, kSignals.size()> before_{};
};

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
                                     const Journal& journal, std::vector<std::string>& notes) {
    std::vector<CardChange> changes;
    for (const HostDevice& device : select_devices(options.device)) {
        const Card card = read_card(device);
        const auto reason = why_fixed(card);
        if (!reason) {
            changes.push_back(plan_change(card, config, journal));
        } else if (options.device) {
            throw Error::unavailable("{} has no size to apply. {}", device.name(), *reason);
        } else if (device.is_mlx4() && !card.virtual_function) {
            notes.push_back(fmt::format("{} is left out. {}", device.name(), *reason));
        }
    }
    if (changes.empty() && notes.empty()) {
        throw Error::unavailable("this host has no mlx4 card whose table it sizes.");
    }
    // Those may have left their network in pieces.
    std::stable_partition(changes.begin(), changes.end(), std::mem_fn(&CardChange::is_unfinished));
    return changes;
}

std::vector<std::string> outcome_notes(const CardChange& change) {
    std::vector<std::string> notes;
    const std::string name = change.card.device.name();
    if (change.result.reloaded && !change.failure) {
        notes.push_back(fmt::format("Reloaded {}. A group holds {}, and the table has {}.", name,
                                    count(change.card.num_qp_per_mcg, "QP").text(),
                                    count(change.card.num_entries, "entry", "entries").text()));
    }
    notes.insert(notes.end(), change.result.problems.begin(), change.result.problems.end());
    if (change.result.problems.empty() && !change.job.network.links.empty()) {
        notes.push_back(fmt::format("Restored {} on {}.",
                                    count(change.job.network.links.size(), "interface").text(),
                                    name));
    }
    if (change.result.reloaded && !change.users.programs.empty()) {
        notes.emplace_back("Restart the programs that were listed.");
    }
    return notes;
}

// After a card that failed, the others are left running.
void carry_out_changes(std::vector<CardChange>& changes, const DriverConfig& config,
                       Journal& journal, std::vector<std::string>& notes) {
    const Uninterrupted whatever_comes;
    bool stopped = false;
    bool has_reloaded = false;
    for (CardChange& change : changes) {
        if (stopped) {
            if (change.has_work()) {
                change.failure =
                    change.card.device.name() + " was left as it is, after that failure.";
            }
            continue;
        }
        if (has_reloaded) {
            look_again(change, journal);
        }
        carry_out_change(change, config, journal);
        if (!change.has_work()) {
            continue;
        }
        has_reloaded = true;
        stopped = change.result.failure || !change.result.problems.empty();
        // For whoever has lost the terminal.
        const std::vector<std::string> said = outcome_notes(change);
        syslog(LOG_DAEMON | (stopped ? LOG_ERR : LOG_NOTICE), "apply: %s",
               escape_for_terminal(trimmed(change.failure.value_or("") + " " + join(said, " ")))
                   .c_str());
        notes.insert(notes.end(), said.begin(), said.end());
    }
}

// Says what stands in the way, and returns whether the options given clear it.
bool may_go_ahead(const ApplyOptions& options, const std::vector<CardChange>& changes,
                  std::vector<std::string>& notes) {
    bool fits = true;
    for (const CardChange& change : changes) {
        if (change.too_small) {
            notes.push_back(*change.too_small +
                            " Not even --force applies that. Stop those jobs first, or take the "
                            "size that 'mcgtool plan --observed' gives. Nothing was changed.");
            fits = false;
        }
    }
    const bool breaks = std::ranges::any_of(changes, &CardChange::needs_force);
    const bool resets = std::ranges::any_of(changes, &CardChange::resets_machines);
    const bool allowed = (!breaks || options.force) && (!resets || options.reset_vms);
    if (fits && breaks && !options.check && (!allowed || options.dry_run)) {
        const char* flags = resets ? "--force --reset-vms" : "--force";
        notes.push_back(fmt::format(
            "{}{} Nothing was changed. {}", kApplyEffects,
            resets
                ? " A virtual machine loses what it has set up on its VF, and that is not restored."
                : "",
            options.dry_run
                ? fmt::format("It needs {}.", flags)
                : fmt::format("Add {} to go ahead.", options.force ? "--reset-vms" : flags)));
    }
    return fits && allowed;
}

Outcome apply_main(const ApplyOptions& options, Console& console) {
    if (options.check && options.force) {
        throw Error::bad_input("--check changes nothing, so it takes no --force.");
    }
    const DriverConfig config = usable_config();
    const bool is_root = geteuid() == 0;
    Journal journal(options.acts() && is_root ? Journal::Access::write : Journal::Access::read);
    std::vector<std::string> notes;
    std::vector<CardChange> changes = plan_changes(options, config, journal, notes);
    std::ranges::move(config_caveats(config), std::back_inserter(notes));
    const bool has_work = std::ranges::any_of(changes, &CardChange::has_work);
    const bool breaks = std::ranges::any_of(changes, &CardChange::needs_force);
    const bool fits = std::ranges::none_of(changes, [](auto& each) { return !!each.too_small; });
    const bool refused = !may_go_ahead(options, changes, notes) && options.acts();

    // Now, since the reload may cut the connection that this is read over.
    if (!console.json()) {
        console.print(changes_record(changes));
        console.write(changes.empty() ? "" : "\n");
    }
    if (options.acts() && !refused) {
        if (has_work && !is_root) {
            throw Error::unavailable("a reload needs permission. Run this as root.");
        }
        carry_out_changes(changes, config, journal, notes);
    } else if (options.check && has_work) {
        notes.emplace_back("A card differs from its configuration. Nothing was changed.");
    } else if (options.dry_run && has_work && fits && !breaks) {
        notes.emplace_back(is_root ? "This needs no --force. Nothing was changed."
                                   : "Only root sees all that a reload would break.");
    }

    const auto pending = pending_parameters(config.assignments, Sysfs());
    bool holds = pending.empty() && fits && !(options.check && has_work);
    for (const CardChange& change : changes) {
        if (change.failure) {
            notes.push_back(*change.failure);
        }
        holds &= !change.failure && change.result.problems.empty();
    }
    if (holds && !has_work && !changes.empty()) {
        notes.emplace_back("No reload is needed.");
    }
    Record report = console.json() ? changes_record(changes) : Record();
    report.add_json("dry_run", !options.acts())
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
        "shows, and then restores its interfaces, addresses, routes and the settings of its "
        "virtual functions. If the new size fails, it goes back to the old. It first lists whom "
        "this interrupts, and goes ahead unasked only if that is nobody.");
    ApplyOptions& options = command.runs(apply_main);
    command.device(options.device);
    command.flag("--dry-run", options.dry_run, "Only list what differs and what would break.");
    command.flag("--check", options.check, "Only exit with 1 if a card differs.");
    command.flag("--force", options.force, "Reload a card that is in use.");
    command.flag("--reset-vms", options.reset_vms,
                 "With --force, even if a virtual machine holds one of its VFs.");
    command.examples = {{"apply --dry-run", "See which cards differ, and who uses them."},
                        {"apply mlx4_1 --force", "Reload one card, whoever uses it."}};
    return command;
}

}  // namespace mcg
