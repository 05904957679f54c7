// SPDX-License-Identifier: GPL-2.0-only
#include <fmt/format.h>
#include <malloc.h>
#include <poll.h>

#include "base/stop_source.hpp"
#include "diagnose/catalogue.hpp"
#include "mcgtool/bridge/keeper.hpp"
#include "mcgtool/commands.hpp"
#include "mcgtool/output/units.hpp"

namespace mcg::bridge {
namespace {

// No event tells of a macvlan in another namespace, or of what a VF has come to hold.
constexpr std::chrono::seconds kReconcileInterval{10};

struct Options {
    bool once = false;
    bool dry_run = false;
    std::optional<std::size_t> limit;
};

std::optional<Trouble> trouble_of(Event::Kind kind) {
    return kind == Event::Kind::no_room   ? std::optional(Trouble::bridge_no_room)
           : kind == Event::Kind::foreign ? std::optional(Trouble::bridge_foreign_address)
                                          : std::nullopt;
}

Value event_name(Event::Kind kind) {
    if (const auto trouble = trouble_of(kind)) {
        return Value(entry_of(*trouble).id).toned(Tone::warning);
    }
    return kind == Event::Kind::registered ? "register" : "remove";
}

Record& add_event(Record& record, const Event& event, bool as_row) {
    const auto known = [](const std::string& name) {
        return name.empty() ? Value::absent() : name;
    };
    return record.add("event", as_row ? "EVENT" : "", event_name(event.kind))
        .add("address", as_row ? "ADDRESS" : "", net::to_string(event.mac))
        .add("interface", as_row ? "ON" : "on", known(event.interface))
        .add("guest", as_row ? "BEHIND" : "behind", known(event.guest))
        .add_json("pci", known(event.card));
}

Outcome reconcile_once(Keeper& keeper, const Options& options) {
    std::vector<Record> changes;
    std::vector<Record> findings;
    std::map<Trouble, std::string> advice;
    for (const Event& event : keeper.reconcile()) {
        const auto trouble = trouble_of(event.kind);
        add_event((trouble ? findings : changes).emplace_back(), event, true);
        if (trouble) {
            const Blanks blanks{{"MAC", net::to_string(event.mac)}};
            advice.emplace(*trouble, filled(entry_of(*trouble).cause, blanks) + " " +
                                         filled(entry_of(*trouble).fix, blanks));
        }
    }
    std::vector<std::string> notes = transformed(advice, [](auto& each) { return each.second; });
    if (keeper.uplinks().empty()) {
        notes.emplace_back("No bridge stands on an mlx4 port that is under SR-IOV.");
    } else if (changes.empty() || options.dry_run) {
        notes.emplace_back(changes.empty() ? "Nothing needs to change." : "Nothing was changed.");
    }
    return {findings.empty() ? ExitStatus::holds : ExitStatus::does_not_hold,
            Record()
                .add_json("dry_run", options.dry_run)
                .add("changes", "", Value::table(changes))
                .add("findings", "", Value::table(findings))
                .notes(notes)};
}

Outcome bridge_main(const Options& options, Console& console) {
    Keeper keeper(options.dry_run, options.limit);
    if (options.once || options.dry_run) {
        return reconcile_once(keeper, options);
    }
    const StopSource stop;
    net::FdbListener listener;
    try {
        for (auto next = Clock::now();;) {
            std::vector<Event> events;
            const auto left = std::chrono::ceil<std::chrono::milliseconds>(next - Clock::now());
            const bool is_due = left.count() <= 0;
            if (stop.await(listener.fd(), POLLIN, is_due ? std::chrono::milliseconds() : left) ||
                is_due) {
                net::FdbListener::News news = listener.take();
                news.links_changed |= is_due;
                events = keeper.follow(news);
                next = is_due ? Clock::now() + kReconcileInterval : next;
            }
            for (const Event& event : events) {
                Record line;
                line.add("time", "", moment(std::chrono::system_clock::now()));
                console.print_line(add_event(line, event, false));
            }
            // Otherwise the heap stays as large as the greatest burst of events has made it.
            malloc_trim(0);
        }
    } catch (const Interruption&) {
        return {};
    }
}

}  // namespace

cli::Command command() {
    cli::Command command(
        "bridge", "keep the addresses behind bridges registered under SR-IOV",
        "Under SR-IOV a port is never promiscuous, so a bridge on it gets no frames for its "
        "guests. This registers each guest's address on the port as the bridge learns it, and "
        "removes it when the guest leaves. It runs until it is stopped, and leaves the addresses "
        "in place then. It works on the host and in a virtual machine, with any mlx4 driver.");
    Options& options = command.runs(bridge_main);
    command.flag("--once", options.once, "Bring the addresses up to date, and exit.");
    command.flag("--dry-run", options.dry_run, "List what --once would change.");
    command.integer("--limit", "N", options.limit, 1, 128,
                    "Register at most N addresses on a port. On a VF the default is 32.");
    command.examples = {{"bridge --dry-run", "See which addresses are missing."},
                        {"bridge", "Do what mcgtool-bridge.service does."}};
    return command;
}

}  // namespace mcg::bridge
