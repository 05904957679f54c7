// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>
#include <optional>

#include "net/link.hpp"

// What IP does with a group's packets, in the namespace that the thread is in.
namespace mcg::net {

// Of all groups and sockets together.
struct IpCounters {
    std::uint64_t multicast = 0;
    std::uint64_t overruns = 0;  // for which a socket had no room

    IpCounters operator-(const IpCounters& earlier) const;
};

IpCounters read_ip_counters(int family);

// The kernel's own answer for an IPv4 packet, as "ip route get" has it.
struct SourceCheck {
    bool is_refused = false;
    bool is_own_address = false;
    std::uint64_t rp_filter = 0;            // the interface's or "all", whichever is in force
    std::optional<std::uint32_t> way_back;  // the index of the interface
};

SourceCheck check_source(const Link& link, const Ip& source, const Ip& group);

}  // namespace mcg::net
