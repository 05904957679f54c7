// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <string>
#include <vector>

#include "diagnose/judge.hpp"
#include "mcgtool/output/console.hpp"

// The judge's verdict, in the forms that monitoring systems take.
namespace mcg {

struct Health {
    std::vector<Card> cards;  // also other devices, which are not judged
    Facts facts;
    std::vector<Finding> findings;
};

// Reads and judges the host. The devices are those to be shown.
Health check_health(const std::vector<HostDevice>& devices, const Criteria& criteria);

// A sentence for each error and warning. Throws unavailable if there is none, and no card shows its
// table: a check that cannot see must not pass.
std::vector<std::string> problems_in(const Health& health);

// The text exposition format. A figure that is not known has no sample.
std::string to_prometheus(const Health& health);

// What a Nagios plugin prints, and its exit status.
struct PluginResult {
    ExitStatus status;
    std::string line;
};

PluginResult plugin_result(const Health& health, const Criteria& criteria);
PluginResult plugin_failure(const Error& error);

}  // namespace mcg
