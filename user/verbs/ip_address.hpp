// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <netinet/in.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "mcg/gid.hpp"

namespace mcg::verbs {

// An IPv4 or IPv6 address and port, as the socket calls take it.
class IpAddress {
public:
    IpAddress() = default;
    // Copies an AF_INET or AF_INET6 address. An IPv4-mapped one becomes plain IPv4.
    explicit IpAddress(const sockaddr* address);
    explicit IpAddress(const Gid& gid);

    // Resolves HOST, HOST:PORT, an IPv6 address or [ADDRESS]:PORT. Throws bad_input.
    static IpAddress resolve(std::string_view text, uint16_t default_port);
    static IpAddress local_end_of(int socket);
    static IpAddress remote_end_of(int socket);
    static std::vector<IpAddress> of_interface(const std::string& name);

    int family() const { return storage_.any.sa_family; }
    uint16_t port() const;
    IpAddress with_port(uint16_t port) const;
    Gid as_gid() const;
    bool is_link_local() const {
        return family() == AF_INET6 && IN6_IS_ADDR_LINKLOCAL(&storage_.v6.sin6_addr);
    }
    // Whether it belongs to this host, in this network namespace.
    bool is_local() const;

    const sockaddr* get() const { return &storage_.any; }
    socklen_t size() const;
    std::string host() const;
    std::string text() const;  // with the port

private:
    union {
        sockaddr_in6 v6;
        sockaddr_in v4;
        sockaddr any;
    } storage_{};
};

}  // namespace mcg::verbs
