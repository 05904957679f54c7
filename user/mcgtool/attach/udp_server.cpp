// SPDX-License-Identifier: GPL-2.0-only
#include <endian.h>

#include <algorithm>
#include <bit>

#include "mcgtool/attach/udp.hpp"

namespace mcg::attach {
namespace {

// The address that the client has reached, unless the server was given a port that has another.
in_addr udp_source(const peer::TestEnd& end) {
    std::vector<verbs::IpAddress> choices;
    if (end.host.port.device) {
        choices = verbs::Port(end.host.port).ip_addresses();
    }
    const verbs::IpAddress reached = verbs::IpAddress::local_end_of(end.channel.socket());
    if (choices.empty() ||
        includes(transformed(choices, &verbs::IpAddress::host), reached.host())) {
        choices = {reached};
    }
    if (choices.front().family() != AF_INET) {
        throw Error::unavailable(
            "the server has no IPv4 address to send from. Have it listen on one.");
    }
    return reinterpret_cast<const sockaddr_in*>(choices.front().get())->sin_addr;
}

void send_round(peer::TestEnd& end, const FileDescriptor& socket,
                const std::vector<net::Ip>& groups, std::uint16_t port) {
    constexpr std::size_t kPerMillisecond = 5;
    for (std::size_t number = 0; number < groups.size(); ++number) {
        const UdpProbe probe{htobe64(end.request.token), htobe64(number)};
        const sockaddr_storage to = groups[number].socket_address(port);
        if (sendto(socket.get(), &probe, sizeof probe, MSG_DONTWAIT,
                   reinterpret_cast<const sockaddr*>(&to), sizeof(sockaddr_in)) < 0 &&
            errno != EAGAIN) {
            throw call_failed(ErrorKind::failed, "sendto", errno,
                              "Check the server's interface and firewall.");
        }
        if (number % kPerMillisecond == 0) {
            end.channel.stop().wait_for(std::chrono::milliseconds(1));
            end.channel.attend(Clock::now());
        }
    }
}

}  // namespace

// RFC 2365 leaves it to each organisation.
net::Prefix udp_test_range() {
    return {{Gid::mapped({239, 192, 0, 0}).raw}, 14};
}

// An odd step visits each address of the range once.
std::vector<net::Ip> udp_test_groups(std::uint64_t token, std::uint32_t count) {
    std::vector<net::Ip> groups(count, udp_test_range().address);
    std::uint64_t at = token >> 32;
    for (net::Ip& group : groups) {
        at += token | 1;
        group.raw[13] |= static_cast<std::uint8_t>(at >> 16 & 3);
        group.raw[14] = static_cast<std::uint8_t>(at >> 8);
        group.raw[15] = static_cast<std::uint8_t>(at);
    }
    return groups;
}

void serve_udp(peer::TestEnd& end) {
    // IPoIB holds the first datagram for a group until the subnet has granted it.
    constexpr int kSendBuffer = 4 << 20;
    constexpr int kOneHop = 1;
    constexpr int kOff = 0;
    const in_addr source = udp_source(end);
    const FileDescriptor socket(::socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0));
    const auto set = [&socket](int level, int name, const auto& value) {
        if (setsockopt(socket.get(), level, name, &value, sizeof value) != 0) {
            throw call_failed(ErrorKind::unavailable, "setsockopt", errno,
                              "Check the server's address.");
        }
    };
    set(IPPROTO_IP, IP_MULTICAST_IF, source);
    set(IPPROTO_IP, IP_MULTICAST_TTL, kOneHop);
    set(IPPROTO_IP, IP_MULTICAST_LOOP, kOff);
    set(SOL_SOCKET, SO_SNDBUF, kSendBuffer);
    const std::uint16_t port = end.channel.expect<peer::TargetAddress>().socket_port;
    const auto groups = udp_test_groups(end.request.token, end.request.endpoints);
    for (std::uint32_t round = 0; end.channel.expect<peer::Barrier>().proceed; ++round) {
        if (round == end.request.rounds) {
            throw Error::bad_input("the client has asked for more rounds than it announced.");
        }
        send_round(end, socket, groups, port);
        end.channel.send(peer::Barrier{});
    }
}

}  // namespace mcg::attach
