// SPDX-License-Identifier: GPL-2.0-only
#include "mcgtool/monitor.hpp"

#include <poll.h>

#include <algorithm>
#include <array>

#include "base/stop_source.hpp"
#include "host/kernel_log.hpp"
#include "mcg/devlink.hpp"
#include "mcg/group_list.hpp"
#include "mcg/sources.hpp"
#include "mcgtool/commands.hpp"
#include "mcgtool/output/group_record.hpp"
#include "mcgtool/output/units.hpp"

namespace mcg {
namespace {

Value event_kind(TableEvent::Kind kind) {
    constexpr std::pair<const char*, Tone> kKinds[] = {
        {"group-full", Tone::bad},        {"table-full", Tone::bad},
        {"vf-limit", Tone::bad},          {"foreign-address", Tone::bad},
        {"high-water", Tone::warning},    {"overrun", Tone::warning},
        {"driver-unloaded", Tone::plain}, {"driver-loaded", Tone::plain},
        {"card-down", Tone::warning},     {"card-up", Tone::good},
        {"card-reloaded", Tone::plain},   {"card-reset", Tone::bad},
    };
    const auto& [name, tone] = kKinds[static_cast<int>(kind)];
    return Value(name).toned(tone);
}

struct MonitorOptions {
    std::optional<std::string> device;
    std::optional<std::uint64_t> count;
    std::optional<std::uint32_t> duration;
};

// Our module's events and the stock driver's log lines, since a reload may change the driver.
class EventSources {
public:
    EventSources() {
        log_.skip_to_end();
        if (!listener_.subscribed() && loaded_driver() == Driver::ours) {
            throw Error::unavailable(
                "the driver's events reach only the host's network namespace. Run this there.");
        }
        if (!listener_.subscribed() && log_.error() != 0) {
            throw call_failed(ErrorKind::unavailable, "open /dev/kmsg", log_.error(),
                              "This driver reports only in the kernel log: run this as root.");
        }
    }

    bool has_netlink() const { return listener_.subscribed(); }

    std::vector<TableEvent> take() {
        std::vector<TableEvent> events = listener_.take();
        constexpr int kLinesAtATime = 256;
        for (int lines = 0; lines < kLinesAtATime; ++lines) {
            const auto line = log_.next();
            if (log_.take_overrun() && !has_netlink()) {
                events.push_back({TableEvent::Kind::overrun});
            }
            if (!line) {
                break;
            }
            if (auto event = event_in_stock_log(*line)) {
                events.push_back(std::move(*event));
            } else if (auto reset = reset_in_log(*line)) {
                events.push_back(std::move(*reset));
            }
        }
        std::ranges::move(cards_.take(), std::back_inserter(events));
        return events;
    }

    void wait(const StopSource& stop, std::chrono::milliseconds longest) const {
        std::array<pollfd, 4> watched{{{listener_.fd(), POLLIN, 0},
                                       {cards_.fd(), POLLIN, 0},
                                       {log_.fd(), POLLIN, 0},
                                       {stop.fd(), POLLIN, 0}}};
        poll(watched.data(), watched.size(), static_cast<int>(longest.count()));
    }

private:
    EventListener listener_;
    CardListener cards_;
    KernelLog log_;
};

// The card that the user named, or every card. A name such as mlx4_0 means nothing until the
// driver has brought its card up.
class WatchedCard {
public:
    explicit WatchedCard(std::optional<std::string> name) : name_(std::move(name)) {
        const auto is_card = [](const HostDevice& each) {
            return each.is_mlx4() || each.is_unbound();
        };
        const std::vector<HostDevice> all = select_even_unbound(std::nullopt);
        waits_ = std::ranges::any_of(all, [](const HostDevice& each) { return !is_up(each); });
        const bool unknown_yet = waits_ && !resolve();
        const auto devices = unknown_yet ? all : select_even_unbound(name_);
        if (std::ranges::none_of(devices, is_card)) {
            throw Error::unavailable(
                "{} is not an mlx4 card, and verbs has no multicast events. "
                "'mcgtool show' gives its limits.",
                devices.front().name());
        }
        resolve();
        waits_ = std::ranges::any_of(devices, [](const HostDevice& each) { return !is_up(each); });
    }

    bool waits() const { return waits_; }

    bool is_concerned_by(const TableEvent& event) {
        if (!name_ || event.pci_address.empty()) {
            return true;
        }
        const auto card = resolve();
        if (!card) {
            return !event.is_about_a_join();
        }
        const bool other_port =
            card->port && event.group && event.group->port && event.group->port != card->port;
        return event.pci_address == card->pci_address && !other_port;
    }

private:
    std::optional<HostDevice> resolve() {
        try {
            if (name_ && !card_) {
                card_ = select_even_unbound(name_).front();
            }
        } catch (const Error& error) {
            if (error.kind() != ErrorKind::unavailable) {
                throw;
            }
        }
        return card_;
    }

    std::optional<std::string> name_;
    std::optional<HostDevice> card_;
    bool waits_ = false;
};

bool is_ethernet(const TableEvent& event) {
    return event.group && event.group->ethernet;
}

// Looked up each time: a reload renames devices, and QP numbers are reused.
EventContext context_of(const TableEvent& event) {
    EventContext context{std::chrono::system_clock::now(), "pci/" + event.pci_address};
    const auto names =
        Sysfs().names_in("/sys/bus/pci/devices/" + event.pci_address + "/infiniband");
    if (!names.empty() && event.is_about_a_join()) {
        context.device = names.front();
    }
    if (event.qpn && event.group) {
        GroupMember member{*event.qpn};
        member.owner = read_function_owners(event.pci_address, event.vf, event.qpn)[*event.qpn];
        member.owner.vf = event.vf;
        context.owner = name_member(member, *event.group).owner;
    }
    return context;
}

Outcome monitor_main(const MonitorOptions& options, Console& console) {
    using Clock = std::chrono::steady_clock;
    WatchedCard card(options.device);
    const StopSource stop;
    EventSources sources;
    console.warn(card.waits() ? "listening, and waiting for the driver to bring a card up."
                 : sources.has_netlink()
                     ? "listening."
                     : "listening to the kernel log. This driver names no group, QP or process, "
                       "and has no high-water events.");

    const auto duration = options.duration;
    const auto end =
        duration ? Clock::now() + std::chrono::seconds(*duration) : Clock::time_point::max();
    std::uint64_t left = options.count.value_or(UINT64_MAX);
    while (left > 0 && !stop.requested() && Clock::now() < end) {
        const std::vector<TableEvent> events = sources.take();
        const GroupNamer namer =
            std::ranges::any_of(events, is_ethernet) ? GroupNamer::of_this_host() : GroupNamer();
        for (const TableEvent& event : events) {
            if (left > 0 && card.is_concerned_by(event)) {
                console.print_line(event_report(event, context_of(event), namer));
                --left;
            }
        }
        if (events.empty()) {
            sources.wait(stop,
                         std::chrono::ceil<std::chrono::milliseconds>(std::clamp<Clock::duration>(
                             end - Clock::now(), {}, std::chrono::hours(1))));
        }
    }
    const bool timed_out = options.count && left > 0 && Clock::now() >= end;
    return {timed_out ? ExitStatus::does_not_hold : ExitStatus::holds};
}

}  // namespace

Record event_report(const TableEvent& event, const EventContext& context, const GroupNamer& namer) {
    Record record;
    record.add("time", "", moment(context.time)).add("event", "", event_kind(event.kind));
    if (event.kind == TableEvent::Kind::overrun) {
        return record.add("lost", "",
                          Value(event.lost)
                              .shown_as(event.lost ? fmt::format("{} events lost", *event.lost)
                                                   : "events may be lost"));
    }
    if (event.pci_address.empty()) {
        return record;
    }
    const auto port = event.group ? event.group->port : std::nullopt;
    record
        .add("device", "",
             Value(context.device)
                 .shown_as(context.device + (port ? fmt::format("/{}", *port) : "")))
        .add_json("pci", event.pci_address);
    if (!event.is_about_a_join()) {
        return record;
    }
    const bool is_foreign = event.kind == TableEvent::Kind::foreign_address;
    record.add_json("port", port)
        .add_json("scope", is_foreign ? Value::null() : Value(event.of_table ? "table" : "group"));
    if (!event.group) {
        record.add_json("gid", Value::null());
        return event.index
                   ? record.add("index", "entry",
                                Value(event.index).shown_as(fmt::format("{:x}", *event.index)))
                   : record.add_json("index", Value::null());
    }
    const bool table_mark = event.of_table && event.kind == TableEvent::Kind::high_water;
    const auto fill =
        Value(event.used)
            .shown_as(fmt::format("{}/{}", Value(event.used).text(), Value(event.capacity).text()));
    record.add("used", table_mark ? "table" : "", is_foreign ? Value::absent() : fill)
        .add_json("capacity", event.capacity);
    add_group_name(record, "", *event.group, namer);
    const bool owner_known = context.owner != QpOwner{};
    // The other causes are the events' own names.
    const bool cause_adds = event.cause > Cause::corrupt && !is_foreign;
    const std::string cause(event.cause ? to_string(*event.cause) : "");
    add_owner(record.add("qpn", "QP", event.qpn), context.owner);
    record.add_text("", owner_known ? context.owner.text() : "")
        .add_json("cause", event.cause ? cause : Value::null())
        .add_text("by", cause_adds ? cause : Value::absent())
        .add("inferred", "", Value(event.inferred).shown_as(event.inferred ? "(inferred)" : ""))
        .add("state", "now", event.state ? Value(to_string(*event.state)) : Value::absent());
    add_waiting(record, "among", event.waiting);
    return record;
}

cli::Command monitor_command() {
    cli::Command command(
        "monitor", "print refused joins, reloads and resets as they happen",
        "Prints a line when a join is refused by a full group or table, when either gets "
        "90% full, and when a card goes down, comes up, or is reloaded or reset. With -j each "
        "line is a JSON object. It says when events were lost, and waits for the driver "
        "whenever that is not loaded. It needs root.");
    MonitorOptions& options = command.runs(monitor_main);
    command.device(options.device);
    command.integer("--count", "N", options.count, 1, INT32_MAX, "Stop after N events.");
    command.integer("--duration", "SECONDS", options.duration, 1, INT32_MAX,
                    "Stop after this long. With --count, exit 1 if fewer events came.");
    command.examples = {
        {"monitor", "Watch every card until interrupted."},
        {"-j monitor mlx4_0 --count 1 --duration 60", "Wait a minute for one event, as JSON."}};
    return command;
}

}  // namespace mcg
