// SPDX-License-Identifier: GPL-2.0-only
#include "lib/measure/messages.hpp"

#include <array>

namespace mcg {

std::string_view to_string(Test test) {
    constexpr std::array<std::string_view, 7> kNames = {"mcast", "ud",  "send", "write",
                                                        "read",  "rds", "scale"};
    return kNames.at(static_cast<size_t>(test));
}

void Tally::note(uint64_t Tally::*counter, const std::string& description, uint64_t how_many) {
    constexpr size_t kMostExamples = 8;
    this->*counter += how_many;
    if (examples.size() < kMostExamples) {
        examples.push_back(description);
    }
}

}  // namespace mcg
