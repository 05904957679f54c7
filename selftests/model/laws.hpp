// SPDX-License-Identifier: GPL-2.0-only
// What must hold, judged by the card's contents. Each of these throws a Violation.
#pragma once

#include "model/state.hpp"

namespace model {

void require_of(bool holds, const State& state, size_t join, const char* otherwise);

// After every command.
void check_safety(const State& state);
// When a join is lost for good, and no failure is to blame. Stock's model has been offered it.
void check_refusal(const State& state, size_t join);
// After every step.
void check_rest(const State& state, driver* table);

std::string describe(const Scenario& scenario, size_t join);
std::string function_name(size_t function);

}  // namespace model
