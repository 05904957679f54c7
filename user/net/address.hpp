// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <netinet/in.h>

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace mcg::net {

using Mac = std::array<std::uint8_t, 6>;

// "01:00:5e:01:02:03"
std::string to_string(const Mac& mac);

// An IPv4 or IPv6 address. IPv4 is kept as ::ffff:a.b.c.d, as a dual-stack socket sees it.
struct Ip {
    std::array<std::uint8_t, 16> raw{};

    static std::optional<Ip> parse(const std::string& text);
    // Of 4 or 16 bytes, in wire order.
    static std::optional<Ip> of_bytes(std::string_view bytes);
    static Ip of_socket_address(const sockaddr_storage& address);

    bool is_v4() const;
    int family() const { return is_v4() ? AF_INET : AF_INET6; }
    bool is_any() const;
    bool is_multicast() const;
    // Of a group that no router forwards.
    bool has_link_scope() const;
    // ff01:: never leaves the host.
    bool reaches_a_link() const { return is_v4() || (raw[1] & 0xf) >= 2; }
    // All hosts, all routers, all snoopers, or an address's solicited-node group.
    bool is_joined_by_kernel() const;
    std::string_view bytes() const;
    sockaddr_storage socket_address(std::uint16_t port = 0) const;
    // The one to which a group is sent on Ethernet.
    Mac multicast_mac() const;
    std::string text() const;

    auto operator<=>(const Ip&) const = default;  // NOLINT(modernize-use-nullptr)
};

// An address, and how many of its leading bits count.
struct Prefix {
    Ip address;
    unsigned length = 0;

    static Prefix only(const Ip& address) { return {address, address.is_v4() ? 32U : 128U}; }
    bool contains(const Ip& other) const;
    bool operator==(const Prefix&) const = default;
};

}  // namespace mcg::net
