// SPDX-License-Identifier: GPL-2.0-only
#include <unicode/normalizer2.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/line_reader.hpp"
#include "base/regex.hpp"
#include "base/strings.hpp"

namespace mcg {
namespace {

std::string in_utf8(const icu::UnicodeString& text) {
    std::string bytes;
    return text.toUTF8String(bytes);
}

// No-break and full-width forms become the plain ones.
std::string compatibility_form(const Regex::Match& match) {
    UErrorCode status = U_ZERO_ERROR;
    const icu::Normalizer2* normalizer = icu::Normalizer2::getNFKCInstance(status);
    const auto given = icu::UnicodeString::fromUTF8(match[0]);
    return in_utf8(normalizer != nullptr ? normalizer->normalize(given, status) : given);
}

std::string referenced_character(const Regex::Match& match) {
    const auto code = match[1].empty() ? parse_unsigned(match[2]) : parse_unsigned(match[1], 16);
    return in_utf8(icu::UnicodeString(static_cast<UChar32>(code.value_or(0))));
}

// The empty line keeps what follows the string from being taken for its wrapped end.
std::string string_as_lines(const Regex::Match& match) {
    const std::string lines = in_utf8(icu::UnicodeString::fromUTF8(match[2]).unescape());
    return std::string(match[1]) + "\n" + lines + (match[3].empty() ? "" : "\n\n\n");
}

struct Respelling {
    Regex pattern;
    const char* replacement;
    std::string (*compute)(const Regex::Match&) = nullptr;
    std::optional<Regex> unless;  // a line that matches this is left alone
};

// In the order in which they are applied. U+FFFD stands for a byte that was not UTF-8, such as a
// dash or a quotation mark of Windows-1252. "=" and two digits is how mail spells a byte.
std::vector<Respelling> respellings() {
    const auto text = [](const char* pattern) { return Regex(pattern, Regex::Over::utf8); };
    // In a directive or a comment of a conf file, quotes and backslashes are modprobe's. And ICU
    // gives up on a string with a broken escape.
    const Regex no_string(
        R"(^\s*(?:options|blacklist|alias|install|remove|softdep)\s|^(?:[^"']*[\s:>])?#|)"
        R"(\\(?:U|x[^[:xdigit:]]|u[[:xdigit:]]{0,3}(?:[^[:xdigit:]]|$)))");
    return {
        // Mail breaks a line with "=", but never between an option's name and its value.
        {text(R"(([_-][a-z]+=\n[ \t>|]*-?\d)|=\n)"), R"(\1)"},
        {text("=09|=20$|(?:=C2)?=A0"), " ", nullptr, Regex(R"([a-z]=(?:09|20)\d*\b)")},
        {text("=0D$|=EF=BB=BF|=E2=80=8B"), ""},
        {text("=3D"), "="},
        {text(R"((?:\x1b|\^\[|#033|=1B|\\033|\\x1b|\\u001b)\[[ -?]*[@-~]?)"), ""},  // colours
        {text(R"(\x1b(?:\][^\a\x1b]*|[ -/]*.))"), ""},  // titles, links and other sequences
        {text("&gt;"), ">"},
        {text("&lt;"), "<"},
        {text(R"(&quot;|=E2=80=9[CD]|[\x{201c}-\x{201f}\x{2033}\x{ab}\x{bb}])"), "\""},
        {text(R"(&apos;|=E2=80=9[89]|[\x{2018}-\x{201b}\x{2032}\x{b4}])"), "'"},
        {text(R"(&#(?:[xX]([[:xdigit:]]{1,6})|(\d{1,7}));)"), nullptr, referenced_character},
        // A string that has escapes, or is a directive
        {text(R"re(()"((?:options\s|blacklist\s|[^"\\]*\\.)(?:[^"\\]|\\.)*)("|$))re"), nullptr,
         string_as_lines, no_string},
        {text(R"((^|\W)'((?:options\s|blacklist\s|[^'\\]*\\.)(?:[^'\\]|\\.)*)('|$))"), nullptr,
         string_as_lines, no_string},
        // Only HTML's own names count: a log has <3>, <IRQ> and <mlx4_ib>.
        {text("(?i)</?(?:a|b|code|em|font|i|o:p|samp|span|strong|td|tt|u|wbr)(?:[ /][^<>]*)?>"),
         ""},
        {text("(?i)(?:</?(?:blockquote|body|br|div|html|li|[ou]l|p|pre|table|tbody|tr)"
              "(?:[ /][^<>]*)?>)+|\r\n?|=0D=0A"),
         "\n"},
        {text("#012"), "\n", nullptr, Regex("^#")},
        {text("#011"), "\t", nullptr, Regex("^#")},
        {text(R"([^\x00-\x7f]+)"), nullptr, compatibility_form},
        {text(R"([\p{Pd}\x{2212}]|=E2=80=9[0-5]|=E2=88=92)"), "-"},
        {text(R"(([ =])\x{fffd}(\d))"), R"(\1-\2)"},
        {text(R"(&nbsp;|[\x{1680}\x{2028}\x{2029}\x{fffd}])"), " "},
        {text(R"([\x{2500}-\x{259f}\x{2022}])"), "|"},  // borders of panes and quotes, and bullets
        {text(R"(#015|\^M|\p{Cf}|[^\P{Cc}\t\n])"), ""},
    };
}

// Most lines of a log have nothing that a respelling starts with.
bool may_need_respelling(std::string_view line) {
    static const Regex suspect(
        R"([^\t -~]|[&#^\\<]|=(?:0[9D]|1B|20$|3D|[ACE][02F])|["'](?:opt|bla))");
    // A table finds the first byte that may start a suspect several times sooner than RE2 does.
    static constexpr auto kIsPlain = [] {
        std::array<bool, 256> table{};
        for (char byte = ' '; byte <= '~'; ++byte) {
            table[byte] = std::string_view(R"(&#^\<="')").find(byte) == std::string_view::npos;
        }
        return table;
    }();
    const auto* first = std::find_if_not(line.begin(), line.end(),
                                         [](unsigned char byte) { return kIsPlain[byte]; });
    return first != line.end() && suspect.occurs_in({first, line.end()});
}

void pass_on(std::string_view line, std::uint64_t number, const LineSink& sink) {
    if (!may_need_respelling(line)) {
        sink(line, number);
        return;
    }
    static const std::vector<Respelling> all = respellings();
    std::string lines(line);
    for (const auto& [pattern, replacement, compute, unless] : all) {
        if (pattern.occurs_in(lines) && !(unless && unless->occurs_in(lines))) {
            lines = compute != nullptr ? pattern.replace(lines, compute)
                                       : pattern.replace(lines, replacement);
        }
    }
    std::string_view rest = lines;
    rest.remove_prefix(rest.starts_with('\n') ? 1 : 0);
    do {
        const std::string_view each = rest.substr(0, rest.find('\n'));
        sink(each, number);
        rest.remove_prefix(std::min(each.size() + 1, rest.size()));
    } while (!rest.empty());
}

}  // namespace

void read_pasted_lines(const std::string& name, const ByteSource& next, const LineSink& sink) {
    bool has_alternatives = false;
    bool in_copy = false;  // the HTML copy of a mail's plain part would count everything twice
    std::string held;      // lines that end in "=" are matched together with the next
    std::uint64_t first = 0;
    read_lines(name, next, [&](std::string_view line, std::uint64_t number) {
        if (line.starts_with("--")) {  // the boundary of a part
            in_copy = false;
        } else if (line.starts_with("Content-")) {
            in_copy |= contains(line, "text/html") && std::exchange(has_alternatives, false);
            has_alternatives |= contains(line, "multipart/alternative");
        }
        if (in_copy) {
            return;
        }
        first = held.empty() ? number : first;
        if (line.ends_with('=') && !line.ends_with("==") && held.size() < kLongestLine) {
            held.append(line).append("\n");
        } else {
            pass_on(held.empty() ? line : held.append(line), first, sink);
            held.clear();
        }
    });
    if (!held.empty()) {
        pass_on(held, first, sink);
    }
}

}  // namespace mcg
