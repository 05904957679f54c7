// SPDX-License-Identifier: GPL-2.0-only
#include "base/plain_text.hpp"

#include <unicode/normalizer2.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "base/regex.hpp"
#include "base/strings.hpp"

namespace mcg {
namespace {

// No-break and full-width forms become the plain ones, and a byte that is not UTF-8 becomes U+FFFD.
std::string compatibility_form(std::string_view line) {
    UErrorCode status = U_ZERO_ERROR;
    const icu::Normalizer2* normalizer = icu::Normalizer2::getNFKCInstance(status);
    const auto given = icu::UnicodeString::fromUTF8(line);
    std::string bytes;
    return (normalizer != nullptr ? normalizer->normalize(given, status) : given)
        .toUTF8String(bytes);
}

// In the order in which they are applied. U+FFFD is most often a dash or a quotation mark of
// Windows-1252.
std::vector<std::pair<Regex, const char*>> lookalikes() {
    const auto text = [](const char* pattern) { return Regex(pattern, Regex::Over::utf8); };
    return {
        {text(R"((?:\x1b|\^\[|#033)\[[ -?]*[@-~]?)"),
         ""},  // colours, also as less and syslog show them
        {text(R"(\x1b(?:\][^\a\x1b]*|[ -/]*.))"), ""},  // titles, links and other sequences
        {text(R"([\x{201c}-\x{201f}\x{ab}\x{bb}])"), "\""},
        {text(R"([\x{2018}-\x{201b}\x{2032}]| \x{301})"), "'"},
        {text(R"([\p{Pd}\x{2212}])"), "-"},
        {text(R"(([ =])\x{fffd}(\d))"), R"(\1-\2)"},
        {text(R"([\x{1680}\x{2028}\x{2029}\x{fffd}])"), " "},
        {text(R"([\x{2500}-\x{259f}\x{2022}])"), "|"},  // borders of panes and quotes, and bullets
        {text(R"((?:#015|\^M)$|\p{Cf}|[^\P{Cc}\t])"), ""},
    };
}

// A table finds the first byte that may need work several times sooner than RE2 does.
bool is_plain(std::string_view line) {
    static const Regex needs_work(R"([^\t -~]|\^[\[M]|#0)");
    static constexpr auto kIsPlain = [] {
        std::array<bool, 256> table{};
        for (char byte = ' '; byte <= '~'; ++byte) {
            table[byte] = byte != '^' && byte != '#';
        }
        return table;
    }();
    const auto* first = std::find_if_not(line.begin(), line.end(),
                                         [](unsigned char byte) { return kIsPlain[byte]; });
    return first == line.end() || !needs_work.occurs_in({first, line.end()});
}

bool continues_character(char byte) {
    return (byte & 0xc0) == 0x80;
}

}  // namespace

std::string PastedLine::quote(std::size_t place) const {
    constexpr std::size_t kLongest = 320;
    constexpr std::size_t kBefore = 120;
    std::size_t start = raw.size() > kLongest && place > kBefore
                            ? std::min(place - kBefore, raw.size() - kLongest)
                            : 0;
    std::size_t end = std::min(start + kLongest, raw.size());
    for (int i = 0; i < 3 && end < raw.size() && continues_character(raw[end]); ++i) {
        ++end;
    }
    for (int i = 0; i < 3 && start > 0 && continues_character(raw[start]); ++i) {
        --start;
    }
    return std::string(trimmed(raw.substr(start, end - start)));
}

void read_pasted_lines(const std::string& name, const ByteSource& next,
                       const std::function<void(const PastedLine&)>& sink) {
    read_lines(name, next, [&sink](std::string_view raw, std::uint64_t number) {
        if (is_plain(raw)) {
            sink({raw, raw, number});
            return;
        }
        static const auto all = lookalikes();
        std::string plain = compatibility_form(raw);
        for (const auto& [pattern, replacement] : all) {
            plain = pattern.replace(std::move(plain), replacement);
        }
        sink({plain, raw, number});
    });
}

}  // namespace mcg
