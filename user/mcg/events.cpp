// SPDX-License-Identifier: GPL-2.0-only
#include "mcg/events.hpp"

#include <linux/genetlink.h>

#include <cerrno>
#include <utility>

#include "base/error.hpp"
#include "base/regex.hpp"
#include "base/strings.hpp"
#include "mcg/driver_log.hpp"
#include "mlx4_mcg_netlink.h"

namespace mcg {
namespace {

void subscribe_or_throw(NetlinkSocket& socket, const std::optional<GenericFamily>& family) {
    const int error = family && family->group ? socket.subscribe(*family->group) : ENOENT;
    if (error != 0) {
        throw call_failed(ErrorKind::unavailable, "subscribing to netlink events", error,
                          "Events need CAP_NET_ADMIN: run this as root.");
    }
}

}  // namespace

std::optional<TableEvent> parse_event(const NetlinkMessage& message) {
    TableEvent event{};
    switch (message.command()) {
    case MLX4_MCG_CMD_GROUP_FULL:
        event.kind = TableEvent::Kind::group_full;
        break;
    case MLX4_MCG_CMD_TABLE_FULL:
        event.kind = TableEvent::Kind::table_full;
        break;
    case MLX4_MCG_CMD_VF_LIMIT:
        event.kind = TableEvent::Kind::vf_limit;
        break;
    case MLX4_MCG_CMD_FOREIGN_ADDRESS:
        event.kind = TableEvent::Kind::foreign_address;
        break;
    case MLX4_MCG_CMD_HIGH_WATER:
        event.kind = TableEvent::Kind::high_water;
        break;
    default:
        return std::nullopt;
    }
    const Attributes attributes = message.generic_attributes();
    event.pci_address = attributes.text(MLX4_MCG_A_DEVICE).value_or("");
    event.group = parse_group_key(attributes);
    event.qpn = attributes.u32(MLX4_MCG_A_QPN);
    event.of_table = attributes.u32(MLX4_MCG_A_SCOPE) == std::uint32_t{MLX4_MCG_SCOPE_TABLE};
    event.state = parse_state(attributes);
    event.waiting = parse_waiting(attributes);
    event.vf = vf_of_function(attributes.u32(MLX4_MCG_A_FUNCTION));
    event.cause = parse_cause(attributes);
    event.inferred = attributes.flag(MLX4_MCG_A_INFERRED);
    event.used = attributes.u32(MLX4_MCG_A_USED);
    event.capacity = attributes.u32(MLX4_MCG_A_CAPACITY);
    return event;
}

std::optional<TableEvent> event_in_stock_log(std::string_view line) {
    static const Regex spoken(R"(^\S+ mlx4_core (\S+): ((?:MGM at index (\w+))?.*))");
    const auto found = spoken.find(line);
    const auto refusal = found ? refusal_in(found->at(2)) : std::nullopt;
    // Our module's lines name the group, and have events of their own.
    if (!found || !refusal || refusal->names_group) {
        return std::nullopt;
    }
    const bool of_table = !refusal->is_of_group();
    return TableEvent{
        .kind = of_table ? TableEvent::Kind::table_full : TableEvent::Kind::group_full,
        .pci_address = std::string(found->at(1)),
        .of_table = of_table,
        .index = parse_unsigned(found->at(3), 16)};
}

std::optional<TableEvent> reset_in_log(std::string_view line) {
    static const Regex reset(R"(^\S+ mlx4_core (\S+): device is going to be reset)");
    const auto found = reset.find(line);
    if (!found) {
        return std::nullopt;
    }
    return TableEvent{TableEvent::Kind::card_reset, std::string(found->at(1))};
}

EventListener::EventListener() : control_(NETLINK_GENERIC), events_(NETLINK_GENERIC) {
    // First the news of families, so that a load between the two steps is not missed.
    subscribe_or_throw(events_, find_family(control_, "nlctrl", "notify"));
    std::vector<TableEvent> unreported;
    follow_family(unreported);
}

// Each load gives the family a new id, and each unload ends the subscription.
void EventListener::follow_family(std::vector<TableEvent>& events) {
    const auto family = find_family(control_, MLX4_MCG_GENL_NAME, MLX4_MCG_GENL_EVENTS);
    if (family_ && (!family || family->id != *family_)) {
        family_.reset();
        events.push_back({TableEvent::Kind::driver_unloaded});
    }
    if (family) {
        subscribe_or_throw(events_, family);
        if (!std::exchange(family_, family->id)) {
            events.push_back({TableEvent::Kind::driver_loaded});
        }
    }
}

std::vector<TableEvent> EventListener::take() {
    std::vector<TableEvent> events;
    const auto handle = [&](const NetlinkMessage& message) {
        if (message.type != GENL_ID_CTRL) {
            if (auto event = parse_event(message)) {
                events.push_back(std::move(*event));
            }
        } else if (message.generic_attributes().text(CTRL_ATTR_FAMILY_NAME) == MLX4_MCG_GENL_NAME) {
            follow_family(events);
        }
    };
    int error = 0;
    while (events.empty() && error != EAGAIN) {
        NetlinkEnding unused;
        error = events_.receive(handle, unused);
        const auto now = std::chrono::steady_clock::now();
        if (error == ENOBUFS) {
            overrun_since_ = overrun_since_.value_or(now);
        } else if (error != 0 && error != EAGAIN) {
            throw call_failed(ErrorKind::unavailable, "reading netlink events", error,
                              "Start the monitor again.");
        }
        // The kernel reports an overrun ahead of the events that it kept, and goes on dropping
        // until those are read. Only then are the place and the size of the gap known.
        if (overrun_since_ &&
            (error == EAGAIN || now - *overrun_since_ > std::chrono::seconds(5))) {
            overrun_since_.reset();
            const std::uint32_t drops = events_.drops();
            events.push_back({.kind = TableEvent::Kind::overrun,
                              .lost = drops - std::exchange(drops_reported_, drops)});
            follow_family(events);
        }
    }
    return events;
}

}  // namespace mcg
