// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace mcg {

struct Need {
    std::optional<std::uint64_t> qps;  // absent: keep the entry size
    std::uint64_t groups = 1;
    bool shrink = false;
};

// What one card has in force, and what its firmware allows.
struct CardLimits {
    std::optional<unsigned> log_size;
    std::optional<unsigned> log_num;
    std::optional<std::uint64_t> max_qps;
    std::optional<std::uint64_t> max_entries;
};

// The smallest setting that holds the need or, failing that, the one that comes closest.
struct Plan {
    unsigned log_size;
    unsigned log_num;
    unsigned entries;  // fewer than 2^log_num if the firmware says so
    bool holds_qps;
    bool holds_groups;
    bool limited_by_firmware;
    bool kept_larger;                   // than the need, because a card has that in force
    bool already_holds;                 // every card has this setting in force
    std::vector<std::string> settings;  // for "mcgtool config set"

    bool holds() const { return holds_qps && holds_groups; }
};

// A module parameter is for all cards, so the plan must suit each of them.
Plan make_plan(const Need& need, const std::vector<CardLimits>& cards);

// How many groups fit if the hash scatters them evenly, with a margin of six standard deviations.
unsigned likely_groups(unsigned entries);

}  // namespace mcg
