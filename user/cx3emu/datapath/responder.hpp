// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include "cx3emu/datapath/hca.hpp"

namespace cx3 {

// Takes a packet from a port to the QPs that it is for, and returns the answer if one is due.
Reply respond(Hca& hca, Port& port, const Packet& packet, bool looped_back);

}  // namespace cx3
