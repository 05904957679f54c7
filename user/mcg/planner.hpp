// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "mcg/card.hpp"
#include "mcg/table_use.hpp"

// The only place that says which setting helps.
namespace mcg {

struct Need {
    std::optional<std::uint64_t> qps;  // absent: keep the entry size
    std::uint64_t groups = 1;
    bool shrink = false;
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

// Adds what the interfaces of the host and of so many VFs take, with no application running.
Need with_functions(Need need, std::uint32_t vfs, const std::vector<Card>& cards);

inline constexpr unsigned kHeadroomPercent = 25;

// Raises the need to what was seen, and by as much of the headroom as these cards can give.
Need with_observed(Need need, const ObservedUse& seen, const std::vector<Card>& cards);

// Whether the table that the card has now holds the need. Absent if its size is not known.
std::optional<bool> holds_now(const Need& need, const Card& card);

// The card as it would be if its driver were not asked for DMFS.
Card without_dmfs(const Card& card);

// A module parameter is for all cards, so the plan must suit each of them.
Plan make_plan(const Need& need, const std::vector<Card>& cards);

// Why no parameter of this host changes the card's limits, if that is so.
std::optional<std::string> why_fixed(const Card& card);

// Why the plan does not hold the need, and what to do instead.
std::string shortfall(const Need& need, const Plan& plan);

struct Remedy {
    std::optional<std::string> setting;  // "log_mcg_size=9"
    std::string advice;
};

// What would let a group on this card hold so many QPs, or its table so many groups.
Remedy remedy_for_qps(const Card& card, std::uint64_t qps);
Remedy remedy_for_groups(const Card& card, std::uint64_t groups);
// The next step up from what the card has, for when the need is not known.
Remedy remedy_for_full_group(const Card& card);
Remedy remedy_for_full_table(const Card& card);

// How many groups fit if the hash scatters them evenly, with a margin of six standard deviations.
unsigned likely_groups(unsigned entries);

}  // namespace mcg
