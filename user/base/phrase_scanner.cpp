// SPDX-License-Identifier: GPL-2.0-only
#include "base/phrase_scanner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <span>

#include "base/strings.hpp"

namespace mcg {
namespace {

constexpr std::size_t kOpeningLength = 6;
constexpr std::size_t kLongestField = 80;
constexpr std::size_t kLookBehind = 96;
// Of a very long line, only so much on either side of a match is shown.
constexpr std::size_t kContext = 160;
// No match, however padded, reaches further than this either way.
constexpr std::size_t kReach = 2048;
constexpr std::size_t kBatch = 64 * 1024;

// What a phrase matches across, besides control characters.
constexpr std::string_view kFillers = " \"#'*=>\\`|";
constexpr const char* kFiller = R"([\x00- "#'*=>\\`|]*)";

std::string field_pattern(char kind, bool ends_phrase) {
    if (kind == '}') {
        return R"(([^\[]*?))";  // '[' starts a new time stamp
    }
    const char* first = kind == 'n' ? R"(\d)" : kind == 'v' ? R"([\d.])" : R"(\w)";
    const std::string run = fmt::format(R"((?:{}{}))", first, kind == 'n' ? "" : "|-");
    const std::string whole =
        (kind == 'n' ? fmt::format("(?:-{})?", kFiller) : std::string()) + run + "+";
    // "--" starts a mail's signature.
    const std::string rest =
        fmt::format(R"([ \t]*\n{}{}{}{}*)", kFiller, kind == 'n' ? "" : "-?", first, run);
    // With no text to follow it, a field goes on after a line end only if little else does.
    return ends_phrase ? fmt::format(R"((?:({0}(?:{1})+){2}[\n(]|({0})))", whole, rest, kFiller)
                       : fmt::format("({}(?:{})*)", whole, rest);
}

std::string phrase_pattern(std::string_view phrase) {
    std::string pattern = "(?i)^";
    for (std::size_t field = 0; (field = phrase.find('{')) != std::string_view::npos;) {
        const char kind = phrase[field + 1];
        pattern += literal_pattern(phrase.substr(0, field)) + kFiller;
        phrase.remove_prefix(phrase.find('}') + 1);
        pattern += field_pattern(kind, phrase.empty()) + (phrase.empty() ? "" : kFiller);
    }
    return pattern + literal_pattern(phrase);
}

std::string_view opening_of(std::string_view phrase) {
    return phrase.substr(0, phrase.find('{'));
}

std::string any_opening(const std::vector<std::string_view>& phrases) {
    const auto openings = transformed(
        phrases, [](std::string_view phrase) { return literal_pattern(opening_of(phrase)); });
    return join(openings, "|");
}

PhraseMatch located(std::size_t phrase, std::string_view text, std::size_t start,
                    std::size_t length) {
    const std::size_t context = std::min(start, kContext);
    const std::size_t first =
        start - context + (text.substr(start - context, context).rfind('\n') + 1);
    const std::size_t end = start + length;
    return {.phrase = phrase,
            .lines = text.substr(
                first, end + std::min(text.substr(end, kContext).find('\n'), kContext) - first),
            .lead = text.substr(first, start - first),
            .rest = text.substr(start, kReach),
            .offset = start};
}

std::optional<PhraseMatch> match_at(std::size_t phrase, const Regex& whole, std::string_view text,
                                    std::size_t start) {
    const auto groups = whole.find(text.substr(start, kReach));
    if (!groups) {
        return std::nullopt;
    }
    PhraseMatch match = located(phrase, text, start, trimmed(groups->front()).size());
    for (const std::string_view group : std::span(*groups).subspan(1)) {
        if (group.data() != nullptr &&
            match.fields.emplace_back(squeezed(group)).size() > kLongestField) {
            return std::nullopt;
        }
    }
    const std::size_t behind = std::min(start, kLookBehind);
    match.before = squeezed(text.substr(start - behind, behind));
    return match;
}

}  // namespace

std::string squeezed(std::string_view text) {
    // Each byte in lower case, or 0 if it is squeezed out.
    static constexpr auto kKept = [] {
        std::array<char, 256> table{};
        for (std::size_t byte = ' '; byte < table.size(); ++byte) {
            table[byte] = static_cast<char>(byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : byte);
        }
        for (const char filler : kFillers) {
            table[filler] = 0;
        }
        return table;
    }();
    std::string kept(text);
    char* end = kept.data();
    for (const unsigned char byte : text) {
        *end = kKept[byte];
        end += *end != 0 ? 1 : 0;
    }
    kept.resize(end - kept.data());
    return kept;
}

std::string literal_pattern(std::string_view text) {
    const auto quoted = [](char c) { return Regex::quote({&c, 1}); };
    return join(transformed(squeezed(text), quoted), kFiller);
}

std::string wrappable(const std::string& pattern) {
    return Regex("~").replace(pattern, R"((?:\\n[ \\t>|]*))");
}

Phrases::Phrases(const std::vector<std::string_view>& phrases, const std::string& marks)
    : marks_("^(?:" + marks + ")"), openings_("(?i)" + any_opening(phrases) + "|" + marks) {
    for (const std::string_view phrase : phrases) {
        phrases_.push_back({squeezed(opening_of(phrase)).substr(0, kOpeningLength),
                            Regex(phrase_pattern(phrase))});
    }
}

void Phrases::search(std::string_view text, std::size_t from, std::size_t to,
                     const std::function<void(PhraseMatch&)>& report) const {
    while (const auto found = openings_.find(text, from)) {
        const std::size_t start = found->front().data() - text.data();
        if (start >= to) {
            return;
        }
        if (marks_.occurs_in(text.substr(start, kContext))) {
            PhraseMatch mark = located(PhraseMatch::kMark, text, start, 0);
            report(mark);
        }
        const std::string opening = squeezed(found->front());
        for (std::size_t i = 0; i < phrases_.size(); ++i) {
            if (opening[0] != phrases_[i].opening[0] || !opening.starts_with(phrases_[i].opening)) {
                continue;
            }
            if (auto match = match_at(i, phrases_[i].whole, text, start)) {
                report(*match);
                break;
            }
        }
        from = start + 1;
    }
}

void PhraseScanner::add_line(std::string_view line, std::uint64_t number) {
    line_starts_.push_back({window_.size(), number});
    window_.append(line).append(1, '\n');
    if (window_.size() < kBatch + 2 * kReach) {
        return;
    }
    scan(window_.size() - kReach);

    const std::size_t dropped = scanned_ - kReach;
    line_starts_.erase(line_starts_.begin(), line_at(dropped));
    for (LineStart& start : line_starts_) {
        start.first -= std::min(start.first, dropped);
    }
    window_.erase(0, dropped);
    scanned_ -= dropped;
    dropped_ += dropped;
}

void PhraseScanner::scan(std::size_t end) {
    phrases_.search(window_, scanned_, end, [this](PhraseMatch& match) {
        const std::uint64_t number = line_at(match.offset)->second;
        match.offset += dropped_;
        sink_(match, number);
    });
    scanned_ = std::max(scanned_, end);
}

std::vector<PhraseScanner::LineStart>::iterator PhraseScanner::line_at(std::size_t offset) {
    return std::prev(std::ranges::upper_bound(line_starts_, offset, {}, &LineStart::first));
}

}  // namespace mcg
