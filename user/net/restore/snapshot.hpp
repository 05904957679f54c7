// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "net/network.hpp"
#include "net/restore/tunables.hpp"
#include "net/route_message.hpp"

// What the network loses with some PCI functions. It is kept in the kernel's own words, so that
// what is put back is what was there, with the details that the picture of links leaves out.
namespace mcg::net {

struct VlanRange {
    std::uint16_t first = 0;
    std::uint16_t last = 0;
    std::uint16_t flags = 0;  // BRIDGE_VLAN_INFO_UNTAGGED and _PVID

    bool operator==(const VlanRange&) const = default;
};

struct SavedLink {
    LinkId id;
    // Otherwise it stays, as a bridge does, and loses only what depended on those below it.
    bool is_lost = false;
    std::string device;  // the PCI address, if it is a port's own interface
    std::uint32_t port = 0;
    LinkId lower;  // with the index 0 if there is none
    LinkId master;
    Message description;
    std::vector<VlanRange> vlans;  // as a bridge's port
    std::vector<Message> addresses;
    std::vector<Message> neighbours;  // with its static entries of the fdb
    Tunables tunables;

    Attributes attributes() const { return description.attributes<ifinfomsg>(); }
    std::string name() const { return attributes().text(IFLA_IFNAME).value_or(""); }
    std::string kind() const;
    bool was_up() const;
};

struct SavedNamespace {
    NamespaceId id = 0;
    std::uint64_t cookie = 0;
    std::vector<Message> routes;
};

struct Snapshot {
    std::int64_t time = 0;  // boot_seconds() when it was taken
    std::vector<SavedNamespace> namespaces;
    std::vector<SavedLink> links;  // each after those that it stands on
    // What cannot be put back, such as "the tc rules of eth0".
    std::vector<std::string> losses;
};

// The links on the functions at these PCI addresses and all that stands on them, with nothing but
// their places filled in. A link of a kind that cannot be made again is among the losses.
Snapshot outline_snapshot(const Network& network, const std::vector<std::string>& devices);

// Throws unavailable.
Snapshot take_snapshot(const Network& network, const std::vector<std::string>& devices);

// Whether every link that was to be lost is still the one that was saved.
bool is_untouched(const Snapshot& snapshot, const Network& network);

std::vector<VlanRange> ranges_of(const BridgeVlans& vlans);

std::int64_t boot_seconds();

}  // namespace mcg::net
