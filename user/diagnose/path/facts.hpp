// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "diagnose/facts.hpp"
#include "mcg/host_groups.hpp"
#include "net/drop_rules.hpp"
#include "net/firewall.hpp"
#include "net/ip_layer.hpp"
#include "net/traffic.hpp"

// What is known of the way from the ports to some groups' listeners.
namespace mcg {

struct CardTable {
    GroupList list;
    std::multimap<GroupKey, std::size_t> by_key;  // into the list, respelled
    // Packets that each port counted meanwhile: multicast of any group, or on some cards all.
    std::map<std::uint32_t, std::uint64_t> arrivals;
};

// An mlx4 interface, and the card that steers for it: its own or, for a VF, its host's.
struct Steering {
    std::string card;
    TablePlace place;
    std::vector<net::DropRule> drop_rules;
};

struct NamespaceFacts {
    net::IpCounters rise;
    std::vector<net::FilterChain> chains;
};

struct PathFacts {
    HostFacts host;  // with the cards and their ports
    std::map<std::string, CardTable> tables;
    std::map<net::LinkId, Steering> steering;
    net::Network network;
    net::Listeners listeners;
    std::map<net::NamespaceId, NamespaceFacts> namespaces;  // those on the way

    // While the groups were watched
    net::Traffic traffic;
    std::map<net::LinkId, net::LinkCounters> rise;
    std::map<std::uint64_t, std::uint64_t> socket_drops;  // by inode
    std::map<std::pair<net::LinkId, net::Ip>, net::SourceCheck> sources;

    const LiveCard* live_card(const std::string& address) const;
};

// Reads the state of each layer, and counts while the function runs in a thread of its own.
PathFacts read_path_facts(net::Network network, const net::Prefix& groups,
                          const std::function<void()>& meanwhile);

}  // namespace mcg
