// SPDX-License-Identifier: GPL-2.0-only
#include <algorithm>
#include <random>
#include <utility>

#include "base/plain_text.hpp"
#include "unit/support/support.hpp"

namespace mcg {
namespace {

using namespace std::string_literals;

std::optional<std::string> plain_text(std::string_view bytes) {
    std::string plain;
    try {
        read_pasted_lines(
            "", [&bytes] { return std::exchange(bytes, {}); },
            [&plain](const PastedLine& line) { plain.append(line.plain).append("\n"); });
    } catch (const Error&) {
        return std::nullopt;
    }
    return plain;
}

TEST(PlainText, UndoesEditorsAndTerminals) {
    const std::pair<std::string, std::string> cases[] = {
        {"a\r\nb\rc\r\r\nd", "a\nb\nc\nd\n"},
        {"a\r\n\r\nb", "a\n\nb\n"},
        {"\xef\xbb\xbfx", "x\n"},
        {"\xff\xfex\0\xe9\0"s, "xé\n"},
        {"\0x\0y\0\n"s, "xy\n"},
        {"\033[1;31mred\033[0m ^[[32mgreen#033[m", "red green\n"},
        {"\u2018a\u2019\u00a0\u201cb\u201d \u22121\u200b", "'a' \"b\" -1\n"},
        {"err \x96"
         "12 \x91x\x92",
         "err -12  x \n"},
        {"\uff41\uff1d\uff11", "a=1\n"},
        {"less^M\nsyslog#015", "less\nsyslog\n"},
        {"&gt; op=3D\\n", "&gt; op=3D\\n\n"},
        {"the last line before a crash\n" + std::string(600, '\0') + "the first after it\n",
         "the last line before a crash\nthe first after it\n"},
    };
    for (const auto& [given, plain] : cases) {
        EXPECT_EQ(plain_text(given), plain);
    }
}

TEST(PlainText, RefusesBinary) {
    std::mt19937 random(2);
    for (int round = 0; round < 20; ++round) {
        std::string noise(2000, '\0');
        std::generate(noise.begin(), noise.end(), [&] { return static_cast<char>(random()); });
        EXPECT_EQ(plain_text(noise), std::nullopt);
    }
    EXPECT_EQ(plain_text("\x1f\x8bgzip"), std::nullopt);
    EXPECT_EQ(plain_text(std::string(100, '\0')), std::nullopt);
}

TEST(LineReader, RefusesALineBeyondItsLimit) {
    std::size_t longest = 0;
    const auto read = [&longest](const std::string& text) {
        std::string_view unread = text;
        read_lines(
            "x.log", [&unread] { return std::exchange(unread, {}); },
            [&longest](std::string_view line, std::uint64_t) { longest = line.size(); });
    };
    const std::string line(kLongestLine, 'x');
    read(line + "\n" + line);
    EXPECT_EQ(longest, line.size());
    EXPECT_HAS(error_of([&] { read("\nx" + line); }),
               "2: line 2 of x.log is longer than the limit");
}

TEST(LineReader, FindsTheSameLinesHoweverTheyArrive) {
    std::mt19937 random(3);
    for (const std::string_view ending : {"\n", "\r\n", "\r"}) {
        for (const std::size_t unit : {1, 2, 4}) {
            std::vector<std::string> lines;
            std::string file = unit == 1 ? "" : "\xff\xfe" + std::string(unit - 2, '\0');
            for (int i = 0; i < 200; ++i) {
                lines.emplace_back(1 + random() % 60, static_cast<char>('a' + i % 26));
                for (const char c : lines.back() + std::string(ending)) {
                    file.append(1, c).append(unit - 1, '\0');
                }
            }
            std::vector<std::string> found;
            std::string_view unread = file;
            const auto next = [&] {
                const std::string_view piece = unread.substr(0, 1 + random() % 9);
                unread.remove_prefix(piece.size());
                return piece;
            };
            read_lines("", next, [&](std::string_view line, std::uint64_t number) {
                found.emplace_back(line.substr(line.starts_with("\ufeff") ? 3 : 0));
                EXPECT_EQ(number, found.size());
            });
            EXPECT_EQ(found, lines);
        }
    }
}

}  // namespace
}  // namespace mcg
