// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "host/modprobe.hpp"
#include "mcg/card.hpp"

// A card's own sizes, which the parameter mcg_per_card lists as ADDRESS/NAME=VALUE,...
namespace mcg {

struct CardSetting {
    std::string address;
    std::string name;
    unsigned value;

    std::string text() const;
};

// The items of the mcg_per_card that counts.
std::vector<std::string> per_card_items(const std::vector<Assignment>& assignments);
// Absent for an item that the driver ignores.
std::optional<CardSetting> parse_card_setting(const std::string& item);
// Those that count: of two for the same card and name, the later.
std::vector<CardSetting> card_settings(const std::vector<Assignment>& assignments);

// One of a card's two sizes, at each step from modprobe.d to the table.
struct CardSize {
    HostDevice device;
    std::string name;     // log_mcg_size or log_num_mcg
    unsigned configured;  // for the next load
    unsigned at_load;
    unsigned asked;  // at load, or through devlink at the last reload
    unsigned in_force;
    unsigned next_reload;  // devlink's value

    // A limit may keep a size that was asked for out of force, and that is no pending change.
    bool differs() const { return configured != asked && configured != in_force; }
    bool awaits_reload() const { return next_reload != asked && next_reload != in_force; }
    // Sizes 7 and 12 need the stock parameter.
    bool devlink_can_set() const;
    std::string setting(unsigned value) const;
};

// None unless our driver lays out the card's table and answers for it.
std::vector<CardSize> sizes_of(const Card& card, const std::vector<Assignment>& configured,
                               const Sysfs& root = {});
std::vector<CardSize> sizes_of(const std::vector<Card>& cards,
                               const std::vector<Assignment>& configured, const Sysfs& root = {});

// What these options ask of the card at this address, or else the default.
unsigned size_under(const std::vector<Assignment>& options, const std::string& address,
                    const std::string& name);

}  // namespace mcg
