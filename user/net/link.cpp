// SPDX-License-Identifier: GPL-2.0-only
#include "net/link.hpp"

#include <linux/if.h>

namespace mcg::net {

bool Link::is_up() const {
    return (flags & IFF_UP) != 0;
}

bool Link::has_carrier() const {
    return (flags & IFF_LOWER_UP) != 0;
}

bool Link::is_loopback() const {
    return (flags & IFF_LOOPBACK) != 0;
}

bool Link::takes_all_multicast() const {
    return is_promiscuous || (flags & IFF_ALLMULTI) != 0;
}

// IPoIB's broadcast address is a QP number and an MGID, which holds the P_Key.
std::optional<std::uint16_t> Link::pkey() const {
    constexpr std::size_t kIpoibAddressBytes = 20;
    if (broadcast.size() != kIpoibAddressBytes) {
        return std::nullopt;
    }
    return static_cast<std::uint8_t>(broadcast[8]) << 8 | static_cast<std::uint8_t>(broadcast[9]);
}

}  // namespace mcg::net
