// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <linux/netlink.h>

#include <cstdint>
#include <string>

// Netlink attributes as the kernel would write them.
namespace mcg {

template <typename T>
std::string raw_bytes(const T& value) {
    return {reinterpret_cast<const char*>(&value), sizeof value};
}

inline std::string attribute(std::uint16_t type, const std::string& payload) {
    const nlattr header{static_cast<std::uint16_t>(sizeof(nlattr) + payload.size()), type};
    return raw_bytes(header) + payload + std::string(-payload.size() % 4, '\0');
}

inline std::string attribute(std::uint16_t type, std::uint32_t number) {
    return attribute(type, raw_bytes(number));
}

}  // namespace mcg
