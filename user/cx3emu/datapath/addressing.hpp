// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include "cx3emu/datapath/queue_pair.hpp"
#include "cx3emu/fabric/port.hpp"

namespace cx3 {

constexpr size_t kDatagramSegmentSize = 48;

// These fill in where a packet comes from and where it goes.

// By the path in the QP's context.
void address_to_peer(Packet& packet, const QueuePair& qp, const Port& port);
// By the address vector in a work request's datagram segment.
void address_datagram(Packet& packet, const QueuePair& qp, const Port& port, ConstBytes segment);

}  // namespace cx3
