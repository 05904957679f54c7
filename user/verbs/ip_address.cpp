// SPDX-License-Identifier: GPL-2.0-only
#include "verbs/ip_address.hpp"

#include <fmt/format.h>
#include <ifaddrs.h>
#include <netdb.h>

#include <bit>
#include <cerrno>
#include <cstring>
#include <memory>

#include "base/error.hpp"
#include "base/file_descriptor.hpp"
#include "base/regex.hpp"
#include "base/strings.hpp"

namespace mcg::verbs {
namespace {

IpAddress socket_end(int socket, decltype(getsockname)* query, const char* call) {
    sockaddr_storage storage{};
    socklen_t size = sizeof(storage);
    auto* address = reinterpret_cast<sockaddr*>(&storage);
    if (query(socket, address, &size) != 0) {
        throw call_failed(ErrorKind::failed, call, errno, "The connection is gone.");
    }
    return IpAddress(address);
}

}  // namespace

IpAddress::IpAddress(const sockaddr* address) {
    std::memcpy(&storage_, address,
                address->sa_family == AF_INET6 ? sizeof(sockaddr_in6) : sizeof(sockaddr_in));
    if (family() == AF_INET6 && as_gid().is_mapped()) {
        *this = IpAddress(as_gid()).with_port(port());
    }
}

IpAddress::IpAddress(const Gid& gid) {
    if (gid.is_mapped()) {
        storage_.v4.sin_family = AF_INET;
        std::memcpy(&storage_.v4.sin_addr, &gid.raw[12], sizeof(in_addr));
    } else {
        storage_.v6.sin6_family = AF_INET6;
        std::memcpy(&storage_.v6.sin6_addr, gid.raw.data(), gid.raw.size());
    }
}

IpAddress IpAddress::resolve(std::string_view text, uint16_t default_port) {
    // Bare, an IPv6 address has no port.
    static const Regex shape(R"((?s)^(?:\[(.*)\]|([^:]*))(?::([^:]*))?$)");
    const Regex::Match parts = shape.find(text).value_or(Regex::Match{text, text, {}, {}});
    const std::string host(parts[1].empty() ? parts[2] : parts[1]);
    const auto port = parts[3].data() != nullptr ? parse_unsigned(parts[3]) : default_port;
    if (host.empty() || !port || *port > UINT16_MAX) {
        throw Error::bad_input(
            "'{}' is not ADDR or ADDR:PORT, with a port up to 65535. Put an IPv6 address in "
            "brackets to give it a port.",
            text);
    }
    const addrinfo hints{.ai_socktype = SOCK_STREAM};
    addrinfo* found = nullptr;
    if (const int status = getaddrinfo(host.c_str(), nullptr, &hints, &found)) {
        throw Error::bad_input(
            "getaddrinfo failed for '{}': {}. Give an IP address or a name that resolves.", host,
            gai_strerror(status));
    }
    const std::unique_ptr<addrinfo, void (*)(addrinfo*)> list(found, freeaddrinfo);
    return IpAddress(list->ai_addr).with_port(static_cast<uint16_t>(*port));
}

IpAddress IpAddress::local_end_of(int socket) {
    return socket_end(socket, getsockname, "getsockname");
}

IpAddress IpAddress::remote_end_of(int socket) {
    return socket_end(socket, getpeername, "getpeername");
}

std::vector<IpAddress> IpAddress::of_interface(const std::string& name) {
    ifaddrs* found = nullptr;
    if (getifaddrs(&found) != 0) {
        throw call_failed(ErrorKind::unavailable, "getifaddrs", errno, "Allow netlink sockets.");
    }
    const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> list(found, freeifaddrs);
    std::vector<IpAddress> addresses;
    for (const ifaddrs* entry = list.get(); entry != nullptr; entry = entry->ifa_next) {
        const int family = entry->ifa_addr != nullptr ? entry->ifa_addr->sa_family : AF_UNSPEC;
        if (entry->ifa_name == name && (family == AF_INET || family == AF_INET6)) {
            addresses.emplace_back(entry->ifa_addr);
        }
    }
    return addresses;
}

uint16_t IpAddress::port() const {
    return ntohs(family() == AF_INET6 ? storage_.v6.sin6_port : storage_.v4.sin_port);
}

IpAddress IpAddress::with_port(uint16_t port) const {
    IpAddress copy = *this;
    (family() == AF_INET6 ? copy.storage_.v6.sin6_port : copy.storage_.v4.sin_port) = htons(port);
    return copy;
}

Gid IpAddress::as_gid() const {
    return family() == AF_INET6 ? std::bit_cast<Gid>(storage_.v6.sin6_addr)
                                : Gid::mapped(std::bit_cast<Ipv4>(storage_.v4.sin_addr));
}

bool IpAddress::is_local() const {
    const FileDescriptor probe(socket(family(), SOCK_DGRAM | SOCK_CLOEXEC, 0));
    return probe && bind(probe.get(), with_port(0).get(), size()) == 0;
}

socklen_t IpAddress::size() const {
    return family() == AF_INET6 ? sizeof(sockaddr_in6) : sizeof(sockaddr_in);
}

std::string IpAddress::host() const {
    std::array<char, NI_MAXHOST> name{};
    getnameinfo(get(), size(), name.data(), name.size(), nullptr, 0, NI_NUMERICHOST);
    return name.data();
}

std::string IpAddress::text() const {
    return family() == AF_INET6 ? fmt::format("[{}]:{}", host(), port())
                                : fmt::format("{}:{}", host(), port());
}

}  // namespace mcg::verbs
