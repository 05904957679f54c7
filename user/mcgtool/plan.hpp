// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "mcg/group_list.hpp"
#include "mcg/planner.hpp"
#include "mcg/sources.hpp"
#include "mcgtool/output/console.hpp"

namespace mcg {

// Plans for these devices, of which there may be none, and explains the result.
Outcome report_plan(const Need& need, const std::vector<Card>& devices,
                    std::optional<std::uint64_t> available_memory, bool for_one_card = false);

// What the card would hold in B0, and which of its rules would stop working there.
Record report_leaving_dmfs(const Need& need, const Card& card, const GroupList& rules);

}  // namespace mcg
