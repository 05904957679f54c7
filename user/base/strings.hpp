// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace mcg {

inline bool contains(std::string_view text, std::string_view part) {
    return text.find(part) != std::string_view::npos;
}

template <typename Items, typename Item>
bool includes(const Items& items, const Item& item) {
    return std::find(std::begin(items), std::end(items), item) != std::end(items);
}

// What the function makes of each item.
template <typename Items, typename Function>
auto transformed(const Items& items, Function function) {
    std::vector<std::decay_t<std::invoke_result_t<Function, decltype(*std::begin(items))>>> results;
    std::ranges::transform(items, std::back_inserter(results), function);
    return results;
}

// Keeps the first so many texts that differ.
void remember(std::vector<std::string>& known, const std::string& text, std::size_t most);

inline std::string_view base_name(std::string_view path) {
    return path.substr(path.rfind('/') + 1);
}

std::string_view trimmed(std::string_view text);

// The non-empty pieces between any of the separators.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);

std::string join(const std::vector<std::string>& pieces, std::string_view separator);

// The whole text as an unsigned number with no prefix.
std::optional<std::uint64_t> parse_unsigned(std::string_view text, int base = 10);

// The candidate that a mistyped word most likely meant, if any is near enough.
std::optional<std::string> nearest_word(std::string_view word,
                                        const std::vector<std::string>& candidates);

// "1 QP", "56 QPs". The plural defaults to the singular and an s.
std::string count_text(std::uint64_t number, std::string_view singular,
                       std::string_view plural = {});

// Three significant digits in the largest unit that keeps the number at one or more.
std::string scaled_text(double number, double step, std::initializer_list<const char*> units);

// "512 B", "2 MiB", "1.50 GiB"
std::string bytes_text(std::uint64_t number);

}  // namespace mcg
