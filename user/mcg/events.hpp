// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "mcg/family.hpp"

namespace mcg {

struct TableEvent {
    enum class Kind {
        group_full,
        table_full,
        vf_limit,
        foreign_address,
        high_water,
        overrun,
        driver_unloaded,
        driver_loaded,
        card_down,
        card_up,
        card_reloaded,
        card_reset
    };

    Kind kind;
    std::string pci_address;  // empty for an overrun and for the driver
    std::optional<GroupKey> group;
    std::optional<std::uint32_t> qpn;
    bool of_table = false;  // used and capacity count overflow entries, not the group's slots
    std::optional<std::uint32_t> used;
    std::optional<std::uint32_t> capacity;
    std::optional<std::uint32_t> index;  // all that the stock driver says about a group
    std::optional<std::uint32_t> lost;   // in an overrun
    // If the refusal left the QP waiting, and then all that wait on the card.
    std::optional<GroupState> state;
    std::optional<WaitingJoins> waiting;
    std::optional<std::uint32_t> vf;
    std::optional<Cause> cause;
    bool inferred = false;  // in DMFS the firmware does not say what is full

    bool is_about_a_join() const { return kind <= Kind::high_water; }
};

std::optional<TableEvent> parse_event(const NetlinkMessage& message);

// The stock driver has no events, but logs a line for a full group or table.
std::optional<TableEvent> event_in_stock_log(std::string_view line);

// Every build of the driver logs that it resets a card after a fatal error.
std::optional<TableEvent> reset_in_log(std::string_view line);

// The module's events. It follows the family as the module is unloaded and loaded.
class EventListener {
public:
    // Throws unavailable without CAP_NET_ADMIN.
    EventListener();

    bool subscribed() const { return family_.has_value(); }
    int fd() const { return events_.fd(); }
    // Some of what has arrived, without waiting. Call it until it returns nothing.
    std::vector<TableEvent> take();

private:
    void follow_family(std::vector<TableEvent>& events);

    NetlinkSocket control_;
    NetlinkSocket events_;
    std::optional<int> family_;
    std::optional<std::chrono::steady_clock::time_point> overrun_since_;
    std::uint32_t drops_reported_ = 0;
};

}  // namespace mcg
