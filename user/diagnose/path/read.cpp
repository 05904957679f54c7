// SPDX-License-Identifier: GPL-2.0-only
#include <fmt/format.h>

#include "base/strings.hpp"
#include "diagnose/path/facts.hpp"
#include "diagnose/read/live.hpp"
#include "mcg/sources.hpp"
#include "net/path.hpp"

namespace mcg {
namespace {

void read_cards(PathFacts& facts) {
    facts.host.live.emplace().now = std::time(nullptr);
    for (Card& card : read_mlx4_cards()) {
        const std::string address = card.device.pci_address;
        if (card.occupancy) {
            CardTable& table = facts.tables[address] = {read_group_list(card, true)};
            for (std::size_t i = 0; i < table.list.groups.size(); ++i) {
                table.by_key.emplace(respelled(table.list.groups[i].key), i);
            }
        }
        facts.host.cards[address].live = {.card = std::move(card)};
    }
    read_live_ports(facts.host, {.pause = [] {}}, {});
}

void read_steering(PathFacts& facts, const net::Link& link, const net::DevicePort& device) {
    Steering& steering = facts.steering[link.id] = {device.address, {device.number}};
    for (const auto& [address, table] : facts.tables) {
        if (const auto place = place_on(facts.live_card(address)->card, device)) {
            steering = {address, *place};
        }
    }
    facts.network.namespace_of(link).enter(
        [&] { steering.drop_rules = net::read_drop_rules(link); });
}

// Where the groups are joined, on the way there, and at every port, since they may come to another.
net::Watch plan_watch(const PathFacts& facts, const net::Prefix& groups) {
    const net::Network& network = facts.network;
    net::Watch watch{groups};
    std::set<net::LinkId> joined;
    for (const auto& [group, membership] : facts.listeners.memberships) {
        if (!groups.contains(group)) {
            continue;
        }
        joined.insert(membership.link);
        auto& protocols = watch.protocols[membership.link.netns];
        protocols.insert(IPPROTO_UDP);
        for (const std::size_t socket : membership.sockets) {
            protocols.insert(facts.listeners.sockets[socket].protocol);
        }
    }
    for (const net::LinkId& link : joined) {
        for (const net::Path& path : net::paths_to(network, network.links.at(link))) {
            for (const net::Hop& hop : path.hops) {
                watch.protocols[hop.link->id.netns];
            }
        }
    }
    for (const auto& [id, link] : network.links) {
        if (link.device) {
            watch.protocols[id.netns];
        }
    }
    return watch;
}

struct Counts {
    std::map<net::LinkId, net::LinkCounters> links;
    std::map<net::NamespaceId, net::IpCounters> namespaces;
    std::map<std::uint64_t, std::uint64_t> socket_drops;
    std::map<std::pair<std::string, std::uint32_t>, std::uint64_t> infiniband_ports;
};

// InfiniBand's older counters do not tell multicast apart.
std::optional<std::uint64_t> infiniband_arrivals(const Card& card, unsigned port) {
    const std::string counters =
        fmt::format("/sys/class/infiniband/{}/ports/{}/counters/", card.device.verbs_name, port);
    const auto multicast = Sysfs().number(counters + "multicast_rcv_packets");
    return multicast ? multicast : Sysfs().number(counters + "port_rcv_packets");
}

Counts read_counts(const PathFacts& facts, const net::Watch& watch) {
    Counts counts;
    for (const auto& each : watch.protocols) {
        const net::NamespaceId id = each.first;
        facts.network.namespaces.at(id).enter([&] {
            counts.links.merge(net::read_link_counters(id));
            counts.namespaces[id] = net::read_ip_counters(watch.groups.address.family());
            for (const net::Socket& socket : net::read_bound_sockets(id)) {
                counts.socket_drops[socket.inode] = socket.drops;
            }
        });
    }
    for (const auto& [address, table] : facts.tables) {
        const LiveCard& live = *facts.live_card(address);
        for (const LivePort& port : live.ports) {
            const bool has_counter = port.type == PortType::infiniband;
            if (const auto count =
                    has_counter ? infiniband_arrivals(live.card, port.number) : std::nullopt) {
                counts.infiniband_ports[{address, port.number}] = *count;
            }
        }
    }
    return counts;
}

// Calls note(key, earlier, later) for each key that both have.
void for_each_pair(const auto& earlier, const auto& later, auto note) {
    for (const auto& [key, value] : later) {
        if (const auto found = earlier.find(key); found != earlier.end()) {
            note(key, found->second, value);
        }
    }
}

// An interface that is restarted counts from zero again.
std::uint64_t rise_of(std::uint64_t earlier, std::uint64_t later) {
    return later > earlier ? later - earlier : 0;
}

void note_rises(PathFacts& facts, const Counts& before, const Counts& after) {
    for_each_pair(before.links, after.links, [&](const auto& id, const auto& a, const auto& b) {
        facts.rise[id] = {rise_of(a.packets, b.packets), rise_of(a.multicast, b.multicast),
                          rise_of(a.overruns, b.overruns)};
    });
    for_each_pair(before.namespaces, after.namespaces, [&](auto id, const auto& a, const auto& b) {
        facts.namespaces[id].rise = b - a;
    });
    for_each_pair(before.socket_drops, after.socket_drops,
                  [&](auto inode, auto a, auto b) { facts.socket_drops[inode] = rise_of(a, b); });
    for_each_pair(before.infiniband_ports, after.infiniband_ports,
                  [&](const auto& port, auto a, auto b) {
                      facts.tables[port.first].arrivals[port.second] = rise_of(a, b);
                  });
    for (const auto& [id, steering] : facts.steering) {
        if (facts.tables.contains(steering.card) && facts.rise.contains(id) && !steering.place.vf &&
            !facts.network.links.at(id).pkey()) {
            facts.tables[steering.card].arrivals[steering.place.port] = facts.rise[id].multicast;
        }
    }
}

// What may explain a loss, where packets were seen.
void follow_up_traffic(PathFacts& facts) {
    constexpr std::size_t kMostSources = 4096;
    std::set<net::NamespaceId> busy;
    for (const auto& each : facts.traffic.seen) {
        const net::Link* link = facts.network.find(each.first.first);
        if (link == nullptr || each.first.second != net::Place::arriving) {
            continue;
        }
        facts.network.namespace_of(*link).enter([&] {
            if (busy.insert(link->id.netns).second) {
                facts.namespaces[link->id.netns].chains = net::read_filter_chains();
            }
            for (const auto& [flow, count] : each.second) {
                const std::pair key(link->id, flow.source);
                if (flow.group.is_v4() && !facts.sources.contains(key) &&
                    facts.sources.size() < kMostSources) {
                    facts.sources[key] = net::check_source(*link, flow.source, flow.group);
                }
            }
        });
    }
}

}  // namespace

const LiveCard* PathFacts::live_card(const std::string& address) const {
    const auto found = host.cards.find(address);
    if (found == host.cards.end()) {
        return nullptr;
    }
    const std::optional<LiveCard>& live = found->second.live;
    return live ? &*live : nullptr;
}

PathFacts read_path_facts(net::Network network, const net::Prefix& groups,
                          const std::function<void()>& meanwhile) {
    PathFacts facts{.network = std::move(network)};
    facts.listeners = net::read_listeners(facts.network);
    read_cards(facts);
    for (const auto& [id, link] : facts.network.links) {
        if (link.device && link.device->is_mlx4()) {
            read_steering(facts, link, *link.device);
        }
    }
    const net::Watch watch = plan_watch(facts, groups);
    const Counts before = read_counts(facts, watch);
    facts.traffic = net::count_traffic(facts.network, watch, meanwhile);
    note_rises(facts, before, read_counts(facts, watch));
    follow_up_traffic(facts);
    return facts;
}

}  // namespace mcg
