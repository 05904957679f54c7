// SPDX-License-Identifier: GPL-2.0-only
// What keeps sockets from their groups, as far as that shows with no group in mind.
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <set>

#include "base/strings.hpp"
#include "diagnose/judge/case.hpp"

namespace mcg {
namespace {

std::vector<std::string> sysctl(const std::string& name, std::uint64_t value) {
    return {"sysctl", "-w", fmt::format("{}={}", name, value)};
}

// A program that knows of the limit fills one socket, and goes on with the next.
bool spreads_its_groups(const net::Listeners& listeners, const net::Socket& full, int family) {
    const net::JoinLimits& limits = listeners.limits.at(full.netns);
    return !full.holders.empty() &&
           std::ranges::any_of(listeners.sockets, [&](const net::Socket& other) {
               return other.netns == full.netns && other.is_held_by(full.holders.front().pid) &&
                      other.options && !other.options->joins.empty() && other.inode > full.inode &&
                      limits.reached_by(*other.options, family) ==
                          net::JoinLimits::Reached::neither;
           });
}

void judge_bridges(const Case& c, const net::Network& network) {
    for (const auto& [id, port] : network.links) {
        const net::Link* bridge = network.find(port.master);
        if (bridge == nullptr || !bridge->bridge || !port.bridge_port || port.device ||
            port.bridge_port->floods_multicast || port.snooped.empty() ||
            bridge->bridge->has_querier_v4 || bridge->bridge->has_querier_v6) {
            continue;
        }
        const std::string name = network.text_of(port);
        c.report(
            Trouble::not_flooded,
            {.subject = name,
             .blanks = {{"INTERFACE", name}},
             .evidence = {{name, 0, "mcast_flood is off, and " + bridge->name + " has no querier"}},
             .commands = {network.namespace_of(port).command(
                 {"bridge", "link", "set", "dev", port.name, "mcast_flood", "on"})}});
    }
}

}  // namespace

std::optional<std::pair<Trouble, Particulars>> explain_join_limit(const net::Network& network,
                                                                  const net::Listeners& listeners,
                                                                  const net::Socket& socket,
                                                                  int family) {
    using Reached = net::JoinLimits::Reached;
    constexpr std::uint64_t kAmpleGroups = 1024;
    constexpr std::uint64_t kAmpleMemory = 1 << 20;
    const net::JoinLimits& limits = listeners.limits.at(socket.netns);
    const Reached reached =
        socket.options ? limits.reached_by(*socket.options, family) : Reached::neither;
    if (!socket.options || reached == Reached::neither ||
        spreads_its_groups(listeners, socket, family)) {
        return std::nullopt;
    }
    const bool of_groups = reached == Reached::groups_v4;
    const std::string setting = of_groups ? "net.ipv4.igmp_max_memberships" : "net.core.optmem_max";
    const std::uint64_t limit = of_groups ? limits.groups_v4 : limits.memory;
    const auto raise =
        sysctl(setting, std::max(4 * limit, of_groups ? kAmpleGroups : kAmpleMemory));
    const bool is_common = !of_groups && limits.memory_is_common;
    return std::pair(
        Trouble::socket_at_limit,
        Particulars{
            .subject = socket.text(),
            .blanks = {{"SETTING", setting}},
            .evidence = {{socket.text(), 0,
                          fmt::format("its socket has {}, and {} is {}",
                                      count_text(socket.options->joins.size(), "group"), setting,
                                      limit)}},
            .commands = {is_common ? raise : network.namespaces.at(socket.netns).command(raise)}});
}

std::pair<Trouble, Particulars> explain_overrun(const net::Socket& socket, std::uint64_t drops) {
    constexpr std::uint64_t kAmpleBuffer = 16 << 20;
    const std::uint64_t buffer = socket.options ? socket.options->receive_buffer : 0;
    Particulars about{
        .subject = socket.text(),
        .evidence = {{socket.text(), 0,
                      fmt::format("its socket dropped {}{}", count_text(drops, "packet"),
                                  buffer != 0 ? ", with a buffer of " + bytes_text(buffer) : "")}}};
    if (!socket.holders.empty() && std::ranges::all_of(socket.holders, &net::Process::is_stopped)) {
        about.commands = {{"kill", "-CONT", std::to_string(socket.holders.front().pid)}};
        return {Trouble::reader_stopped, std::move(about)};
    }
    // The first is for a program that chooses its size, and the second for one that does not.
    const std::uint64_t size = std::max(kAmpleBuffer, std::bit_ceil(2 * buffer));
    about.commands = {sysctl("net.core.rmem_max", size), sysctl("net.core.rmem_default", size)};
    return {Trouble::socket_overrun, std::move(about)};
}

void judge_sockets(const Case& c) {
    if (!c.host.live) {
        return;
    }
    const LiveSockets& live = c.host.live->sockets;
    std::set<std::pair<Trouble, std::string>> reported;
    const auto report = [&](std::pair<Trouble, Particulars> explanation) {
        if (reported.emplace(explanation.first, explanation.second.subject).second) {
            c.report(explanation.first, std::move(explanation.second));
        }
    };
    for (const net::Socket& socket : live.listeners.sockets) {
        for (const int family : {AF_INET, AF_INET6}) {
            if (const auto explanation =
                    explain_join_limit(live.network, live.listeners, socket, family)) {
                report(*explanation);
            }
        }
        const auto drops = live.drops.find(socket.inode);
        if (drops != live.drops.end() && socket.options && !socket.options->joins.empty()) {
            report(explain_overrun(socket, drops->second));
        }
    }
    judge_bridges(c, live.network);
}

}  // namespace mcg
