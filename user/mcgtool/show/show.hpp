// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "mcg/group_list.hpp"
#include "mcg/sources.hpp"
#include "mcgtool/output/record.hpp"

namespace mcg {

// "group_full", as JSON keys and metrics have it.
std::string cause_key(Cause cause);

// One card's section of "mcgtool show".
Record card_report(const Card& card, const std::optional<GroupList>& fullest,
                   const GroupNamer& namer);

}  // namespace mcg
