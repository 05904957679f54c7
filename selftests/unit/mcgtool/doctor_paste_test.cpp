// SPDX-License-Identifier: GPL-2.0-only
// doctor must say the same about a text however it was saved, mailed or pasted.
#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <random>

#include "unit/mcgtool/diagnosis.hpp"
#include "unit/mcgtool/doctor_samples.hpp"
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

// A terminal breaks anywhere, and a mailer at a space.
std::string wrapped_at(std::string_view text, std::size_t width, bool at_spaces) {
    std::string all;
    for (std::string_view line : split(text, "\n")) {
        while (line.size() > width) {
            const std::size_t cut = at_spaces ? line.rfind(' ', width) : width;
            if (cut == std::string_view::npos) {
                break;
            }
            all.append(line.substr(0, cut)).append("\n");
            line.remove_prefix(cut + (at_spaces ? 1 : 0));
        }
        all.append(line).append("\n");
    }
    return all;
}

// The text after a random trip through a terminal, a mail or a chat, and an editor.
std::string pasted(std::string text, std::mt19937& random) {
    constexpr const char* kQuotes[] = {"", "> ", ">> ", "    ", "| ", "&gt; "};
    constexpr const char* kLineEnds[] = {"\n", "\r\n", "\r"};
    const auto sometimes = [&random] { return random() % 3 == 0; };
    if (sometimes()) {
        text = wrapped_at(text, 20 + random() % 60, sometimes());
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

std::string quoted_printable(std::string_view text, std::size_t width) {
    std::string all;
    std::size_t column = 0;
    for (const char c : text) {
        const bool escaped = c == '=' || c == '\t' || (c & 0x80) != 0;
        const std::string code =
            escaped ? fmt::format("={:02X}", static_cast<unsigned char>(c)) : std::string(1, c);
        if (c != '\n' && column + code.size() >= width) {
            all += "=\n";
            column = 0;
        }
        all += code;
        column = c == '\n' ? 0 : column + code.size();
    }
    return all;
}

std::string mail_part(const std::string& type, std::string_view text, std::size_t width) {
    return "--b1\nContent-Type: text/" + type +
           "; charset=UTF-8\nContent-Transfer-Encoding: quoted-printable\n\n" +
           quoted_printable(text, width) + "\n";
}

std::string as_string(const std::string& text) {
    const std::string escaped = respelled(respelled(text, "\\", "\\\\"), "\"", "\\\"");
    return '"' + respelled(respelled(escaped, "\n", "\\n"), "\t", "\\t") + '"';
}

// Each sample must read the same in each of the forms that are made of it.
void expect_same_in(const std::function<std::vector<std::string>(const std::string&)>& forms) {
    const auto check = [&forms](const DoctorSample& sample) {
        const std::string clean = substance_of(sample.text);
        for (const std::string& text : forms(std::string(sample.text))) {
            EXPECT_EQ(substance_of(text), clean) << text;
        }
    };
    std::for_each(std::begin(kLogSamples), std::end(kLogSamples), check);
    std::for_each(std::begin(kFileSamples), std::end(kFileSamples), check);
}

std::string notes_on(std::string_view text) {
    Examination examination;
    examination.read("input", [&text] { return std::exchange(text, {}); });
    return join(examination.findings().notes(), " ");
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
        for (int round = 0; round < 28; ++round) {
            const std::string text =
                pasted(around_lines(sample.text, kStamps[round % std::size(kStamps)], ""), random);
            EXPECT_EQ(substance_of(text), clean) << text;
        }
    }
}

TEST(Doctor, AFileReadsTheSameHoweverItWasPasted) {
    std::mt19937 random(12);
    for (const DoctorSample& sample : kFileSamples) {
        const std::string clean = substance_of(sample.text);
        for (int round = 0; round < 40; ++round) {
            const std::string text = pasted(std::string(sample.text), random);
            EXPECT_EQ(substance_of(text), clean) << text;
        }
    }
}

TEST(Doctor, ReadsRawMail) {
    expect_same_in([](const std::string& text) {
        const std::string html = "<div dir=\"ltr\">" + respelled(text, "\n", "<br>") + "</div>";
        return std::vector{
            mail_part("plain", text, 19),
            respelled(mail_part("plain", respelled(text, " ", "\u00a0"), 76), "\n", "\r\n"),
            mail_part("html", html, 76),
            "Content-Type: multipart/alternative; boundary=b1\n\n" + mail_part("plain", text, 76) +
                mail_part("html", html, 76) + "--b1--\n",
            mail_part("plain", "See the attachment.\n", 76) + "--b1\nContent-Type: text/plain\n\n" +
                text};
    });
    // A piece of the body, without the header that names its encoding
    const std::string conf = "options mlx4_core msi_x=1 log_num_mcg=20\n";
    EXPECT_EQ(substance_of(quoted_printable(conf, 76) + conf), substance_of(conf + conf));
    EXPECT_EQ(notes_on(conf), "");
    EXPECT_EQ(ids_in(quoted_printable(std::string(68, '.') + " MGM at index 7 is full\n", 76)),
              "group-full");
    EXPECT_EQ(ids_in(mail_part("plain", "", 76) + "options mlx4_core log_mcg_size=3D12="),
              "option-out-of-range");
}

TEST(Doctor, ReadsMarkup) {
    expect_same_in([](const std::string& text) {
        return std::vector{
            respelled(text, "\n", "<br>"),
            respelled(text, "\n", "<BR />\n"),
            "<pre><code class=\"language-text\">" + text + "</code></pre>",
            around_lines(respelled(text, " ", "&nbsp;"), "<p><span style=\"a:b\">", "</span></p>"),
            respelled(around_lines(text, "<div>", "</div>"), "\n", ""),
            respelled(respelled(text, "=", "&#x3D;"), "\n", "&#10;"),
            "Mar  4 09:15:02 feed7 root: " + respelled(text, "\n", "#012")};
    });
}

TEST(Doctor, ReadsTheLinesInAString) {
    expect_same_in([](const std::string& text) {
        const std::string unended = text.substr(0, text.size() - 1);
        return std::vector{as_string(text),
                           R"({"host":"feed7","stdout":)" + as_string(text) + R"(,"rc":0})",
                           "{\n  \"stdout\": " + as_string(unended) + ",\n  \"rc\": 0\n}\n",
                           R"({"stdout":)" + as_string(unended) + R"(,"host":"feed7"})",
                           respelled(as_string(respelled(text, "\n", "\r\n")), "\r", "\\r"),
                           respelled(as_string(text), "=", "\\u003d"),
                           respelled(as_string(text), "\"", "&quot;"),
                           as_string(respelled(text, "\n", "<br>"))};
    });
    EXPECT_EQ(ids_in(R"(printf 'options mlx4_core msi_x=1\noptions mlx4_core msi_x=2\n' >a.conf)"),
              "duplicate-option");
    EXPECT_EQ(ids_in(R"(["options mlx4_core msi_x=1", "options mlx4_core msi_x=2"])"),
              "duplicate-option");
    EXPECT_EQ(diagnose("\n\"\\n\\nMGM at index 7 is full\"").at(0).evidence.at(0).line, 2U);
    EXPECT_EQ(ids_in(R"(a.conf:# not "options mlx4_core msi_x=-1" here)"), "");
    // In a conf file these are no line ends. The first is what echo leaves without -e.
    EXPECT_HAS(substance_of(R"(options mlx4_core log_mcg_size=9\n)"), "log_mcg_size=9n");
    EXPECT_EQ(ids_in(R"(options mlx4_core dyndbg="format \n +p" msi_x=-1)"), "option-out-of-range");
    EXPECT_EQ(ids_in("# printf '\\noptions mlx4_core msi_x=-1\\n'\noptions mlx4_core msi_x=1"), "");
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
