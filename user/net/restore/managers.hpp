// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>

#include "host/sysfs.hpp"

// What udev, systemd-networkd and NetworkManager say in /run of an interface in the host's
// namespace. ifupdown does not watch for new interfaces, so it needs no asking.
namespace mcg::net {

// udev may yet rename it.
bool awaits_udev(std::uint32_t index, const Sysfs& root = {});
// A manager has not looked at it yet, or is setting it up.
bool awaits_manager(std::uint32_t index, const Sysfs& root = {});
// A manager runs it, and so gets its own leases.
bool has_manager(std::uint32_t index, const Sysfs& root = {});

}  // namespace mcg::net
