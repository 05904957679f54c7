// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "net/address.hpp"
#include "net/namespace.hpp"

namespace mcg::net {

struct Process {
    std::uint32_t pid = 0;
    std::string name;
    bool is_stopped = false;

    // "feed[4711]"
    std::string text() const;
};

// A socket's membership of a group on one interface.
struct Join {
    Ip group;
    std::uint32_t index = 0;
    bool only_listed = false;  // otherwise it takes all sources but those
    std::vector<Ip> sources;

    bool admits(const Ip& source) const;
};

// What only a copy of the socket tells.
struct SocketOptions {
    std::uint32_t bound_index = 0;
    bool only_v6 = false;
    // It also gets the groups that other sockets have joined, which is the default.
    bool hears_all_v4 = true;
    bool hears_all_v6 = true;
    std::uint32_t memory = 0;  // in bytes, as optmem_max limits it
    std::uint32_t receive_buffer = 0;
    std::vector<Join> joins;
};

// A UDP or raw socket.
struct Socket {
    NamespaceId netns = 0;
    std::uint64_t inode = 0;
    int family = AF_INET;
    bool is_raw = false;
    std::uint8_t protocol = IPPROTO_UDP;
    Ip local;
    std::uint16_t port = 0;
    Ip remote;
    std::uint64_t drops = 0;
    std::vector<Process> holders;  // none for the kernel's, and for those that may not be seen
    std::optional<SocketOptions> options;

    bool is_held_by(std::uint32_t pid) const;
    // Its first process, or "a socket".
    std::string text() const;
};

// A table such as /proc/net/udp6.
std::vector<Socket> parse_sockets(std::string_view table, bool is_raw);

// Those that are bound, in the namespace that the thread is in, with neither holders nor options.
std::vector<Socket> read_bound_sockets(NamespaceId netns);

}  // namespace mcg::net
