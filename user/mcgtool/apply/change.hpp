// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "host/card_users.hpp"
#include "mcg/card_sizes.hpp"
#include "mcg/driver_config.hpp"
#include "mcgtool/apply/reload.hpp"
#include "mcgtool/output/record.hpp"

namespace mcg {

// What is to be done to one card, and what came of it.
struct CardChange {
    Card card;
    std::vector<CardSize> sizes;
    TableShape wanted;
    bool needs_reload = false;
    std::optional<std::string> too_small;  // why the present use does not fit
    bool is_unfinished = false;            // an earlier run has begun it
    bool was_agreed_to = false;            // in that run
    CardUsers users;
    std::uint64_t unseen_groups = 0;  // that none of the users above can account for
    ReloadJob job;

    ReloadResult result;
    std::optional<std::string> failure;

    bool has_work() const { return needs_reload || is_unfinished; }
    bool breaks_something() const { return needs_reload && (!users.empty() || unseen_groups != 0); }
    bool needs_force() const { return breaks_something() && !was_agreed_to; }
    bool resets_machines() const;
};

inline bool is_in_force(const CardSize& size) {
    return size.in_force == size.configured;
}

CardChange plan_change(const Card& card, const DriverConfig& config, const Journal& journal);
// Plans it again, for a card that stands in the same network as one that has been reloaded.
void look_again(CardChange& change, const Journal& journal);
void carry_out_change(CardChange& change, const DriverConfig& config, Journal& journal);

Record changes_record(const std::vector<CardChange>& changes);

}  // namespace mcg
