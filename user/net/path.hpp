// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>
#include <vector>

#include "net/network.hpp"

// The ways by which frames can reach an interface. They point into the Network.
namespace mcg::net {

// One interface on the way, which takes frames from the one before it.
struct Hop {
    const Link* link = nullptr;
    // A bridge takes them at one port and sends them to another, or hands them to the host itself.
    const Link* entry = nullptr;
    const Link* exit = nullptr;
    std::uint16_t vlan = 0;  // in which a bridge that filters must carry them
};

// It begins at hardware, or at an interface that has nothing below it.
struct Path {
    std::vector<Hop> hops;
    std::uint16_t vlan = 0;  // the tag that frames must have at the beginning

    const Link& first() const { return *hops.front().link; }
    const Link& last() const { return *hops.back().link; }
    bool passes(const Link& link) const;
};

// One for each port of each bond and bridge below it. Never empty.
std::vector<Path> paths_to(const Network& network, const Link& link);

// The hardware's interfaces at which those begin, each once.
std::vector<const Link*> hardware_below(const Network& network, const Link& link);

}  // namespace mcg::net
