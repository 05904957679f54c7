// SPDX-License-Identifier: GPL-2.0-only
// The project holds no copy of the drivers, so it knows each message by a fingerprint: the FNV-1a
// hash of its first six words, or of more where those do not tell its level. The words are those
// of the longest run that no "%s" interrupts. A short run is tied to the message's start with "^"
// and to its end with "$", where it stands there. The lowest bit is set for an error.
#include "diagnose/read/message_levels.hpp"

#include <algorithm>
#include <cctype>
#include <cstdint>
#include <string>
#include <vector>

namespace mcg {
namespace {

constexpr std::uint32_t kFingerprints[] = {
#include "diagnose/read/message_levels.inc"
};

constexpr std::size_t kMostWords = 16;
constexpr std::uint32_t kEmptyHash = 0x811c9dc5;

std::uint32_t with_word(std::uint32_t hash, std::string_view word) {
    constexpr std::uint32_t kPrime = 0x01000193;
    for (const unsigned char byte : word) {
        hash = (hash ^ static_cast<std::uint32_t>(std::tolower(byte))) * kPrime;
    }
    return (hash ^ ' ') * kPrime;
}

// Without those that may be numbers.
std::vector<std::string_view> words_in(std::string_view text) {
    std::vector<std::string_view> words;
    const auto is_in_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
    for (const char* start = text.begin(); start != text.end();) {
        const char* end = std::find_if_not(start, text.end(), is_in_word);
        if (std::none_of(start, end, [](unsigned char c) { return std::isdigit(c); }) &&
            !std::all_of(start + (start != end && (*start == 'x' || *start == 'X') ? 1 : 0), end,
                         [](unsigned char c) { return std::isxdigit(c); })) {
            words.emplace_back(start, end);
        }
        start = std::find_if(end, text.end(), is_in_word);
    }
    return words;
}

}  // namespace

std::optional<bool> is_error_in_source(std::string_view message) {
    const std::vector<std::string_view> words = words_in(message);
    std::optional<bool> is_error;
    std::size_t best = 0;
    // The match that is surest of itself wins, and a tie counts each end as half a word.
    const auto look_up = [&](std::uint32_t hash, std::size_t weight) {
        const auto* found = std::ranges::lower_bound(kFingerprints, hash & ~1U);
        if (weight > best && found != std::end(kFingerprints) && (*found ^ hash) <= 1) {
            best = weight;
            is_error = (*found & 1) != 0;
        }
    };
    const auto walk = [&](std::size_t first, std::uint32_t hash, std::size_t weight) {
        for (std::size_t i = first; i < std::min(words.size(), first + kMostWords); ++i) {
            hash = with_word(hash, words[i]);
            look_up(hash, weight += 2);
            if (i + 1 == words.size()) {
                look_up(with_word(hash, "$"), weight + 1);
            }
        }
    };
    walk(0, with_word(kEmptyHash, "^"), 1);
    for (std::size_t first = 0; 2 * (words.size() - first) + 1 > best && first < words.size();
         ++first) {
        walk(first, kEmptyHash, 0);
    }
    return is_error;
}

}  // namespace mcg
