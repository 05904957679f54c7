// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include "cx3emu/fabric/mad.hpp"
#include "cx3emu/fabric/node.hpp"

namespace cx3 {

// The card's subnet management agent: answers a request that came in through `port`.
Mad answer_mad(Node& node, Port& port, const Mad& request);

}  // namespace cx3
