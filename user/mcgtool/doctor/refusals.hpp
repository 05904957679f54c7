// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <ctime>
#include <optional>

#include "mcg/card.hpp"
#include "mcgtool/doctor/finding.hpp"

// What our module knows of a card's refusals. The log is rate-limited, names no process, and
// cannot tell whether the shortage is still there.
namespace mcg {

struct RefusalTimes {
    std::optional<std::time_t> since;
    std::optional<std::time_t> table_made;  // if the log tells
};

// Completes or replaces what the findings have of this card's refusals from the log.
void check_refusals(const Card& card, RefusalTimes times, Findings& findings);

// For a finding about the table: says so if one VF has most of its groups.
void name_filling_vf(const Card& card, Finding& finding);

// For a trouble that is over. The sentence says what is so now.
void mark_as_passed(Finding& finding, const std::string& now);

}  // namespace mcg
