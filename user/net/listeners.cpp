// SPDX-License-Identifier: GPL-2.0-only
// Linux lists an interface's groups, and not a socket's. But a socket tells its source filter for
// a group and an interface only if it has joined there, so it can be asked about each.
#include "net/listeners.hpp"

#include <linux/sockios.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstring>
#include <list>

#include "base/strings.hpp"
#include "host/sysfs.hpp"
#include "net/holders.hpp"

namespace mcg::net {
namespace {

// What the kernel charges a socket for a join, at least.
constexpr std::size_t join_bytes(int family) {
    return 4 * sizeof(void*) + (family == AF_INET ? 16 : 24);
}

int socket_option(const FileDescriptor& socket, int level, int name, int otherwise = 0) {
    socklen_t size = sizeof otherwise;
    getsockopt(socket.get(), level, name, &otherwise, &size);
    return otherwise;
}

SocketOptions read_options(const FileDescriptor& socket) {
    return {static_cast<std::uint32_t>(socket_option(socket, SOL_SOCKET, SO_BINDTOIFINDEX)),
            socket_option(socket, IPPROTO_IPV6, IPV6_V6ONLY) != 0,
            socket_option(socket, IPPROTO_IP, IP_MULTICAST_ALL, 1) != 0,
            socket_option(socket, IPPROTO_IPV6, IPV6_MULTICAST_ALL, 1) != 0,
            socket_memory(socket.get(), SK_MEMINFO_OPTMEM),
            socket_memory(socket.get(), SK_MEMINFO_RCVBUF)};
}

std::optional<Join> ask_for_join(const FileDescriptor& socket, const Membership& membership,
                                 std::uint32_t room = 1) {
    constexpr std::size_t kHead = offsetof(group_filter, gf_slist);
    group_filter filter{.gf_interface = membership.link.index,
                        .gf_group = membership.group.socket_address(),
                        .gf_numsrc = room};
    std::string buffer(kHead + room * sizeof(sockaddr_storage), '\0');
    std::memcpy(buffer.data(), &filter, kHead);
    auto size = static_cast<socklen_t>(buffer.size());
    if (getsockopt(socket.get(), membership.group.is_v4() ? int{IPPROTO_IP} : int{IPPROTO_IPV6},
                   MCAST_MSFILTER, buffer.data(), &size) != 0) {
        return std::nullopt;
    }
    std::memcpy(&filter, buffer.data(), kHead);
    if (filter.gf_numsrc > room) {
        return ask_for_join(socket, membership, filter.gf_numsrc);
    }
    Join join{membership.group, membership.link.index, filter.gf_fmode == MCAST_INCLUDE};
    for (std::uint32_t i = 0; i < filter.gf_numsrc; ++i) {
        sockaddr_storage source{};
        std::memcpy(&source, &buffer[kHead + i * sizeof source], sizeof source);
        join.sources.push_back(Ip::of_socket_address(source));
    }
    return join;
}

// Each question takes the kernel's lock on the network's configuration, so few are asked: none
// about a membership whose users are all known, and none once the socket's memory is accounted
// for. A socket's groups tend to be neighbours, so the search goes on from the last that it found.
void find_joins(const FileDescriptor& copy, std::size_t number, int family, SocketOptions& options,
                std::list<Membership*>& open) {
    std::size_t accounted = 0;
    const auto may_have_more = [&] { return accounted + join_bytes(AF_INET) <= options.memory; };
    for (std::size_t left = open.size(); left != 0 && may_have_more(); --left) {
        Membership& membership = *open.front();
        const bool may_join = family == AF_INET6 || membership.group.is_v4();
        if (auto join = may_join ? ask_for_join(copy, membership) : std::nullopt) {
            accounted += join_bytes(membership.group.family());
            options.joins.push_back(std::move(*join));
            membership.sockets.push_back(number);
        }
        if (membership.sockets.size() < membership.users) {
            open.splice(open.end(), open, open.begin());
        } else {
            open.pop_front();
        }
    }
}

// One that has no port is in no table of /proc, and may have joined all the same.
std::optional<Socket> unbound_socket(const FileDescriptor& copy, std::uint64_t inode) {
    const FileDescriptor netns(ioctl(copy.get(), SIOCGSKNS));
    struct stat status {};
    if (fstat(netns.get(), &status) != 0) {
        return std::nullopt;
    }
    return Socket{.netns = status.st_ino,
                  .inode = inode,
                  .family = socket_option(copy, SOL_SOCKET, SO_DOMAIN)};
}

std::vector<Membership> memberships_here(NamespaceId netns) {
    return parse_memberships(Sysfs().bytes("/proc/thread-self/net/igmp").value_or(""),
                             Sysfs().bytes("/proc/thread-self/net/igmp6").value_or(""), netns);
}

}  // namespace

JoinLimits::Reached JoinLimits::reached_by(const SocketOptions& socket, int family) const {
    const auto joins = static_cast<std::uint64_t>(std::ranges::count_if(
        socket.joins, [family](const Join& join) { return join.group.family() == family; }));
    if (joins == 0) {
        return Reached::neither;
    }
    if (family == AF_INET && joins >= groups_v4) {
        return Reached::groups_v4;
    }
    return socket.memory + std::max<std::uint64_t>(socket.memory / socket.joins.size(),
                                                   join_bytes(family)) >=
                   memory
               ? Reached::memory
               : Reached::neither;
}

std::uint64_t JoinLimits::groups_in_memory() const {
    return (std::max<std::uint64_t>(memory, 1) - 1) / join_bytes(AF_INET);
}

bool JoinLimits::may_be_reached_by(std::size_t joins) const {
    constexpr std::size_t kBytesWithSources = 256;
    return joins >= groups_v4 || joins * kBytesWithSources >= memory;
}

std::optional<std::string> Listeners::caveat() const {
    if (kept_by_cgroups == 0) {
        return std::nullopt;
    }
    return "The joins of " + count_text(kept_by_cgroups, "socket") +
           " are unknown, since asking would change a socket's net_cls or net_prio cgroup.";
}

std::vector<Membership> parse_memberships(std::string_view igmp, std::string_view igmp6,
                                          NamespaceId netns) {
    std::vector<Membership> all;
    const auto number = [](std::string_view text, int base = 10) {
        return static_cast<std::uint32_t>(parse_unsigned(text, base).value_or(0));
    };
    // A group's line starts with tabs, and has its address as a number in the host's byte order.
    std::uint32_t index = 0;
    for (const std::string_view line : split(igmp, "\n")) {
        const auto words = split(line, " \t");
        if (words.size() >= 2 && line.starts_with('\t')) {
            const std::uint32_t group = number(words[0], 16);
            const auto ip = Ip::of_bytes({reinterpret_cast<const char*>(&group), sizeof group});
            all.push_back({{netns, index}, ip.value_or(Ip{}), number(words[1])});
        } else if (!words.empty()) {
            index = number(words[0]);
        }
    }
    for (const std::string_view line : split(igmp6, "\n")) {
        const auto words = split(line, " ");
        Ip group;
        if (words.size() >= 4 && words[2].size() == 2 * group.raw.size()) {
            for (std::size_t i = 0; i < group.raw.size(); ++i) {
                group.raw.at(i) = static_cast<std::uint8_t>(number(words[2].substr(2 * i, 2), 16));
            }
            all.push_back({{netns, number(words[0])}, group, number(words[3])});
        }
    }
    return all;
}

JoinLimits read_join_limits(std::uint64_t common_memory) {
    const auto memory = Sysfs().number("/proc/sys/net/core/optmem_max");
    return {Sysfs().number("/proc/sys/net/ipv4/igmp_max_memberships").value_or(UINT64_MAX),
            memory.value_or(common_memory), !memory};
}

std::vector<Ip> read_joined_groups() {
    std::vector<Ip> groups;
    for (const Namespace& each : list_namespaces()) {
        each.enter([&] {
            std::ranges::transform(memberships_here(each.id), std::back_inserter(groups),
                                   &Membership::group);
        });
    }
    return groups;
}

Listeners read_memberships(const Network& network) {
    const std::uint64_t common_memory = read_join_limits().memory;
    Listeners listeners;
    for (const auto& each : network.namespaces) {
        const NamespaceId id = each.first;
        each.second.enter([&] {
            for (const Membership& membership : memberships_here(id)) {
                if (network.find(membership.link) != nullptr) {
                    listeners.memberships.emplace(membership.group, membership);
                }
            }
            std::ranges::move(read_bound_sockets(id), std::back_inserter(listeners.sockets));
            listeners.limits[id] = read_join_limits(common_memory);
        });
    }
    return listeners;
}

void identify_sockets(Listeners& listeners) {
    std::map<NamespaceId, std::list<Membership*>> open;
    for (auto& [group, membership] : listeners.memberships) {
        open[membership.link.netns].push_back(&membership);
    }
    std::map<std::uint64_t, std::size_t> numbers;
    for (std::size_t number = 0; number < listeners.sockets.size(); ++number) {
        numbers[listeners.sockets[number].inode] = number;
    }
    for (const auto& [inode, holders] : read_socket_holders()) {
        const FileDescriptor copy = holders.copy(inode);
        listeners.kept_by_cgroups += holders.share_our_cgroups ? 0 : 1;
        if (!numbers.contains(inode)) {
            const auto unbound = unbound_socket(copy, inode);
            if (!unbound || !listeners.limits.contains(unbound->netns)) {
                continue;
            }
            numbers[inode] = listeners.sockets.size();
            listeners.sockets.push_back(*unbound);
        }
        Socket& socket = listeners.sockets[numbers[inode]];
        socket.holders = holders.processes;
        if (copy) {
            find_joins(copy, numbers[inode], socket.family,
                       socket.options.emplace(read_options(copy)), open[socket.netns]);
        }
    }
}

}  // namespace mcg::net
