// SPDX-License-Identifier: GPL-2.0-only
// Looking into every process is slow, so it is done only where a socket may be in trouble.
#include <algorithm>

#include "diagnose/read/live.hpp"
#include "net/ip_layer.hpp"

namespace mcg {
namespace {

bool may_be_at_limit(const net::Listeners& listeners) {
    std::map<net::NamespaceId, std::size_t> joins;
    for (const auto& [group, membership] : listeners.memberships) {
        joins[membership.link.netns] += group.is_joined_by_kernel() ? 0 : 1;
    }
    return std::ranges::any_of(joins, [&listeners](const auto& each) {
        return listeners.limits.at(each.first).may_be_reached_by(each.second);
    });
}

// A socket's own filter counts drops too, but not as errors of its buffer.
std::map<std::uint64_t, std::uint64_t> watch_sockets(const LiveSockets& live,
                                                     const LiveReading& how) {
    std::map<std::uint64_t, std::uint64_t> before;
    std::map<net::NamespaceId, std::uint64_t> overruns;
    for (const net::Socket& socket : live.listeners.sockets) {
        if (socket.drops != 0 && !socket.is_raw) {
            before[socket.inode] = socket.drops;
            overruns[socket.netns] = 0;
        }
    }
    for (auto& each : overruns) {
        live.network.namespaces.at(each.first).enter([&] {
            each.second = net::read_ip_counters(AF_INET).overruns;
        });
    }
    if (!before.empty()) {
        how.pause();
    }
    std::map<std::uint64_t, std::uint64_t> rise;
    for (const auto& each : overruns) {
        live.network.namespaces.at(each.first).enter([&] {
            const bool has_overrun = net::read_ip_counters(AF_INET).overruns > each.second;
            for (const net::Socket& socket : net::read_bound_sockets(each.first)) {
                const auto earlier = before.find(socket.inode);
                if (has_overrun && earlier != before.end() && socket.drops > earlier->second) {
                    rise[socket.inode] = socket.drops - earlier->second;
                }
            }
        });
    }
    return rise;
}

}  // namespace

LiveSockets read_live_sockets(const LiveReading& how) {
    LiveSockets live{.network = net::read_network()};
    live.listeners = net::read_memberships(live.network);
    live.drops = watch_sockets(live, how);
    if (!live.drops.empty() || may_be_at_limit(live.listeners)) {
        net::identify_sockets(live.listeners);
    }
    return live;
}

}  // namespace mcg
