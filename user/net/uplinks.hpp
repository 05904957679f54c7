// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>
#include <vector>

#include "net/fdb.hpp"
#include "net/network.hpp"

namespace mcg::net {

// A way from mlx4 ports into a bridge. It points into the Network.
struct Uplink {
    const Link* bridge = nullptr;
    const Link* entry = nullptr;  // that bridge's port on the wire's side
    // Where an address is to be registered: the entry, unless that stands on another bridge.
    const Link* target = nullptr;
    std::vector<const Link*> hardware;

    // Whether frames for that address come this way, and do so only if it is registered.
    bool needs(const FdbEntry& behind) const;
};

// In this process's namespace.
std::vector<Uplink> find_uplinks(const Network& network);

// The entries, and as fixed ones at its own port the addresses at which a bridge serves the host.
std::vector<FdbEntry> with_own_addresses(std::vector<FdbEntry> entries, const Network& network);

}  // namespace mcg::net
