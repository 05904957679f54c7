// SPDX-License-Identifier: GPL-2.0-only
// All that is known outside the driver: the card, what its users have asked for, and stock's model.
#pragma once

#include "model/firmware.hpp"
#include "model/stock.hpp"

namespace model {

struct Membership {
    // Its caller takes it to be in force, and will leave it.
    bool active = false;
    uint64_t handle = 0;
    // What the driver says of it.
    driver_wait wait{};
};

struct Function {
    bool up = false;
    bool all_multicast = false;
    bool promiscuous = false;
    bool assigned = false;
    // It still uses the address that was assigned to it before.
    bool was_assigned = false;
    uint8_t address = 0;
};

struct State {
    explicit State(const Scenario& played)
        : scenario(&played),
          firmware(played),
          stock(played),
          memberships(played.joins.size()),
          hosts_address(played.joins[played.interfaces[kHost].addresses[0]].group) {
        firmware.read(contents);
    }

    bool hears(size_t join) const {
        const Join& asked = scenario->joins[join];
        return firmware.recipients(contents, scenario->groups[asked.group].cast, asked.group)
            .has(asked.call.qpn);
    }

    const Scenario* scenario;
    Firmware firmware;
    Contents contents;
    Stock stock;
    std::vector<Membership> memberships;
    std::array<Function, kFunctions> functions;
    size_t hosts_address;
    bool capped = false;
};

}  // namespace model
