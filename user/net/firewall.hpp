// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <string>
#include <vector>

#include "net/address.hpp"

namespace mcg::net {

// A chain of nftables or iptables that sees arriving packets, and has rules or drops by default.
struct FilterChain {
    std::string family;  // as nft names it
    std::string table;
    std::string name;
    bool drops_by_default = false;
    bool is_legacy = false;
    bool sees_delivered = false;  // what is on its way to a socket
    bool sees_bridged = false;

    bool sees(const Ip& group) const;
    // "inet filter input"
    std::string text() const;
    std::vector<std::string> command_to_accept(const Ip& group) const;
};

// In the namespace that the thread is in. It makes the kernel load no module.
std::vector<FilterChain> read_filter_chains();

}  // namespace mcg::net
