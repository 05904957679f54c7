// SPDX-License-Identifier: GPL-2.0-only
#include "net/socket.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/strings.hpp"
#include "host/sysfs.hpp"

namespace mcg::net {
namespace {

// Each 32 bits of the address are a number in the host's byte order.
std::optional<std::pair<Ip, std::uint16_t>> parse_endpoint(std::string_view text) {
    constexpr std::size_t kDigits = 8;
    const auto parts = split(text, ":");
    if (parts.size() != 2) {
        return std::nullopt;
    }
    std::string bytes;
    for (std::size_t at = 0; at < parts[0].size(); at += kDigits) {
        const auto word = static_cast<std::uint32_t>(
            parse_unsigned(parts[0].substr(at, kDigits), 16).value_or(0));
        bytes.append(reinterpret_cast<const char*>(&word), sizeof word);
    }
    const auto ip = Ip::of_bytes(bytes);
    const auto port = parse_unsigned(parts[1], 16);
    if (!ip || !port) {
        return std::nullopt;
    }
    return std::pair(*ip, static_cast<std::uint16_t>(*port));
}

}  // namespace

std::string Process::text() const {
    return fmt::format("{}[{}]", name, pid);
}

bool Join::admits(const Ip& source) const {
    return includes(sources, source) == only_listed;
}

bool Socket::is_held_by(std::uint32_t pid) const {
    return std::ranges::find(holders, pid, &Process::pid) != holders.end();
}

std::string Socket::text() const {
    return holders.empty() ? "a socket" : holders.front().text();
}

std::vector<Socket> parse_sockets(std::string_view table, bool is_raw) {
    constexpr std::size_t kInode = 9;
    constexpr std::size_t kDrops = 12;
    constexpr std::size_t kV4EndpointLength = 13;
    std::vector<Socket> sockets;
    for (const std::string_view line : split(table, "\n")) {
        const auto words = split(line, " ");
        const auto local = words.size() > kDrops ? parse_endpoint(words[1]) : std::nullopt;
        const auto remote = local ? parse_endpoint(words[2]) : std::nullopt;
        if (!local || !remote) {
            continue;
        }
        // A raw socket's protocol stands in the place of its port.
        sockets.push_back(
            {.inode = parse_unsigned(words[kInode]).value_or(0),
             .family = words[1].size() == kV4EndpointLength ? AF_INET : AF_INET6,
             .is_raw = is_raw,
             .protocol = static_cast<std::uint8_t>(is_raw ? local->second : int{IPPROTO_UDP}),
             .local = local->first,
             .port = is_raw ? std::uint16_t{0} : local->second,
             .remote = remote->first,
             .drops = parse_unsigned(words[kDrops]).value_or(0)});
    }
    return sockets;
}

std::vector<Socket> read_bound_sockets(NamespaceId netns) {
    std::vector<Socket> all;
    for (const std::string name : {"udp", "udp6", "raw", "raw6"}) {
        const std::string table = Sysfs().bytes("/proc/thread-self/net/" + name).value_or("");
        for (Socket& socket : parse_sockets(table, name.starts_with("raw"))) {
            socket.netns = netns;
            all.push_back(std::move(socket));
        }
    }
    return all;
}

}  // namespace mcg::net
