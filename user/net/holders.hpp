// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "base/file_descriptor.hpp"
#include "net/socket.hpp"

namespace mcg::net {

// The processes that have a socket open.
struct Holders {
    std::vector<Process> processes;
    int descriptor = -1;  // in the first
    // Whoever takes a copy of a socket moves it into their own net_cls and net_prio cgroups.
    bool share_our_cgroups = true;

    // Owns nothing if it may not be taken, or if taking it would change the socket.
    FileDescriptor copy(std::uint64_t inode) const;
};

// Of each UDP and raw socket, by its inode, as far as this process may see.
std::map<std::uint64_t, Holders> read_socket_holders();

// The lines of a /proc/PID/cgroup that decide how its sockets' packets are classed.
std::vector<std::string> network_cgroups(std::string_view cgroups);

}  // namespace mcg::net
