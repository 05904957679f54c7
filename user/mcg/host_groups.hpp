// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>
#include <optional>

#include "mcg/group_list.hpp"
#include "net/listeners.hpp"

// How the groups that the host's interfaces have joined appear in a card's table.
namespace mcg {

// An interface, as the driver that runs the card sees it.
struct TablePlace {
    std::uint32_t port = 1;
    std::optional<std::uint32_t> vf;

    bool has_member_in(const GroupEntry& group) const;
};

// Absent unless the interface is of this card, or of one of its VFs.
std::optional<TablePlace> place_on(const Card& card, const net::DevicePort& device,
                                   const Sysfs& sysfs = {});

// The MAC or the MGID that the hardware's interface joins for an IP group.
GroupKey key_for(const net::Link& hardware, std::uint32_t port, const net::Ip& group);

// In the one spelling that key_for() has.
GroupKey respelled(GroupKey key);

// Names the sockets behind each group, and adds the groups that have no entry: those that come in
// through promiscuous mode, and those for which IPoIB still waits.
void add_host_groups(GroupList& list, const Card& card, const net::Network& network,
                     const net::Listeners& listeners, const Sysfs& sysfs = {});

}  // namespace mcg
