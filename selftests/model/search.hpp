// SPDX-License-Identifier: GPL-2.0-only
// The two ways of looking for a sequence that breaks a law.
#pragma once

#include "model/world.hpp"

namespace model {

struct Outcome {
    uint64_t states = 0;
    uint64_t steps = 0;
    size_t depth = 0;
    // One for each way in which a law was broken.
    std::vector<std::vector<Step>> failures;
};

// Breadth first, so each failure is a shortest one. Any one command of each step may fail.
Outcome search(const Scenario& scenario, size_t most_depth);
// A failure is cut down until no step can be left out.
Outcome wander(const Scenario& scenario, uint64_t seed, size_t steps);
// Each failure's steps in words, and then the law that they break.
std::vector<std::string> narrate(const Scenario& scenario, const Outcome& outcome);

}  // namespace model
