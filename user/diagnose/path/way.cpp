// SPDX-License-Identifier: GPL-2.0-only
#include "diagnose/path/way.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

namespace mcg {

// The rules by which the kernel's UDP and raw code picks the sockets for a multicast packet.
Mismatch mismatch_of(const net::Socket& socket, const net::Flow& flow, std::uint32_t index) {
    const net::SocketOptions unknown;
    const net::SocketOptions& options = socket.options ? *socket.options : unknown;
    const bool is_v4 = flow.group.is_v4();
    const bool takes_v4_too = !socket.is_raw && !options.only_v6;
    if (socket.protocol != flow.protocol ||
        (socket.family != flow.group.family() && !(is_v4 && takes_v4_too))) {
        return Mismatch::protocol;
    }
    const auto join = std::ranges::find_if(options.joins, [&](const net::Join& each) {
        return each.group == flow.group && (each.index == index || !is_v4);
    });
    const bool has_joined = join != options.joins.end();
    if ((options.bound_index != 0 && options.bound_index != index) ||
        (!has_joined && !(is_v4 ? options.hears_all_v4 : options.hears_all_v6))) {
        return Mismatch::interface;
    }
    if ((has_joined && !join->admits(flow.source)) ||
        (!socket.remote.is_any() && socket.remote != flow.source)) {
        return Mismatch::source;
    }
    if (!socket.local.is_any() && socket.local != flow.group) {
        return Mismatch::address;
    }
    return socket.port == flow.port ? Mismatch::none : Mismatch::port;
}

net::Flows Way::flows_after(std::size_t layer) const {
    if (layer == ip_layer()) {
        return facts.traffic.at(path.last(), net::Place::delivered, question.group);
    }
    const net::Hop& hop = path.hops.at(layer - kFirstHop);
    return hop.exit != nullptr ? facts.traffic.at(*hop.exit, net::Place::leaving, question.group)
                               : facts.traffic.at(*hop.link, net::Place::arriving, question.group);
}

bool Way::is_watched(std::size_t layer) const {
    const net::Link& link =
        layer < ip_layer() ? *path.hops.at(layer - kFirstHop).link : path.last();
    return facts.traffic.watched.contains(link.id.netns);
}

Mismatch Way::mismatch(const net::Flow& flow) const {
    if (socket != nullptr) {
        return mismatch_of(*socket, flow, path.last().id.index);
    }
    return flow.protocol == IPPROTO_UDP ? Mismatch::port : Mismatch::protocol;
}

const Steering* Way::steering() const {
    const auto found = facts.steering.find(path.first().id);
    return found != facts.steering.end() ? &found->second : nullptr;
}

std::string Way::listener_name() const {
    return socket != nullptr ? socket->text() : "the listener";
}

Particulars seen_at(const PathFacts& facts, const net::Link& link, std::string text) {
    const std::string name = facts.network.text_of(link);
    return {
        .subject = name, .blanks = {{"INTERFACE", name}}, .evidence = {{name, 0, std::move(text)}}};
}

void add_command(Particulars& about, const PathFacts& facts, const net::Link& link,
                 const std::vector<std::string>& words) {
    about.commands.push_back(facts.network.namespace_of(link).command(words));
}

Finding finding_of(const PathFacts& facts, Trouble trouble, Particulars about) {
    std::vector<Finding> findings;
    about.severity = Severity::error;
    Case("", facts.host, {}, findings).report(trouble, std::move(about));
    return findings.front();
}

std::uint64_t total(const net::Flows& flows) {
    return std::accumulate(flows.begin(), flows.end(), std::uint64_t{0},
                           [](std::uint64_t sum, const auto& each) { return sum + each.second; });
}

net::Flow busiest(const net::Flows& flows) {
    return std::ranges::max_element(flows, {}, &net::Flows::value_type::second)->first;
}

std::string vlan_text(std::uint16_t vlan) {
    return vlan != 0 ? fmt::format("in VLAN {}", vlan) : "untagged";
}

}  // namespace mcg
