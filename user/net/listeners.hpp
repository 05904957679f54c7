// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "net/network.hpp"
#include "net/socket.hpp"

namespace mcg::net {

// An interface's membership of a group.
struct Membership {
    LinkId link;
    Ip group;
    std::uint32_t users = 0;           // sockets, and the kernel
    std::vector<std::size_t> sockets;  // those of them that are known, in Listeners::sockets
};

struct JoinLimits {
    std::uint64_t groups_v4 = UINT64_MAX;  // igmp_max_memberships
    std::uint64_t memory = UINT64_MAX;     // optmem_max
    bool memory_is_common = false;         // before Linux 6.8 only the first namespace sets it

    // Of IPv4, for a socket that has no filter.
    std::uint64_t groups_in_memory() const;

    enum class Reached { neither, groups_v4, memory };
    // The one that would refuse the socket another group of this family.
    Reached reached_by(const SocketOptions& socket, int family) const;
    // Whether so many joins in a namespace are enough for one socket to have reached either.
    bool may_be_reached_by(std::size_t joins) const;
};

// Who has joined what, in all namespaces.
struct Listeners {
    std::vector<Socket> sockets;
    std::multimap<Ip, Membership> memberships;
    std::map<NamespaceId, JoinLimits> limits;
    std::size_t kept_by_cgroups = 0;  // sockets that were not asked, since that would change them

    // A sentence, if there are such.
    std::optional<std::string> caveat() const;
};

// From the content of /proc/net/igmp and igmp6.
std::vector<Membership> parse_memberships(std::string_view igmp, std::string_view igmp6,
                                          NamespaceId netns);

// Of the namespace that the thread is in.
JoinLimits read_join_limits(std::uint64_t common_memory = UINT64_MAX);

// The groups that any interface has joined, in all namespaces.
std::vector<Ip> read_joined_groups();

// The interfaces' memberships, the limits and the bound sockets. It looks into no process.
Listeners read_memberships(const Network& network);

// Adds each socket's processes and options, and so who is behind each membership.
void identify_sockets(Listeners& listeners);

inline Listeners read_listeners(const Network& network) {
    Listeners listeners = read_memberships(network);
    identify_sockets(listeners);
    return listeners;
}

}  // namespace mcg::net
