// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <array>

#include "cx3emu/fabric/node.hpp"

namespace cx3 {

using Mad = std::array<uint8_t, 256>;

// The card's subnet management agent: answers a request that came in through `port`.
Mad answer_mad(Node& node, Port& port, const Mad& request);

}  // namespace cx3
