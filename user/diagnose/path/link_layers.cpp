// SPDX-License-Identifier: GPL-2.0-only
// The interfaces between the card and IP: bonds, bridges, VLANs, macvlans, ipvlans and veths.
#include <fmt/format.h>

#include <algorithm>

#include "base/strings.hpp"
#include "diagnose/path/way.hpp"

namespace mcg {
namespace {

bool is_in_vlan(const net::Link& port, std::uint16_t vlan) {
    return port.vlans && port.vlans->members[vlan];
}

std::vector<std::string> vlan_command(const char* verb, const net::Link& port, std::size_t vlan) {
    return {"bridge", "vlan", verb, "dev", port.name, "vid", std::to_string(vlan)};
}

// The stock driver does not tell how many VLANs a port has, but the bridge does.
bool has_no_room_for_vlans(const Way& way, const net::Link& entry) {
    constexpr std::size_t kMostVlans = 126;
    const Steering* steering = way.steering();
    const LiveCard* live = steering != nullptr ? way.facts.live_card(steering->card) : nullptr;
    if (live == nullptr || (&entry != &way.path.first() && way.path.first().master != entry.id)) {
        return false;
    }
    for (const EthernetPort& port : live->card.ethernet_ports) {
        if (port.number == steering->place.port) {
            return port.vlans >= port.vlans_max;
        }
    }
    return entry.vlans && entry.vlans->members.count() >= kMostVlans;
}

// The highest VLAN of the port that leads nowhere.
std::optional<std::size_t> unused_vlan(const Way& way, const net::Hop& hop) {
    const net::BridgeVlans own = hop.entry->vlans.value_or(net::BridgeVlans{});
    auto unused = own.members & ~hop.link->vlans.value_or(net::BridgeVlans{}).members;
    for (const net::LinkId& id : hop.link->ports) {
        if (const net::Link& port = way.facts.network.links.at(id);
            &port != hop.entry && port.vlans) {
            unused &= ~port.vlans->members;
        }
    }
    for (std::size_t vlan = unused.size() - 1; vlan != 0; --vlan) {
        if (unused[vlan] && vlan != own.pvid) {
            return vlan;
        }
    }
    return std::nullopt;
}

// The listener's VLAN must be on both of the bridge's ports.
std::optional<Loss> missing_vlan(const Way& way, std::size_t layer, const net::Hop& hop) {
    const net::Link& exit = hop.exit != nullptr ? *hop.exit : *hop.link;
    const net::Link* lacking = !is_in_vlan(*hop.entry, hop.vlan) ? hop.entry
                               : !is_in_vlan(exit, hop.vlan)     ? &exit
                                                                 : nullptr;
    if (hop.vlan == 0 || lacking == nullptr) {
        return std::nullopt;
    }
    Particulars about = seen_at(
        way.facts, *lacking,
        fmt::format("not in VLAN {} of {}, which the listener is in", hop.vlan, hop.link->name));
    const bool is_full = lacking == hop.entry && has_no_room_for_vlans(way, *lacking);
    if (const auto unused = is_full ? unused_vlan(way, hop) : std::nullopt) {
        about.advice = fmt::format("No other port of {} is in VLAN {}.", hop.link->name, *unused);
        add_command(about, way.facts, *lacking, vlan_command("del", *lacking, *unused));
    }
    std::vector<std::string> add = vlan_command("add", *lacking, hop.vlan);
    if (lacking == hop.link) {
        add.emplace_back("self");
    }
    add_command(about, way.facts, *lacking, add);
    return Loss{layer, is_full ? Trouble::vlan_table_full : Trouble::vlan_not_bridged,
                std::move(about)};
}

std::optional<Loss> obstacle_in_bridge(const Way& way, std::size_t layer, const net::Hop& hop) {
    for (const net::Link* port : {hop.entry, hop.exit}) {
        if (port != nullptr && port->has_carrier() && port->bridge_port &&
            !port->bridge_port->is_forwarding) {
            return Loss{layer, Trouble::port_blocked,
                        seen_at(way.facts, *port, "not forwarding in " + hop.link->name)};
        }
    }
    return hop.entry != nullptr ? missing_vlan(way, layer, hop) : std::nullopt;
}

// The bridge has taken the frames into another VLAN than the listener's.
std::optional<Loss> other_vlan(const Way& way, std::size_t layer, const net::Hop& hop,
                               const net::Flows& offered) {
    const auto inside = [&hop](const net::Flow& flow) {
        return flow.vlan != 0 ? flow.vlan : hop.entry->vlans.value_or(net::BridgeVlans{}).pvid;
    };
    if (std::ranges::any_of(offered, [&](auto& each) { return inside(each.first) == hop.vlan; })) {
        return std::nullopt;
    }
    const std::uint16_t vlan = inside(busiest(offered));
    const net::Link& exit = hop.exit != nullptr ? *hop.exit : *hop.link;
    const std::string evidence =
        fmt::format("the packets are in VLAN {}, and the listener in VLAN {}", vlan, hop.vlan);
    Particulars about = seen_at(way.facts, *hop.link, evidence);
    if (vlan != 0 && !is_in_vlan(*hop.entry, vlan)) {
        add_command(about, way.facts, *hop.entry, vlan_command("add", *hop.entry, vlan));
    }
    if (vlan != 0 && exit.vlans && exit.vlans->pvid == hop.vlan) {
        std::vector<std::string> move = vlan_command("add", exit, vlan);
        move.insert(move.end(), {"pvid", "untagged"});
        if (hop.exit == nullptr) {
            move.emplace_back("self");
        }
        add_command(about, way.facts, exit, move);
    }
    return Loss{layer, Trouble::other_vlan, std::move(about)};
}

// With a querier, a snooping bridge sends a group only to the ports that have reported it. Without
// one it floods, and so does any bridge with a group of the link's scope in IPv4.
std::optional<Loss> snooping(const Way& way, std::size_t layer, const net::Hop& hop) {
    const net::Ip& group = way.question.group;
    const net::Bridge bridge = hop.link->bridge.value_or(net::Bridge{});
    const net::Link& exit = hop.exit != nullptr ? *hop.exit : *hop.link;
    const bool has_querier = group.is_v4() ? bridge.has_querier_v4 : bridge.has_querier_v6;
    const bool is_snooped =
        bridge.snoops && has_querier && !(group.is_v4() && group.has_link_scope());
    if (is_snooped && !includes(exit.snooped, net::SnoopedGroup{group, hop.vlan})) {
        Particulars about = seen_at(way.facts, *hop.link,
                                    fmt::format("it has no report of {} from {}", group.text(),
                                                hop.exit != nullptr ? exit.name : "the host"));
        std::vector<std::string> words{"bridge", "mdb",     "add", "dev",        hop.link->name,
                                       "port",   exit.name, "grp", group.text(), "permanent"};
        if (hop.exit == nullptr) {
            words = {"ip", "link", "set", "dev", exit.name, "type", "bridge", "mcast_router", "2"};
        } else if (hop.vlan != 0) {
            words.insert(words.end(), {"vid", std::to_string(hop.vlan)});
        }
        add_command(about, way.facts, exit, words);
        return Loss{layer, Trouble::not_reported, std::move(about)};
    }
    if (!is_snooped && hop.exit != nullptr && exit.bridge_port &&
        !exit.bridge_port->floods_multicast) {
        Particulars about = seen_at(way.facts, exit,
                                    fmt::format("mcast_flood is off, and {} {}", hop.link->name,
                                                !bridge.snoops ? "does not snoop"
                                                : has_querier  ? "does not snoop this group"
                                                               : "has no querier"));
        add_command(about, way.facts, exit,
                    {"bridge", "link", "set", "dev", exit.name, "mcast_flood", "on"});
        return Loss{layer, Trouble::not_flooded, std::move(about)};
    }
    return std::nullopt;
}

// The highest interface in the listener's namespace that these packets get to.
const net::Link& highest_above(const Way& way, const net::Link& hardware) {
    const net::Network& network = way.facts.network;
    const net::Link* highest = &hardware;
    std::size_t height = 0;
    for (const auto& [where, flows] : way.facts.traffic.seen) {
        const net::Link* link = network.find(where.first);
        if (link == nullptr || link->id.netns != way.path.last().id.netns || link->master ||
            way.facts.traffic.at(*link, net::Place::arriving, way.question.group).empty()) {
            continue;
        }
        for (const net::Path& path : net::paths_to(network, *link)) {
            if (path.passes(hardware) && path.hops.size() > height) {
                highest = link;
                height = path.hops.size();
            }
        }
    }
    return *highest;
}

}  // namespace

Loss belongs_above(const Way& way, std::size_t layer, const net::Link& arrival) {
    const net::Link& right = highest_above(way, arrival);
    const std::uint16_t vlan =
        busiest(way.facts.traffic.at(right, net::Place::arriving, way.question.group)).vlan;
    return belongs_on(way, layer, right, vlan,
                      fmt::format("the packets arrive on {}{}", way.name_of(right),
                                  vlan != 0 ? " " + vlan_text(vlan) : ""));
}

// A socket also gets a group that the host has joined on another interface, unless it has said no.
Loss belongs_on(const Way& way, std::size_t layer, const net::Link& right, std::uint16_t vlan,
                const std::string& evidence) {
    const net::Link& joined = way.path.last();
    const net::Ip& group = way.question.group;
    Particulars about = seen_at(way.facts, joined, "joined here, but " + evidence);
    const std::string name = vlan != 0 ? fmt::format("vlan{}", vlan) : right.name;
    about.blanks.emplace_back("RIGHT", vlan != 0
                                           ? fmt::format("VLAN {} of {}", vlan, way.name_of(right))
                                           : way.name_of(right));
    const bool would_hear =
        way.socket == nullptr ||
        mismatch_of(*way.socket, {group, {}, way.socket->protocol}, 0) != Mismatch::interface;
    if (right.id.netns == joined.id.netns && would_hear) {
        about.advice = "Until then the host can join there, and the socket gets the packets too.";
        if (vlan != 0) {
            add_command(about, way.facts, right,
                        {"ip", "link", "add", "link", right.name, "name", name, "up", "type",
                         "vlan", "id", std::to_string(vlan)});
        }
        add_command(about, way.facts, right,
                    {"ip", "address", "add", group.text(), "dev", name, "autojoin"});
    }
    return {layer, Trouble::joined_elsewhere, std::move(about)};
}

// A VLAN goes down with its parent, and cannot come up without it. So the lowest is the cause, even
// if packets still get through that one, as they do through a bond.
std::optional<Loss> interfaces_down(const Way& way, std::size_t last_hop) {
    std::vector<std::pair<std::size_t, const net::Link*>> down;
    const auto note = [&down](std::size_t layer, const net::Link* link) {
        if (link != nullptr && !link->is_up()) {
            down.emplace_back(layer, link);
        }
    };
    const net::Link& first = way.path.first();
    note(Way::kPort, first.device ? way.facts.network.find(first.lower) : nullptr);
    for (std::size_t at = 0; at < way.path.hops.size(); ++at) {
        const net::Hop& hop = way.path.hops[at];
        note(hop.link->device ? Way::kPort : Way::kFirstHop + at, hop.link);
        note(Way::kFirstHop + at, hop.exit);
    }
    if (down.empty() || down.front().first > Way::kFirstHop + last_hop) {
        return std::nullopt;
    }
    Particulars about = seen_at(way.facts, *down.front().second, "down");
    for (const auto& [layer, link] : down) {
        add_command(about, way.facts, *link, {"ip", "link", "set", "dev", link->name, "up"});
    }
    return Loss{down.front().first, Trouble::interface_down, std::move(about)};
}

std::optional<Loss> obstacle_at(const Way& way, std::size_t hop_number) {
    const net::Hop& hop = way.path.hops[hop_number];
    const net::Link& link = *hop.link;
    const std::size_t layer = Way::kFirstHop + hop_number;
    if (link.routes_only) {
        Particulars about = seen_at(way.facts, link, "an ipvlan in a layer 3 mode");
        add_command(about, way.facts, link,
                    {"ip", "link", "set", "dev", link.name, "type", "ipvlan", "mode", "l2"});
        return Loss{layer, Trouble::routes_only, std::move(about)};
    }
    return link.bridge ? obstacle_in_bridge(way, layer, hop) : std::nullopt;
}

Loss loss_at(const Way& way, std::size_t hop_number, const net::Flows& offered) {
    const net::Hop& hop = way.path.hops[hop_number];
    const net::Link& link = *hop.link;
    const net::Link& below = *way.path.hops[hop_number - 1].link;
    const std::size_t layer = Way::kFirstHop + hop_number;
    // A bridge sends nothing to a veth whose other end is down.
    const std::size_t last_hop = hop_number + (hop.exit != nullptr ? 1 : 0);
    for (const auto& loss : {interfaces_down(way, last_hop), obstacle_at(way, hop_number)}) {
        if (loss) {
            return *loss;
        }
    }
    if (link.bridge) {
        auto loss =
            link.bridge->filters_vlans ? other_vlan(way, layer, hop, offered) : std::nullopt;
        loss = loss ? loss : snooping(way, layer, hop);
        return loss ? *loss : loss_in_filters(way, layer, link, true);
    }
    const auto is_in = [&offered](std::uint16_t vlan) {
        return std::ranges::any_of(offered, [vlan](auto& each) { return each.first.vlan == vlan; });
    };
    const bool is_stacked = link.ports.empty() && link.kind != "veth";
    if (is_stacked && !is_in(link.vlan_id)) {
        return belongs_above(way, layer, below);
    }
    if (below.is_backup) {
        Particulars about =
            seen_at(way.facts, below, "the packets arrive here, at a backup of " + link.name);
        add_command(
            about, way.facts, link,
            {"ip", "link", "set", "dev", link.name, "type", "bond", "active_slave", below.name});
        return {layer, Trouble::on_backup, std::move(about)};
    }
    return loss_in_filters(way, layer, below, true);
}

std::optional<Loss> arrival_elsewhere(const Way& way) {
    const PathFacts& facts = way.facts;
    const net::Link& own = way.path.first();
    for (const auto& [id, link] : facts.network.links) {
        if (link.device && &link != &own &&
            total(facts.traffic.at(link, net::Place::arriving, way.question.group)) != 0) {
            return belongs_above(way, Way::kFirstHop, link);
        }
    }
    if (own.kind == "dummy" || own.kind == "veth" || own.bridge || own.is_loopback()) {
        return Loss{Way::kFirstHop, Trouble::dead_end,
                    seen_at(facts, way.path.last(), "no port lies below it")};
    }
    return std::nullopt;
}

}  // namespace mcg
