// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "mcgtool/cli/command.hpp"
#include "mcgtool/table/state.hpp"
#include "mcgtool/tuning/planner.hpp"

namespace mcg {

// Plans for these devices, of which there may be none, and explains the result.
Outcome report_plan(const Need& need, const std::vector<TableState>& devices,
                    std::optional<std::uint64_t> available_memory);

}  // namespace mcg
