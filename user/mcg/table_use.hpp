// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

#include "mcg/card.hpp"

// What a host really asks of a card's table.
namespace mcg {

// The most that is known to have been asked for. A job that gave up at its first refusal may have
// wanted more.
struct ObservedUse {
    std::uint64_t qps;  // in one group
    std::uint64_t groups;
    std::uint64_t refusals;  // for want of room, since the probe
    // When the peaks began. A driver that does not say has no peak of the groups either.
    std::optional<std::chrono::system_clock::time_point> since;
};

// Absent unless the driver shows its table.
std::optional<ObservedUse> observed_use(const Card& card);

// Why what the table holds now would not fit a smaller one of this shape, as a sentence.
std::optional<std::string> why_too_small(const Card& card, unsigned log_size, unsigned log_num);

}  // namespace mcg
