// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include "lib/verbs/port.hpp"
#include "lib/verbs/subnet_refusal.hpp"

namespace mcg {

// Asks the subnet administrator for a group's record. That takes access to /dev/infiniband/umad*,
// which by default only root has.
GroupLookup look_up_group(const Port& port, const Gid& mgid);

}  // namespace mcg
