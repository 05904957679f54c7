// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>
#include <ctime>
#include <optional>
#include <string>
#include <vector>

#include "diagnose/facts.hpp"
#include "mlx4_mcg_netlink.h"

namespace mcg {

using CommandLine = std::vector<std::string>;

// One trouble of one host and card.
struct Finding {
    std::string_view id;
    Severity severity;
    std::string host;
    std::string card;     // its PCI address, or the name under which it was listed
    std::string subject;  // an interface, a port or a part of the table
    std::string cause;
    std::string fix;
    std::uint64_t count;
    std::vector<Evidence> evidence;
    std::vector<CommandLine> commands;  // that mend it, in this order

    // "no-link on 0000:01:00.0 (eth0) at feed7"
    std::string title() const;
};

struct Criteria {
    std::optional<std::time_t> since;  // as the readers were given it
    // In percent of a group or the table
    unsigned warn_at = MLX4_MCG_HIGH_WATER_PERCENT;
    std::optional<unsigned> critical_at;
    std::vector<std::string> ignored;  // ids
    std::optional<std::string> card;   // leaves out what is about another
};

// The gravest come first. It reads nothing but its arguments, not even the clock.
std::vector<Finding> judge(const Facts& facts, const Criteria& criteria = {});

// The verdict: info if nothing is wrong.
Severity gravest(const std::vector<Finding>& findings);

}  // namespace mcg
