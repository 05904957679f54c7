// SPDX-License-Identifier: GPL-2.0-only
#include "base/regex.hpp"

#include <re2/re2.h>
#include <re2/set.h>

#include <array>
#include <stdexcept>

namespace mcg {
namespace {

constexpr int kMostGroups = 16;

re2::StringPiece piece_of(std::string_view text) {
    return {text.data(), text.size()};
}

}  // namespace

Regex::Regex(const std::string& pattern, Over units) {
    RE2::Options options(units == Over::bytes ? RE2::Latin1 : RE2::DefaultOptions);
    options.set_log_errors(false);
    compiled_ = std::make_shared<const RE2>(pattern, options);
    if (!compiled_->ok() || compiled_->NumberOfCapturingGroups() >= kMostGroups) {
        throw std::logic_error("bad pattern " + pattern);
    }
}

std::string Regex::quote(std::string_view text) {
    return RE2::QuoteMeta(piece_of(text));
}

bool Regex::occurs_in(std::string_view text) const {
    return RE2::PartialMatch(piece_of(text), *compiled_);
}

std::optional<Regex::Match> Regex::find(std::string_view text, std::size_t from) const {
    std::array<re2::StringPiece, kMostGroups> groups;
    const int count = compiled_->NumberOfCapturingGroups() + 1;
    // Asked for the groups at once, RE2 would set up its slower engine for all of the text.
    if (!compiled_->Match(piece_of(text), from, text.size(), RE2::UNANCHORED, groups.data(), 1)) {
        return std::nullopt;
    }
    if (const std::size_t start = groups[0].data() - text.data(); count > 1) {
        compiled_->Match(piece_of(text), start, start + groups[0].size(), RE2::ANCHOR_BOTH,
                         groups.data(), count);
    }
    Match match(count);
    for (int i = 0; i < count; ++i) {
        match[i] = {groups[i].data(), groups[i].size()};
    }
    return match;
}

std::string Regex::replace(std::string_view text,
                           const std::function<std::string(const Match&)>& replacement) const {
    std::string result;
    std::size_t done = 0;
    for (auto match = find(text); match && !match->front().empty(); match = find(text, done)) {
        const std::size_t start = match->front().data() - text.data();
        result.append(text.substr(done, start - done)).append(replacement(*match));
        done = start + match->front().size();
    }
    return result.append(text.substr(done));
}

std::string Regex::replace(std::string text, const char* replacement) const {
    RE2::GlobalReplace(&text, *compiled_, replacement);
    return text;
}

struct RegexSet::Compiled {
    RE2::Set set{RE2::Options(RE2::Latin1), RE2::UNANCHORED};
};

RegexSet::RegexSet(const std::vector<std::string>& patterns) {
    const auto compiled = std::make_shared<Compiled>();
    for (const std::string& pattern : patterns) {
        if (compiled->set.Add(pattern, nullptr) < 0) {
            throw std::logic_error("bad pattern " + pattern);
        }
    }
    if (!compiled->set.Compile()) {
        throw std::logic_error("too many patterns");
    }
    compiled_ = compiled;
}

std::vector<int> RegexSet::matching(std::string_view text) const {
    std::vector<int> places;
    compiled_->set.Match(piece_of(text), &places);
    return places;
}

}  // namespace mcg
