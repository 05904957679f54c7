// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string_view>

#include "net/network.hpp"

// Counts a group's packets where they pass, and changes nothing on their way. The kernel cuts each
// copy off after its ports, so no payload gets here.
namespace mcg::net {

struct Flow {
    Ip group;
    Ip source;
    std::uint8_t protocol = IPPROTO_UDP;
    std::uint16_t port = 0;  // of UDP
    std::uint16_t vlan = 0;

    auto operator<=>(const Flow&) const = default;  // NOLINT(modernize-use-nullptr)
};

enum class Place {
    arriving,   // the interface has received it
    leaving,    // or is sending it
    delivered,  // IP has taken it from the interface, and it has passed the firewall
};

// A flow that was seen only just before or after the count has 0. That it was there keeps a packet
// that was under way at either moment from looking lost.
using Flows = std::map<Flow, std::uint64_t>;

struct Traffic {
    std::map<std::pair<LinkId, Place>, Flows> seen;
    std::set<NamespaceId> watched;
    bool is_estimated = false;  // there were more packets than were looked at

    Flows at(const Link& link, Place place, const Ip& group) const;
};

struct Watch {
    Prefix groups;
    // The namespaces, each with the protocols whose delivery is counted there.
    std::map<NamespaceId, std::set<std::uint8_t>> protocols;
};

// Counts while the function runs, in a thread of its own. A namespace in which this process lacks
// CAP_NET_RAW is left out.
Traffic count_traffic(const Network& network, const Watch& watch,
                      const std::function<void()>& meanwhile);

// From the start of an IP header.
std::optional<Flow> parse_flow(std::string_view packet);

}  // namespace mcg::net
