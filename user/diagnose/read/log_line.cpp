// SPDX-License-Identifier: GPL-2.0-only
#include "diagnose/read/log_line.hpp"

#include "base/regex.hpp"
#include "base/strings.hpp"

namespace mcg {
namespace {

// What quotes a line in a mail, a chat or a test's output
const std::string kMargin = R"(^[\s>|#"'`]*)";
const std::string kLevel = R"((?:<\d+>|\d+,\d+,\d+,[^;]*;|[a-z]+ *:[a-z]+ *: ))";
const std::string kDate = R"((?:[A-Z][a-z]{2} +\d\d? |\d{4}-\d\d-\d\d[T ])\d\d:\d\d:\d\d\S*)";
const std::string kBracket = R"(\[[ \w:.,+-]*\d[:.]\d[ \w:.,+-]*\])";

// Programs also write "ib0:", and so does the rest of the kernel in the middle of its own lines.
bool is_where_the_kernel_speaks(std::string_view before) {
    static const Regex lead(R"((?:^[\s>|#"'`]*|kernel: *|\] *|<\d>|\d,[-+c][^;]*;|^\w+ *:\w+ *: |)"
                            R"(: *"|:\d\d(?:[.,]\d+)?(?:[-+]\d\d:?\d\d)? )$)");
    return lead.occurs_in(before);
}

}  // namespace

std::optional<Speaker> find_speaker(std::string_view line) {
    // An x in an address masks a digit.
    static const Regex speaker(
        R"((mlx4_(?:core|en|ib))(?::? ([[:xdigit:]x]{4,8}:\w\w:\w\w\.\w)(?: ([\w.%-]+))?(?: \([\w ]+\))*)?:)"
        R"((?: Port \d:)? +|<(mlx4_ib)> (?:\w+: +)?|infiniband ((?:mlx4_|ibp|roce)\w+): +|)"
        R"(\b(mlx4_\d+|ib(?:\d+|[ops]\d\w*)(?:\.[[:xdigit:]]+)?): +)");
    static const Regex ethernet_interface(R"(^([a-z][\w.%-]*): +)");
    const auto found = speaker.find(line);
    if (!found) {
        return std::nullopt;
    }
    const Regex::Match& match = *found;
    const std::size_t start = match[0].data() - line.data();
    Speaker who{match[4].empty() ? match[1] : match[4], match[2],
                !match[3].empty()   ? match[3]
                : !match[5].empty() ? match[5]
                                    : match[6],
                start, start + match[0].size()};
    if (!match[6].empty() && !is_where_the_kernel_speaks(line.substr(0, start))) {
        return std::nullopt;
    }
    if (who.module == "mlx4_en" && who.card.empty()) {
        if (const auto name = ethernet_interface.find(line.substr(who.end))) {
            who.interface = name->at(1);
            who.end += name->at(0).size();
        }
    }
    return who;
}

bool ends_with_other_driver(std::string_view text) {
    static const Regex other(R"((?:\w [[:xdigit:]]{4,8}:..:..\..|(?:mthca|mlx5)\S*(?: \w+)?): *$)");
    return other.occurs_in(text);
}

bool starts_with_stamp(std::string_view line) {
    static const Regex stamp(kMargin + "(?:" + kLevel + "|" + kDate + R"(|(?:[\w.-]+: )?)" +
                             kBracket + ")");
    return stamp.occurs_in(line);
}

bool is_only_stamp(std::string_view line) {
    static const Regex stamp(kMargin + "(?:" + kLevel + "|" + kDate + R"((?: \S+(?: kernel:)?)?|)" +
                             kBracket + R"(|\s)+$)");
    return stamp.occurs_in(line) && starts_with_stamp(line);
}

std::optional<std::string_view> host_in(std::string_view line) {
    // As syslog and the journal name it, and as pdsh and its kind do
    static const Regex named(
        "(?:" + kDate + R"(|\.\d{6}\]) ([\w.-]+) (?:kern\.\w+ )?kernel:|)" + kDate +
        R"( ([\w.-]+) [\w./@-]+(?:\[\d+\])?: |^[\s>|]*([\w.-]+): (?:<\d>)?\[[ \d.]+\])");
    const auto found = named.find(line);
    for (std::size_t i = 1; found && i < found->size(); ++i) {
        if (const std::string_view name = found->at(i); !name.empty()) {
            const bool is_speaker =
                name == "kernel" || name == "infiniband" || name.starts_with("mlx4_");
            return is_speaker ? std::nullopt : std::optional(name);
        }
    }
    return std::nullopt;
}

std::optional<int> level_in(std::string_view line) {
    static const Regex level(kMargin +
                             R"((?:<([0-7])>|([0-7]),\d+,\d+,)|\bkern *[:.]([a-z]+) *[: ])");
    constexpr std::string_view kNames[] = {"emerg", "alert",  "crit", "err",
                                           "warn",  "notice", "info", "debug"};
    const auto found = level.find(line);
    for (int number = 0; found && number < 8; ++number) {
        const std::string digit = std::to_string(number);
        if (found->at(1) == digit || found->at(2) == digit ||
            found->at(3).starts_with(kNames[number])) {
            return number;
        }
    }
    return std::nullopt;
}

std::optional<double> uptime_in(std::string_view line) {
    static const Regex stamp(R"(\[ *(\d{1,10})\.(\d)\d*\]|^\d+,\d+,(\d{1,16}),)");
    const auto found = stamp.find(line);
    if (!found) {
        return std::nullopt;
    }
    const auto number = [&found](std::size_t group) {
        return static_cast<double>(parse_unsigned(found->at(group)).value_or(0));
    };
    return number(1) + number(2) / 10 + number(3) / 1e6;
}

}  // namespace mcg
