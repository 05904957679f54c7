// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include "cx3emu/datapath/hca.hpp"

namespace cx3 {

// Sends a request of the MLX transport, in which the driver builds the headers: a datagram from
// QP0 or QP1, or an Ethernet frame from any other QP. Returns the length of what was sent.
uint64_t send_raw(Hca& hca, const QueuePair& qp, SendRequest& request);

}  // namespace cx3
