// SPDX-License-Identifier: GPL-2.0-only
#include "net/address.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>

namespace mcg::net {
namespace {

constexpr std::size_t kV4Start = 12;
constexpr Ip kAnyV4{{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff}};

}  // namespace

std::string to_string(const Mac& mac) {
    return fmt::format("{:02x}", fmt::join(mac, ":"));
}

std::optional<Ip> Ip::parse(const std::string& text) {
    if (Ip ip = kAnyV4; inet_pton(AF_INET, text.c_str(), &ip.raw[kV4Start]) == 1) {
        return ip;
    }
    Ip ip;
    return inet_pton(AF_INET6, text.c_str(), ip.raw.data()) == 1 ? std::optional(ip) : std::nullopt;
}

std::optional<Ip> Ip::of_bytes(std::string_view bytes) {
    if (bytes.size() != sizeof(in_addr) && bytes.size() != sizeof(in6_addr)) {
        return std::nullopt;
    }
    Ip ip = kAnyV4;
    std::memcpy(&ip.raw[ip.raw.size() - bytes.size()], bytes.data(), bytes.size());
    return ip;
}

Ip Ip::of_socket_address(const sockaddr_storage& address) {
    Ip ip = kAnyV4;
    if (address.ss_family == AF_INET) {
        std::memcpy(&ip.raw[kV4Start], &reinterpret_cast<const sockaddr_in&>(address).sin_addr,
                    sizeof(in_addr));
    } else {
        std::memcpy(ip.raw.data(), &reinterpret_cast<const sockaddr_in6&>(address).sin6_addr,
                    sizeof(in6_addr));
    }
    return ip;
}

bool Ip::is_v4() const {
    return std::equal(raw.begin(), raw.begin() + kV4Start, kAnyV4.raw.begin());
}

bool Ip::is_any() const {
    return *this == kAnyV4 || *this == Ip{};
}

bool Ip::is_multicast() const {
    return is_v4() ? raw[kV4Start] >> 4 == 0xe : raw[0] == 0xff;
}

bool Ip::has_link_scope() const {
    return is_v4() ? raw[12] == 224 && raw[13] == 0 && raw[14] == 0 : (raw[1] & 0xf) <= 2;
}

bool Ip::is_joined_by_kernel() const {
    constexpr std::uint8_t kSnoopers = 106;
    const bool is_solicited = !is_v4() && raw[11] == 1 && raw[12] == 0xff;
    return has_link_scope() && (is_solicited || raw[15] <= 2 || raw[15] == kSnoopers);
}

std::string_view Ip::bytes() const {
    return std::string_view(reinterpret_cast<const char*>(raw.data()), raw.size())
        .substr(is_v4() ? kV4Start : 0);
}

sockaddr_storage Ip::socket_address(std::uint16_t port) const {
    sockaddr_storage storage{};
    if (is_v4()) {
        sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(port)};
        std::memcpy(&address.sin_addr, &raw[kV4Start], sizeof address.sin_addr);
        std::memcpy(&storage, &address, sizeof address);
    } else {
        sockaddr_in6 address{.sin6_family = AF_INET6, .sin6_port = htons(port)};
        std::memcpy(&address.sin6_addr, raw.data(), sizeof address.sin6_addr);
        std::memcpy(&storage, &address, sizeof address);
    }
    return storage;
}

// RFC 1112 and RFC 2464
Mac Ip::multicast_mac() const {
    return is_v4()
               ? Mac{0x01, 0x00, 0x5e, static_cast<std::uint8_t>(raw[13] & 0x7f), raw[14], raw[15]}
               : Mac{0x33, 0x33, raw[12], raw[13], raw[14], raw[15]};
}

std::string Ip::text() const {
    std::array<char, INET6_ADDRSTRLEN> buffer{};
    return inet_ntop(family(), bytes().data(), buffer.data(), buffer.size());
}

bool Prefix::contains(const Ip& other) const {
    const std::size_t bits = length + (address.is_v4() ? 8 * kV4Start : 0);
    const std::size_t whole = bits / 8;
    return std::equal(address.raw.begin(), address.raw.begin() + whole, other.raw.begin()) &&
           (bits % 8 == 0 || (address.raw.at(whole) ^ other.raw.at(whole)) >> (8 - bits % 8) == 0);
}

}  // namespace mcg::net
