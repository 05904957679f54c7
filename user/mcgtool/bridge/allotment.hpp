// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <vector>

#include "net/bridge_ledger.hpp"

// Who gets the few addresses that a port has.
namespace mcg::bridge {

struct Wish {
    net::Registration registration;
    std::uint32_t guest = 0;  // the bridge's port behind which it is
    bool is_silent = false;
};

// On one port of a card.
struct Room {
    std::size_t capacity = 0;     // for the guests
    std::set<net::Mac> assigned;  // to VFs, or had by one on this host
    std::set<net::Mac> taken;     // by VFs, which could claim any
};

struct Supply {
    std::map<std::uint32_t, Room> rooms;                           // by the port's interface
    std::map<std::uint32_t, std::vector<std::uint32_t>> hardware;  // below each target
};

struct Allotment {
    std::set<net::Registration> granted;
    std::vector<std::pair<Wish, net::Unfit>> refused;
};

// The last quarter of a port's room is only for a guest's first so many addresses.
inline constexpr std::size_t kAssuredAddresses = 4;

// What is held stays. When there is no room, an address takes the place of a silent one of the same
// guest's. A guest's very first may also take the newest of the guest that has the most.
Allotment allot(const std::vector<Wish>& oldest_first, const std::set<net::Registration>& held,
                const Supply& supply);

}  // namespace mcg::bridge
