// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>
#include <ctime>
#include <optional>
#include <string>
#include <vector>

namespace mcg {

// A piece of the input exactly as it was given, or a figure that was read from the running host.
struct Evidence {
    std::string source;
    std::uint64_t line = 0;  // 0 if the source has no lines
    std::string text;
};

inline constexpr std::size_t kMostEvidence = 3;

// As many of the first, and then of the second, as a finding shows.
std::vector<Evidence> together(std::vector<Evidence> first, const std::vector<Evidence>& second);

// All the times that a log said one thing.
struct Sightings {
    std::uint64_t count = 0;          // without the lines that only go with another
    std::uint64_t earlier = 0;        // before --since, and so not in the count
    std::uint64_t place = 0;          // of the last among all the lines that were read
    std::optional<std::time_t> time;  // of the last, on the running host
    std::vector<Evidence> evidence;   // none if all were before --since

    bool seen() const { return !evidence.empty(); }
    void add(const Sightings& more);
};

}  // namespace mcg
