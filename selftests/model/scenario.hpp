// SPDX-License-Identifier: GPL-2.0-only
// A small card, and everything that may be done to it.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

extern "C" {
#include "model/driver.h"
}

namespace model {

constexpr size_t kHost = 0;
constexpr size_t kFunctions = 3;
constexpr size_t kNone = SIZE_MAX;

using Gid = std::array<uint8_t, 16>;

enum class Cast : uint8_t { unicast, multicast, infiniband };

struct Group {
    std::string name;
    Cast cast;
    Gid gid;
    uint32_t head;

    uint64_t mac() const;
};

// The first four are mlx4_en's.
enum class Kind : uint8_t { address, broadcast, secondary, multicast, verbs, raw, firmware };

struct Join {
    Kind kind;
    size_t function;
    size_t group;
    driver_join call;

    bool of_interface() const { return kind <= Kind::multicast; }
    bool is_own() const { return kind <= Kind::broadcast; }
    // By a function's own address that has no other way to be heard.
    bool is_displaceable() const {
        return kind == Kind::secondary || (!of_interface() && function != kHost);
    }
};

// Each turns something on if it is off, and off if it is on. So any sequence is a valid one.
enum class Verb : uint8_t {
    join,
    link,
    address,
    all_multicast,
    promiscuous,
    assignment,
    caps,
    reset_vf,
    reset_card
};

struct Action {
    Verb verb;
    // A join, or else a function.
    size_t subject;
};

struct Interface {
    // Joins: its two addresses, and its broadcast.
    std::array<size_t, 2> addresses{kNone, kNone};
    size_t broadcast = kNone;
    // The group that the host may assign to it.
    size_t assignable = kNone;
};

struct Scenario {
    std::string name;
    // In DMFS the card holds as many matches as there are heads and overflow entries.
    driver_setup card;
    std::vector<Group> groups;
    std::vector<Join> joins;
    std::array<Interface, kFunctions> interfaces;
    std::vector<Action> actions;
    uint32_t cap_on_groups = 0;
    uint32_t cap_on_qps = 0;
};

constexpr uint32_t interface_qp(size_t function) {
    return static_cast<uint32_t>(16 * (function + 1));
}

// Small enough to search whole.
std::vector<Scenario> tiny_scenarios();
Scenario large_scenario(uint64_t seed);

}  // namespace model
