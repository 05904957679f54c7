// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace re2 {
class RE2;
}

namespace mcg {

// An RE2 pattern, which takes linear time on any input.
class Regex {
public:
    enum class Over { bytes, utf8 };
    // The whole match, then each group. A group that took no part has no data().
    using Match = std::vector<std::string_view>;

    explicit Regex(const std::string& pattern, Over units = Over::bytes);
    // A pattern that matches just this text.
    static std::string quote(std::string_view text);

    bool occurs_in(std::string_view text) const;
    std::optional<Match> find(std::string_view text, std::size_t from = 0) const;
    std::string replace(std::string_view text,
                        const std::function<std::string(const Match&)>& replacement) const;
    // In the replacement, \1 stands for the first group.
    std::string replace(std::string text, const char* replacement) const;

private:
    std::shared_ptr<const re2::RE2> compiled_;
};

// Tells in one pass which of many patterns occur in a text.
class RegexSet {
public:
    explicit RegexSet(const std::vector<std::string>& patterns);

    // Their places in the list, in no order.
    std::vector<int> matching(std::string_view text) const;

private:
    struct Compiled;
    std::shared_ptr<const Compiled> compiled_;
};

}  // namespace mcg
