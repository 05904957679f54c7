// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>
#include <vector>

#include "net/address.hpp"
#include "net/route_message.hpp"

namespace mcg::net {

// What "ip link set PORT vf N" has given a VF on one port.
struct VfSettings {
    std::uint32_t number = 0;
    Mac mac{};  // all zero unless one is assigned
    std::uint32_t vlan = 0;
    std::uint32_t priority = 0;
    std::uint16_t vlan_protocol = 0;  // in wire order
    std::uint32_t least_rate = 0;
    std::uint32_t most_rate = 0;
    std::uint32_t checks_source = 0;
    std::uint32_t link_state = 0;

    bool operator==(const VfSettings&) const = default;
};

// From describe_link() of the host's interface on that port.
std::vector<VfSettings> parse_vf_settings(const Message& link);

// The RTM_SETLINK that changes what differs, and nothing else: the driver would carry a default
// that is set through one port over to a VF that has only the other.
Message vf_request(std::uint32_t index, const VfSettings& now, const VfSettings& wanted);

}  // namespace mcg::net
