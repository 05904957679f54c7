// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "diagnose/judge/case.hpp"
#include "diagnose/path/trace.hpp"
#include "net/path.hpp"

// The parts of trace().
namespace mcg {

// Why a socket does not take a flow that IP delivers to its namespace.
enum class Mismatch { none, protocol, interface, source, address, port };
Mismatch mismatch_of(const net::Socket& socket, const net::Flow& flow, std::uint32_t index);

// One listener, and one path to it.
struct Way {
    const PathFacts& facts;
    const PathQuestion& question;
    const net::Socket* socket;  // null if the listener is not known
    net::Path path;

    // The layers are numbered from the wire upwards, and the path's hops lie between these.
    static constexpr std::size_t kPort = 0;
    static constexpr std::size_t kTable = 1;
    static constexpr std::size_t kFirstHop = 2;
    std::size_t ip_layer() const { return kFirstHop + path.hops.size(); }
    std::size_t socket_layer() const { return ip_layer() + 1; }

    // The group's flows that have got through a hop or IP.
    net::Flows flows_after(std::size_t layer) const;
    bool is_watched(std::size_t layer) const;
    Mismatch mismatch(const net::Flow& flow) const;
    bool wants(const net::Flow& flow) const { return mismatch(flow) == Mismatch::none; }
    // Null unless the path begins at an mlx4 interface.
    const Steering* steering() const;
    std::string name_of(const net::Link& link) const { return facts.network.text_of(link); }
    std::string listener_name() const;
};

struct Loss {
    std::size_t layer;
    Trouble trouble;
    Particulars about;
};

// For building a Loss.
Particulars seen_at(const PathFacts& facts, const net::Link& link, std::string text);
void add_command(Particulars& about, const PathFacts& facts, const net::Link& link,
                 const std::vector<std::string>& words);
Finding finding_of(const PathFacts& facts, Trouble trouble, Particulars about);
std::uint64_t total(const net::Flows& flows);
// The one that has most packets. There must be one.
net::Flow busiest(const net::Flows& flows);
// "in VLAN 20" or "untagged"
std::string vlan_text(std::uint16_t vlan);

// card_layers.cpp: what the port and the table do with the group.
std::optional<Loss> loss_in_card(const Way& way);
std::string table_state(const Way& way);
std::optional<std::uint64_t> unclaimed_multicast(const PathFacts& facts, const net::Link& hardware);

// link_layers.cpp: what must stop any packet at a hop, and what has stopped these.
std::optional<Loss> interfaces_down(const Way& way, std::size_t last_hop);
std::optional<Loss> obstacle_at(const Way& way, std::size_t hop);
Loss loss_at(const Way& way, std::size_t hop, const net::Flows& offered);
std::optional<Loss> arrival_elsewhere(const Way& way);
// The packets get to that interface, and the join belongs on the highest that they reach from it.
Loss belongs_above(const Way& way, std::size_t layer, const net::Link& arrival);
// The join belongs on that interface, or on a VLAN of it.
Loss belongs_on(const Way& way, std::size_t layer, const net::Link& right, std::uint16_t vlan,
                const std::string& evidence);

// host_layers.cpp
Loss loss_in_ip(const Way& way, const net::Flows& offered);
Loss loss_at_socket(const Way& way, const net::Flows& offered);
std::optional<Loss> overrun_of(const Way& way);
// The firewall of that link's namespace, or else a loss with no known cause.
Loss loss_in_filters(const Way& way, std::size_t layer, const net::Link& link, bool is_bridged);

// absent.cpp: nobody has joined, or not where the question says.
ListenerTrace trace_absence(const PathFacts& facts, const PathQuestion& question);

// verbs.cpp
std::vector<ListenerTrace> trace_verbs_members(const PathFacts& facts,
                                               const PathQuestion& question);

// ladder.cpp. A flow that another socket takes is no loss of this one's.
struct Ladder {
    ListenerTrace trace;
    std::size_t reached = 0;  // the number of layers that packets have passed
};
Ladder climb(const Way& way, bool is_taken_by_another);

}  // namespace mcg
