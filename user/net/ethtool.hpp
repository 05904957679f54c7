// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace mcg::net {

// `request` starts with its ETHTOOL_ command, and has room for the answer. Returns 0 or an errno.
int call_ethtool(const std::string& interface, void* request);

// One of the figures of "ethtool -S".
std::optional<std::uint64_t> driver_counter(const std::string& interface, const std::string& name);

}  // namespace mcg::net
