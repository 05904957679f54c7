// SPDX-License-Identifier: GPL-2.0-only
// Follows one path from the port to one listener, and finds the first layer that loses its packets.
#include <fmt/format.h>

#include <algorithm>

#include "base/strings.hpp"
#include "diagnose/path/way.hpp"

namespace mcg {
namespace {

// The flows that got furthest, and through which layer.
struct Front {
    std::size_t layer;
    net::Flows flows;
};

std::optional<Front> front_of(const Way& way, auto is_meant) {
    std::optional<Front> front;
    std::uint64_t counted = 0;
    for (std::size_t layer = Way::kFirstHop; layer <= way.ip_layer(); ++layer) {
        net::Flows flows = way.flows_after(layer);
        std::erase_if(flows, [&](const auto& each) { return !is_meant(each.first); });
        counted += total(flows);
        if (!flows.empty()) {
            front = {layer, std::move(flows)};
        }
    }
    return counted != 0 ? front : std::nullopt;
}

Loss loss_after(const Way& way, const Front& front) {
    const std::size_t next = front.layer + 1;
    return next == way.socket_layer() ? loss_at_socket(way, front.flows)
           : next == way.ip_layer()   ? loss_in_ip(way, front.flows)
                                      : loss_at(way, next - Way::kFirstHop, front.flows);
}

std::optional<Loss> first_obstacle(const Way& way) {
    auto loss = interfaces_down(way, way.path.hops.size());
    loss = loss ? loss : loss_in_card(way);
    for (std::size_t hop = 0; !loss && hop < way.path.hops.size(); ++hop) {
        loss = obstacle_at(way, hop);
    }
    return loss;
}

net::LinkCounters rise_at(const Way& way, const net::Link& link) {
    const auto found = way.facts.rise.find(link.id);
    return found != way.facts.rise.end() ? found->second : net::LinkCounters{};
}

std::optional<Loss> ring_overrun(const Way& way) {
    const net::Link& hardware = way.path.first();
    const std::uint64_t overruns = rise_at(way, hardware).overruns;
    if (overruns == 0) {
        return std::nullopt;
    }
    Particulars about =
        seen_at(way.facts, hardware, count_text(overruns, "packet") + " found no room");
    add_command(about, way.facts, hardware, {"ethtool", "-G", hardware.name, "rx", "8192"});
    return Loss{Way::kFirstHop, Trouble::rx_drops, std::move(about)};
}

struct Ending {
    std::optional<Loss> loss;
    bool arrives = false;
    std::size_t reached = 0;
    bool may_arrive = false;

    Fate fate() const {
        return loss         ? Fate::lost
               : arrives    ? Fate::received
               : may_arrive ? Fate::unknown
                            : Fate::no_traffic;
    }
};

// Without a tap there are only counters of all groups, which can show no more than silence.
Ending judge_unwatched(const Way& way) {
    const auto found = way.facts.namespaces.find(way.path.last().id.netns);
    const net::IpCounters rise =
        found != way.facts.namespaces.end() ? found->second.rise : net::IpCounters{};
    const auto loss = first_obstacle(way);
    return {.loss = loss ? loss : overrun_of(way),
            .may_arrive = rise.multicast != 0 || rise_at(way, way.path.first()).packets != 0};
}

Ending judge_watched(const Way& way, bool is_taken_by_another) {
    if (const auto front = front_of(way, [&way](auto& flow) { return way.wants(flow); })) {
        const bool arrives = front->layer == way.ip_layer();
        return {arrives ? overrun_of(way) : loss_after(way, *front), arrives, front->layer + 1};
    }
    if (auto loss = first_obstacle(way)) {
        return {loss};
    }
    const auto is_of_its_protocol = [&way](auto& flow) {
        return way.mismatch(flow) != Mismatch::protocol;
    };
    if (const auto front = front_of(way, is_of_its_protocol)) {
        const bool is_idle = is_taken_by_another && front->layer == way.ip_layer() &&
                             way.mismatch(busiest(front->flows)) > Mismatch::source;
        return {is_idle ? std::nullopt : std::optional(loss_after(way, *front)), false,
                front->layer + 1};
    }
    auto loss = arrival_elsewhere(way);
    return {loss ? loss : ring_overrun(way)};
}

std::string link_state(const net::Link& link) {
    return !link.is_up() ? "down" : !link.has_carrier() ? "no carrier" : "up";
}

Step hop_step(const Way& way, const net::Hop& hop) {
    const net::Link& link = *hop.link;
    Step step{link.device          ? "function"
              : link.is_loopback() ? "loopback"
                                   : link.kind,
              way.name_of(link), std::nullopt, link_state(link)};
    if (const Steering* steering = way.steering(); link.device && steering && steering->place.vf) {
        step.state += fmt::format(", VF {}", steering->place.vf.value_or(0));
    }
    if (hop.exit != nullptr) {
        step.place += " to " + hop.exit->name;
    }
    if (const std::uint16_t vlan = std::max(link.vlan_id, hop.vlan); vlan != 0) {
        step.state += fmt::format(", VLAN {}", vlan);
    }
    return step;
}

Step port_step(const Way& way) {
    const net::Link& hardware = way.path.first();
    const net::DevicePort device = hardware.device.value_or(net::DevicePort{});
    Step step{"port", fmt::format("{}/{}", device.address, device.number), std::nullopt,
              hardware.has_carrier() ? "has a link" : "has no link"};
    const Steering* steering = way.steering();
    if (const LiveCard* live =
            steering != nullptr ? way.facts.live_card(steering->card) : nullptr) {
        step.place = fmt::format("{}/{}", live->card.device.name(), steering->place.port);
    }
    if (unclaimed_multicast(way.facts, hardware) && hardware.has_carrier()) {
        step.packets = rise_at(way, hardware).multicast;
        step.state += ", counts all groups";
    }
    return step;
}

Step socket_step(const Way& way) {
    Step step{"socket", way.socket != nullptr ? way.socket->text() : "none"};
    if (way.socket == nullptr) {
        return step;
    }
    step.state = way.socket->is_raw ? fmt::format("protocol {}", way.socket->protocol)
                                    : fmt::format("port {}", way.socket->port);
    if (way.is_watched(way.ip_layer())) {
        net::Flows flows = way.flows_after(way.ip_layer());
        std::erase_if(flows, [&way](const auto& each) { return !way.wants(each.first); });
        const auto drops = way.facts.socket_drops.find(way.socket->inode);
        const std::uint64_t dropped = drops != way.facts.socket_drops.end() ? drops->second : 0;
        step.packets = total(flows) - std::min(total(flows), dropped);
    }
    return step;
}

std::vector<Step> steps_of(const Way& way, const std::optional<Loss>& loss) {
    std::vector<Step> steps;
    const auto add = [&](std::size_t layer, Step step) {
        if (layer >= Way::kFirstHop && layer <= way.ip_layer() && way.is_watched(layer)) {
            step.packets = total(way.flows_after(layer));
        }
        step.loses = loss && loss->layer == layer;
        steps.push_back(std::move(step));
    };
    const net::Link& first = way.path.first();
    if (first.device) {
        add(Way::kPort, port_step(way));
    }
    if (way.steering() != nullptr) {
        const GroupKey key = key_for(first, 1, way.question.group);
        add(Way::kTable,
            {"table",
             key.ethernet ? net::to_string(way.question.group.multicast_mac()) : key.gid.text(),
             std::nullopt, table_state(way)});
    }
    for (std::size_t hop = 0; hop < way.path.hops.size(); ++hop) {
        add(Way::kFirstHop + hop, hop_step(way, way.path.hops[hop]));
    }
    add(way.ip_layer(), {"ip", way.question.group.text(), std::nullopt, "joined"});
    add(way.socket_layer(), socket_step(way));
    return steps;
}

// It is no more than a hint, since a port does not tell which group its frames are for.
void note_other_ports(const Way& way, std::vector<std::string>& notes) {
    // Switches send a few frames of their own to every port.
    constexpr std::uint64_t kMoreThanStrays = 10;
    for (const auto& [id, steering] : way.facts.steering) {
        const net::Link& link = way.facts.network.links.at(id);
        const std::uint64_t frames = unclaimed_multicast(way.facts, link).value_or(0);
        if (&link != &way.path.first() && frames >= kMoreThanStrays) {
            notes.push_back(fmt::format(
                "The port of {} got {} multicast frames that nobody has joined there. If they are "
                "this group's, the join is on the wrong interface.",
                way.name_of(link), frames));
        }
    }
}

std::vector<std::string> notes_on(const Way& way, const Ending& ending) {
    const net::Link& first = way.path.first();
    std::vector<std::string> notes;
    if (const std::uint64_t overruns = rise_at(way, first).overruns;
        overruns != 0 && ending.arrives) {
        notes.push_back(
            fmt::format("{} had no room for {} meanwhile, which may have been the group's.",
                        way.name_of(first), count_text(overruns, "packet")));
    }
    if (ending.arrives || ending.loss || !way.is_watched(way.ip_layer())) {
        return notes;
    }
    if (ending.reached != 0) {
        notes.emplace_back(
            "The group's packets are for another socket, and none came for this one.");
    } else if (const auto frames = unclaimed_multicast(way.facts, first); frames > 0U) {
        notes.push_back(fmt::format(
            "The port got {} that the card passed to no interface. They are of other groups, or "
            "of this one in a VLAN that the host does not have.",
            count_text(frames.value_or(0), "multicast frame")));
    } else {
        notes.push_back(fmt::format(
            "Nothing arrives at {}, and no layer of this host is in the way. Check the sender and "
            "its TTL, and that a switch that snoops has a querier.",
            way.name_of(first)));
    }
    note_other_ports(way, notes);
    if (const auto sent =
            total(way.facts.traffic.at(way.path.last(), net::Place::leaving, way.question.group))) {
        notes.push_back(
            fmt::format("This host itself sent {} to the group.", count_text(sent, "packet")));
    }
    return notes;
}

}  // namespace

Ladder climb(const Way& way, bool is_taken_by_another) {
    const bool is_watched = way.is_watched(way.ip_layer());
    Ending ending = is_watched ? judge_watched(way, is_taken_by_another) : judge_unwatched(way);
    if (!ending.loss && way.socket == nullptr && way.question.port) {
        ending.loss = {way.socket_layer(), Trouble::other_port,
                       seen_at(way.facts, way.path.last(),
                               fmt::format("no socket has port {}", *way.question.port))};
    }
    const net::Namespace& netns = way.facts.network.namespace_of(way.path.last());
    ListenerTrace trace{.interface = way.path.last().name,
                        .netns = netns.is_own ? std::nullopt : std::optional(netns.text()),
                        .fate = ending.fate(),
                        .steps = steps_of(way, ending.loss),
                        .notes = notes_on(way, ending)};
    if (way.socket != nullptr && !way.socket->holders.empty()) {
        const auto& holders = way.socket->holders;
        const auto asked = std::ranges::find(holders, way.question.pid, &net::Process::pid);
        trace.process = asked != holders.end() ? *asked : holders.front();
    }
    if (way.socket != nullptr && !way.socket->is_raw) {
        trace.port = way.socket->port;
    }
    if (ending.loss) {
        trace.cause = finding_of(way.facts, ending.loss->trouble, ending.loss->about);
    }
    return {std::move(trace), ending.reached};
}

}  // namespace mcg
