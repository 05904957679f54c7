// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "mcgtool/peer/options.hpp"
#include "net/address.hpp"

// attach --udp: ordinary sockets join random groups, and a peer sends to each.
//
//     client: TestRequest, and TargetAddress with its port
//     then, for each round:  client: Barrier;  the server sends;  server: Barrier
//     client: Barrier that does not proceed
namespace mcg::attach {

// Both ends derive them from the token, so a client cannot make a server send anywhere else.
net::Prefix udp_test_range();
std::vector<net::Ip> udp_test_groups(std::uint64_t token, std::uint32_t count);

// A datagram's content, in network byte order.
struct UdpProbe {
    std::uint64_t token;
    std::uint64_t number;
};

void serve_udp(peer::TestEnd& end);

struct UdpRequest {
    std::string interface;
    std::uint32_t groups;
    peer::PeerOptions peer;
    bool force;
};

Outcome attach_udp(const UdpRequest& request);

}  // namespace mcg::attach
