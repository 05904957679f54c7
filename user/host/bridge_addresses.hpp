// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace mcg {

// A unicast address, as "bridge fdb" lists it.
struct ForwardingEntry {
    std::array<std::uint8_t, 6> mac;
    std::uint32_t interface;  // its index
    std::uint32_t bridge;     // the index of the one that has learned it, or 0 if it is registered
};

// What each bridge has learned or was given, and what each interface has registered besides its
// own address. It has none of a bridge's own addresses.
std::vector<ForwardingEntry> read_forwarding_entries();

}  // namespace mcg
