// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "mcg/gid.hpp"

namespace mcg {

// What a flow rule matches, from the contents of MLX4_MCG_A_MATCH.
class FlowMatch {
public:
    explicit FlowMatch(std::string attributes) : attributes_(std::move(attributes)) {}

    // As a person would write it: "udp 239.1.2.3:5000 vlan 10".
    std::string text() const;
    // If the rule names the whole of it.
    std::optional<Ipv4> destination_ip() const;
    std::optional<std::uint16_t> destination_port() const;
    std::optional<std::string> destination_mac() const;
    // It takes what no other rule does, which a port can do in any steering mode.
    bool is_default() const;

    auto operator<=>(const FlowMatch&) const = default;  // NOLINT(modernize-use-nullptr)

private:
    std::string attributes_;
};

}  // namespace mcg
