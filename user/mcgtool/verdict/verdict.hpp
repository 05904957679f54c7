// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <vector>

#include "diagnose/judge.hpp"
#include "diagnose/read/live.hpp"
#include "mcgtool/cli/command.hpp"

// What the commands that call the judge have in common.
namespace mcg {

void add_ignore_option(cli::Command& command, Criteria& criteria);

// Leaves out what is slow to read and would not be judged.
LiveReading reading_for(const Criteria& criteria);

Record finding_record(const Finding& finding);
Record describe(const std::vector<Finding>& findings);

}  // namespace mcg
