// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <optional>
#include <vector>

#include "diagnose/judge/case.hpp"

namespace mcg {

// What the log and the module's list together say of one kind of a card's refusals. The log is
// rate-limited and names no process, and the list keeps only the last few of each asker.
struct Refusals {
    Sightings sightings;
    bool is_least = false;  // there may have been more than the count
    std::string last_asker;

    bool seen() const { return sightings.seen(); }
    // Sentences for a finding's cause.
    std::string remark() const;
};

// Those that lost a join, were not provoked by a test, and that no larger limit has since cured.
Refusals refusals_for(const Case& c, const CardFacts& card, const std::vector<Cause>& causes,
                      const Sightings& logged);

}  // namespace mcg
