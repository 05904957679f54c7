// SPDX-License-Identifier: GPL-2.0-only
#include "lib/measure/messages.hpp"

namespace mcg {

void Tally::note(uint64_t Tally::*counter, const std::string& description, uint64_t how_many) {
    constexpr size_t kMostExamples = 8;
    this->*counter += how_many;
    if (examples.size() < kMostExamples) {
        examples.push_back(description);
    }
}

}  // namespace mcg
