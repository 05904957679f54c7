// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <string>
#include <vector>

#include "mcg/card.hpp"
#include "mcgtool/output/console.hpp"

// Judges the cards for a monitoring system.
namespace mcg {

// In percent of a table or a group.
struct Thresholds {
    unsigned warning;
    unsigned critical;
};

struct Complaint {
    bool critical;
    std::string text;
};

// The critical ones first. Throws unavailable if no card can be judged.
std::vector<Complaint> complaints_about(const std::vector<Card>& cards, Thresholds thresholds);

// What a Nagios plugin prints, and its exit status.
struct PluginResult {
    ExitStatus status;
    std::string line;
};

PluginResult plugin_result(const std::vector<Card>& cards, Thresholds thresholds);
PluginResult plugin_failure(const Error& error);

}  // namespace mcg
