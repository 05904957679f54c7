// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>
#include <functional>

namespace mcg {

// Told how many steps of a long job are done. It may throw to end the job.
using ProgressHook = std::function<void(uint64_t steps)>;

}  // namespace mcg
