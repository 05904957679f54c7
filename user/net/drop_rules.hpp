// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "net/link.hpp"

namespace mcg::net {

// A flow rule that was given to the card with "ethtool -N ... action -1". It looks at the fields
// that are present.
struct DropRule {
    std::uint32_t location = 0;
    std::optional<Mac> mac;
    std::optional<Ip> destination;
    std::optional<Ip> source;
    std::optional<std::uint16_t> port;
    std::optional<std::uint16_t> vlan;

    bool covers(const Ip& group) const;
};

// Of an interface in the namespace that the thread is in. It needs CAP_NET_ADMIN.
std::vector<DropRule> read_drop_rules(const Link& link);

}  // namespace mcg::net
