// SPDX-License-Identifier: GPL-2.0-only
#include "base/strings.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <charconv>
#include <cmath>
#include <numeric>

namespace mcg {
namespace {

// Insertions, deletions, replacements and swaps of neighbours each cost one.
std::size_t edit_distance(std::string_view a, std::string_view b) {
    std::vector<std::size_t> older(b.size() + 1);
    std::vector<std::size_t> old(b.size() + 1);
    std::vector<std::size_t> row(b.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (std::size_t i = 1; i <= a.size(); ++i) {
        older.swap(old);
        old.swap(row);
        row[0] = i;
        for (std::size_t j = 1; j <= b.size(); ++j) {
            row[j] = std::min({old[j] + 1, row[j - 1] + 1, old[j - 1] + (a[i - 1] != b[j - 1])});
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
                row[j] = std::min(row[j], older[j - 2] + 1);
            }
        }
    }
    return row.back();
}

}  // namespace

std::string_view trimmed(std::string_view text) {
    constexpr std::string_view kBlanks = " \t\r\n";
    text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
    return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
    std::vector<std::string_view> pieces;
    std::size_t start = text.find_first_not_of(separators);
    while (start != std::string_view::npos) {
        const std::size_t end = text.find_first_of(separators, start);
        pieces.push_back(text.substr(start, end - start));
        start = text.find_first_not_of(separators, end);
    }
    return pieces;
}

std::string join(const std::vector<std::string>& pieces, std::string_view separator) {
    return fmt::format("{}", fmt::join(pieces, separator));
}

void remember(std::vector<std::string>& known, const std::string& text, std::size_t most) {
    if (known.size() < most && !includes(known, text)) {
        known.push_back(text);
    }
}

std::optional<std::uint64_t> parse_unsigned(std::string_view text, int base) {
    std::uint64_t number = 0;
    const char* end = text.data() + text.size();
    const auto result = std::from_chars(text.data(), end, number, base);
    if (result.ec != std::errc() || result.ptr != end) {
        return std::nullopt;
    }
    return number;
}

std::optional<std::string> nearest_word(std::string_view word,
                                        const std::vector<std::string>& candidates) {
    std::optional<std::string> nearest;
    std::size_t limit = std::min<std::size_t>(word.size() / 3 + 1, 3);
    for (const std::string& candidate : candidates) {
        const bool abbreviated = word.size() > 1 && candidate.starts_with(word);
        const std::size_t distance = abbreviated ? 1 : edit_distance(word.substr(0, 64), candidate);
        if (distance < limit || (distance == limit && !nearest)) {
            nearest = candidate;
            limit = distance;
        }
    }
    return nearest;
}

std::string count_text(std::uint64_t number, std::string_view singular, std::string_view plural) {
    const std::string many = plural.empty() ? fmt::format("{}s", singular) : std::string(plural);
    return fmt::format("{} {}", number, number == 1 ? singular : many);
}

std::string scaled_text(double number, double step, std::initializer_list<const char*> units) {
    const auto* unit = units.begin();
    while (number >= step - 0.5 && unit + 1 != units.end()) {
        number /= step;
        ++unit;
    }
    const bool whole = number == std::floor(number) || number >= 99.95;
    const int decimals = whole ? 0 : number >= 9.995 ? 1 : 2;
    return fmt::format("{:.{}f} {}", number, decimals, *unit);
}

std::string bytes_text(std::uint64_t number) {
    return scaled_text(static_cast<double>(number), 1024, {"B", "KiB", "MiB", "GiB", "TiB"});
}

}  // namespace mcg
