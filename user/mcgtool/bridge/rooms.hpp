// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <optional>

#include "mcgtool/bridge/allotment.hpp"
#include "net/network.hpp"

namespace mcg::bridge {

// A VF is not told what the others have, so unless it is given a limit it is modest.
inline constexpr std::size_t kDefaultLimitOfVf = 32;

// Otherwise the port grants promiscuous mode, and a bridge needs no help.
bool is_under_sriov(const net::Link& hardware);

// What the port has for the guests, if others have registered so many addresses on its interface.
Room read_room(const net::Link& hardware, const net::Network& network, net::RouteSocket& socket,
               std::size_t others, std::optional<std::size_t> limit);

}  // namespace mcg::bridge
