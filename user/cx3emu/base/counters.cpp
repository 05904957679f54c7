// SPDX-License-Identifier: GPL-2.0-only
#include "cx3emu/base/counters.hpp"

#include <fmt/format.h>

namespace cx3 {
namespace {

#define CX3_NAME(name) #name,
constexpr std::array kStatisticNames{CX3_STATISTICS(CX3_NAME)};
constexpr std::array kMistakeNames{CX3_MISTAKES(CX3_NAME)};
#undef CX3_NAME

// A guest must not be able to fill the host's disk.
constexpr uint64_t kLogLinesPerMistake = 10;

}  // namespace

void Counters::note(std::string_view where, const GuestError& error) {
    const auto kind = static_cast<size_t>(error.mistake);
    const uint64_t seen = ++mistakes_[kind];
    if (seen <= kLogLinesPerMistake) {
        log_(fmt::format("{}: {}: {} ({:#x}){}", where, kMistakeNames[kind], error.what,
                         error.value, seen == kLogLinesPerMistake ? "; only counting now" : ""));
    }
}

std::string Counters::report() const {
    std::string lines;
    for (size_t i = 0; i < statistics_.size(); ++i) {
        lines += fmt::format("{} {}\n", kStatisticNames[i], statistics_[i]);
    }
    for (size_t i = 0; i < mistakes_.size(); ++i) {
        lines += fmt::format("{} {}\n", kMistakeNames[i], mistakes_[i]);
    }
    return lines;
}

}  // namespace cx3
