// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <optional>

#include "cx3emu/datapath/hca.hpp"

namespace cx3 {

// The next request from the QP's receive queue or its SRQ. Nothing if none is posted, or if the
// queue cannot be read, in which case the QP fails.
std::optional<ReceiveRequest> take_receive(Hca& hca, QueuePair& qp);

// Copies `data` into a receive request, after `header_room` bytes that start with `header`, and
// posts `completion` with the length filled in. If the request is at fault, it completes in error
// instead, the QP fails, and the syndrome is returned.
std::optional<Syndrome> deliver(Hca& hca, QueuePair& qp, const ReceiveRequest& request,
                                size_t header_room, ConstBytes header, const Payload& data,
                                Completion completion);

// Posts a successful receive completion for the message in `buffer`, subject to the switches that
// drop, duplicate or corrupt one.
void complete_receive(Hca& hca, QueuePair& qp, Completion completion, const Payload& buffer,
                      size_t header_room);

}  // namespace cx3
