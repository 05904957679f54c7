// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include "cx3emu/datapath/hca.hpp"

namespace cx3 {

// Executes or flushes a QP's posted sends, as its state demands. What does not fit one turn, or
// has to be retried, goes on later by the QP's timer.
void run_send_queue(Hca& hca, QueuePair& qp);

}  // namespace cx3
