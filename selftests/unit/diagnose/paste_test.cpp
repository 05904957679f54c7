// SPDX-License-Identifier: GPL-2.0-only
// doctor must say the same about a text however it was saved or pasted, and whatever surrounds it.
#include <fmt/format.h>

#include <algorithm>
#include <random>
#include <set>

#include "unit/diagnose/diagnosis.hpp"
#include "unit/diagnose/samples.hpp"
#include "unit/support/support.hpp"

namespace mcg {
namespace {

std::string respelled(std::string text, std::string_view from, std::string_view to) {
    for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
        text.replace(at, from.size(), to);
    }
    return text;
}

std::string around_lines(std::string_view text, std::string_view before, std::string_view after) {
    std::string all;
    for (const std::string_view line : split(text, "\n")) {
        all.append(before).append(line).append(after).append("\n");
    }
    return all;
}

std::string wrapped_at(std::string_view text, std::size_t width) {
    std::string all;
    for (std::string_view line : split(text, "\n")) {
        while (line.size() > width) {
            const std::size_t cut = line.rfind(' ', width);
            if (cut == std::string_view::npos) {
                break;
            }
            all.append(line.substr(0, cut)).append("\n");
            line.remove_prefix(cut + 1);
        }
        all.append(line).append("\n");
    }
    return all;
}

// The text after a random trip through a terminal, a mail or a chat, and an editor.
std::string pasted(std::string text, std::mt19937& random) {
    constexpr const char* kQuotes[] = {"", "> ", ">> ", "    ", "| "};
    constexpr const char* kLineEnds[] = {"\n", "\r\n", "\r"};
    const auto sometimes = [&random] { return random() % 3 == 0; };
    if (sometimes()) {
        text = wrapped_at(text, 48 + random() % 32);
    }
    if (sometimes()) {
        text = around_lines(respelled(text, ": ", "\033[0m: \033[1;31m"), "\033[33m", "\033[m");
    }
    text = around_lines(text, kQuotes[random() % std::size(kQuotes)], "");
    if (sometimes()) {
        text = "Hello, this is what I see:\n\n```\n" + text + "```\nAny idea?\n";
    }
    text = respelled(text, "\n", kLineEnds[random() % std::size(kLineEnds)]);
    switch (random() % 5) {
    case 0:
        return in_utf16(text, sometimes());
    case 1:
        text = respelled(respelled(respelled(text, " '", " \u2018"), "'", "\u2019"), "-", "\u2011");
        return "\xef\xbb\xbf" + respelled(text, "  ", "\u00a0 ");
    case 2:  // Windows-1252
        return respelled(respelled(text, "'", "\x92"), " -", " \x96");
    default:
        return text;
    }
}

std::string notes_on(std::string_view text) {
    return join(facts_in(text).notes, " ");
}

void expect_same(const std::string& text, const std::string& clean) {
    EXPECT_EQ(substance_of(text), clean) << text;
    const bool is_utf16 = text[0] == '\xff' || text[0] == '\xfe';
    for (const Finding& finding : is_utf16 ? std::vector<Finding>() : diagnose(text)) {
        for (const Evidence& evidence : finding.evidence) {
            EXPECT_HAS(text, evidence.text);
        }
    }
}

// Each line is a message, so that others can be put between them.
std::vector<std::string> random_log(const std::string& host, std::mt19937& random) {
    std::vector<std::string> lines;
    for (auto samples = 1 + random() % 4; samples > 0; --samples) {
        const std::string_view text = kLogSamples[random() % std::size(kLogSamples)].text;
        for (const std::string_view line : split(text, "\n")) {
            lines.push_back(fmt::format("Mar  4 09:15:02 {} kernel: {}\n", host, line));
        }
    }
    lines.push_back(
        fmt::format("Mar  4 09:15:02 {} kernel: Command line: ro mlx4_core.log_mcg_size={}\n", host,
                    10 + random() % 3));
    return lines;
}

std::string interleaved(std::vector<std::string> first, std::vector<std::string> second,
                        std::mt19937& random) {
    std::string all;
    while (!first.empty() || !second.empty()) {
        auto& from = second.empty() || (!first.empty() && random() % 2 == 0) ? first : second;
        all += from.front();
        from.erase(from.begin());
    }
    return all;
}

// All but the numbers of the lines.
std::multiset<std::string> findings_of(const std::string& text) {
    std::multiset<std::string> all;
    for (const Finding& each : diagnose(text)) {
        all.insert(fmt::format("{} {} {} {} {} {}", to_string(each.severity), each.title(),
                               each.count, each.cause, each.fix,
                               join(transformed(each.evidence, &Evidence::text), "|")));
    }
    return all;
}

TEST(Doctor, FindsInTwoHostsLogsWhatItFindsInEach) {
    std::mt19937 random(14);
    for (int round = 0; round < 150; ++round) {
        const auto left = random_log("left", random);
        const auto right = random_log("right", random);
        auto apart = findings_of(join(left, ""));
        apart.merge(findings_of(join(right, "")));
        const std::string both = interleaved(left, right, random);
        EXPECT_EQ(findings_of(both), apart) << both;
    }
}

TEST(Doctor, IsNotSwayedByUnrelatedLines) {
    constexpr const char* kUnrelated[] = {
        "Mar  4 09:15:02 feed7 kernel: usb 1-1: device descriptor read/64, error -71\n",
        "Mar  4 09:15:02 other sshd[812]: Failed password for root from 192.0.2.7 port 22\n",
        "Mar  4 09:15:02 feed7 kernel: ib_mthca 0000:08:00.0: MGM at index 1 is full\n",
        "Mar  4 09:15:02 feed7 kernel: e1000e 0000:00:19.0 eth4: NIC Link is Down\n",
        "Mar  4 09:15:02 feed7 dhcpcd[90]: ib1: cannot get a lease\n",
        "then it failed, and I cannot see why not\n",
        "\n"};
    std::mt19937 random(15);
    for (int round = 0; round < 150; ++round) {
        const auto log = random_log("feed7", random);
        std::vector<std::string> noise(12);
        std::ranges::generate(noise, [&] { return kUnrelated[random() % std::size(kUnrelated)]; });
        const std::string noisy = interleaved(log, noise, random);
        EXPECT_EQ(findings_of(noisy), findings_of(join(log, ""))) << noisy;
    }
}

TEST(Doctor, ALogReadsTheSameHoweverItWasPasted) {
    constexpr const char* kStamps[] = {"",
                                       "[  812.004417] ",
                                       "[Tue Mar  4 09:15:02 2025] ",
                                       "<4>[812.004417] ",
                                       "4,1042,812004417,-;",
                                       "Mar  4 09:15:02 feed7 kernel: [  812.004417] ",
                                       "2025-03-04T09:15:02.417+01:00 feed7 kernel: "};
    std::mt19937 random(11);
    for (const DoctorSample& sample : kLogSamples) {
        const std::string clean = substance_of(sample.text);
        for (int round = 0; round < 14; ++round) {
            const std::string text =
                pasted(around_lines(sample.text, kStamps[round % std::size(kStamps)], ""), random);
            expect_same(text, clean);
        }
    }
}

TEST(Doctor, AFileReadsTheSameHoweverItWasPasted) {
    std::mt19937 random(12);
    for (const DoctorSample& sample : kFileSamples) {
        const std::string clean = substance_of(sample.text);
        for (int round = 0; round < 20; ++round) {
            const std::string text = pasted(std::string(sample.text), random);
            expect_same(text, clean);
        }
    }
}

TEST(Doctor, ReadsAFileThatLostItsLineEnds) {
    const std::string files[] = {
        "options mlx4_core log_mcg_size=10\noptions mlx4_core \\\n log_mcg_size=8\n",
        "# remove `this` later\noptions mlx4_core log_mcg_size=12\n# the options end\n",
        "options mlx4_en pfctx=1\n# options mlx4_core msi_x=-1\noptions mlx4_core log_num_mcg=20\n",
        "options mlx4_core dyndbg=\"func remove +p\" msi_x=-1\nsoftdep mlx4_core post: mlx4_en\n",
        "alias eth4 mlx4_en\n# for now\nblacklist mlx4_core\n"};
    for (const std::string& file : files) {
        const std::string flat = respelled(file, "\n", " ");
        EXPECT_EQ(substance_of(flat), substance_of(file)) << flat;
        EXPECT_EQ(substance_of("Hello,\n> " + flat + "\nAny idea?\n"), substance_of(file)) << flat;
        EXPECT_HAS(notes_on(flat), "lost its line ends");
    }
    // Among other lines, one is read as modprobe reads it.
    EXPECT_EQ(ids_in("# was: options mlx4_core msi_x=-1\noptions mlx4_core msi_x=1\n"), "");
    EXPECT_EQ(ids_in("# options mlx4_core msi_x=-1\n"), "");
    EXPECT_EQ(ids_in("# try options mlx4_core msi_x=-1 if it hangs\n"), "");
}

}  // namespace
}  // namespace mcg
