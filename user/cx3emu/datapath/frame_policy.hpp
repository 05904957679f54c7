// SPDX-License-Identifier: GPL-2.0-only
// What a host imposes on a VF's frames: a VLAN and a source address. It writes both into the
// context of each of the VF's QPs, so they hold however a frame was steered there.
#pragma once

#include "cx3emu/datapath/hca.hpp"

namespace cx3 {

// Gives the `length` bytes of headers of an outgoing frame any forced tag, and returns their new
// length. Nothing if the QP may not send the frame.
std::optional<size_t> police_outgoing(Hca& hca, const QueuePair& qp, Headers& headers,
                                      size_t length);

// The frame as the QP is to see it, until the next call. Null if the QP may not receive it.
const Payload* police_incoming(Hca& hca, const QueuePair& qp, const Payload& frame);

}  // namespace cx3
