// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <bitset>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "net/address.hpp"
#include "net/namespace.hpp"

namespace mcg::net {

struct LinkId {
    NamespaceId netns = 0;
    std::uint32_t index = 0;

    auto operator<=>(const LinkId&) const = default;  // NOLINT(modernize-use-nullptr)
};

// The hardware behind an interface.
struct DevicePort {
    std::string address;  // on its bus
    std::string driver;
    std::uint32_t number = 1;

    bool is_mlx4() const { return driver == "mlx4_core"; }
    bool operator==(const DevicePort&) const = default;
};

// A bridge's port has these, and so has the bridge itself for what it hands to the host.
struct BridgeVlans {
    std::bitset<4096> members;
    std::bitset<4096> untagged;
    std::uint16_t pvid = 0;  // in which untagged frames enter; with 0 they are dropped
};

struct Bridge {
    bool filters_vlans = false;
    bool snoops = false;
    bool has_querier_v4 = false;  // its own, or one that it hears
    bool has_querier_v6 = false;
};

struct BridgePort {
    bool is_forwarding = true;
    bool floods_multicast = true;
};

// A group that a snooping bridge sends to a port, or to the host.
struct SnoopedGroup {
    Ip group;
    std::uint16_t vlan = 0;

    bool operator==(const SnoopedGroup&) const = default;
};

struct LinkCounters {
    std::uint64_t packets = 0;
    std::uint64_t multicast = 0;  // on an mlx4 port, before the card has filtered them
    std::uint64_t overruns = 0;
};

// A network interface.
struct Link {
    LinkId id;
    std::string name;
    std::string kind;  // as "ip link add type" takes it; empty for hardware, but for "ipoib"
    std::uint32_t flags = 0;
    std::uint32_t mtu = 0;
    bool is_promiscuous = false;  // whoever asked for that
    std::string address;          // the bytes
    std::string broadcast;
    std::vector<Prefix> addresses;

    std::optional<LinkId> lower;  // of a VLAN, macvlan, ipvlan or IPoIB child; a veth's peer
    std::optional<LinkId> master;
    std::vector<LinkId> ports;  // those whose master it is
    std::optional<DevicePort> device;

    std::uint16_t vlan_id = 0;
    bool routes_only = false;  // an ipvlan in a layer 3 mode
    bool is_backup = false;    // in a bond
    std::optional<Bridge> bridge;
    std::optional<BridgePort> bridge_port;
    std::optional<BridgeVlans> vlans;
    std::vector<SnoopedGroup> snooped;

    bool is_up() const;
    bool has_carrier() const;
    bool is_loopback() const;
    bool takes_all_multicast() const;
    // Of an IPoIB interface.
    std::optional<std::uint16_t> pkey() const;
};

}  // namespace mcg::net
