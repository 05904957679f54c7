// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/regex.hpp"

namespace mcg {

// The views are valid during the call.
struct PhraseMatch {
    static constexpr std::size_t kMark = SIZE_MAX;

    std::size_t phrase;  // its index, or kMark
    std::vector<std::string> fields;
    std::string before;      // the text that leads up to it, squeezed like the fields
    std::string_view lines;  // the lines that it stands in
    std::string_view lead;   // what those have before it
    std::string_view rest;   // the text from its start, for some lines
    std::size_t offset;      // in the whole stream
};

std::string squeezed(std::string_view text);
// Matches the text as a phrase would.
std::string literal_pattern(std::string_view text);
// In this pattern, "~" is a place where a terminal or a mailer may have broken the line.
std::string wrappable(const std::string& pattern);

// Messages to look for, each compiled to a regular expression.
//
// A pasted message may have been wrapped anywhere, even inside a word, and quoted on each line.
// So a phrase matches in any case and across blanks, line ends, quotation marks and the marks that
// quote a line, and its fields are "squeezed": in lower case and without all these. A phrase
// starts with at least six literal characters, and may hold:
//
//     {}   anything short, up to the literal text that follows it
//     {n}  a decimal number, perhaps negative
//     {v}  a version
//     {w}  a word
//
// Where several phrases start at the same place, the first one listed is reported.
class Phrases {
public:
    // Each match of `marks` is reported too, before any phrase that starts there.
    explicit Phrases(const std::vector<std::string_view>& phrases, const std::string& marks = "$.");

    // Reports those that start between the two offsets.
    void search(std::string_view text, std::size_t from, std::size_t to,
                const std::function<void(PhraseMatch&)>& report) const;

private:
    struct Phrase {
        std::string opening;
        Regex whole;
    };
    std::vector<Phrase> phrases_;
    Regex marks_;
    Regex openings_;
};

// Searches a stream of lines, in one pass and constant memory.
class PhraseScanner {
public:
    using Sink = std::function<void(const PhraseMatch&, std::uint64_t line)>;

    PhraseScanner(const Phrases& phrases, Sink sink) : phrases_(phrases), sink_(std::move(sink)) {}

    void add_line(std::string_view line, std::uint64_t number);
    // Scans what has been added so far.
    void finish() { scan(window_.size()); }

private:
    using LineStart = std::pair<std::size_t, std::uint64_t>;  // an offset and a number

    void scan(std::size_t end);
    std::vector<LineStart>::iterator line_at(std::size_t offset);

    const Phrases& phrases_;
    Sink sink_;
    std::string window_;
    std::size_t dropped_ = 0;
    std::size_t scanned_ = 0;
    std::vector<LineStart> line_starts_;
};

}  // namespace mcg
