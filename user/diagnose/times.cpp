// SPDX-License-Identifier: GPL-2.0-only
#include "diagnose/times.hpp"

#include <fmt/chrono.h>

#include "base/error.hpp"
#include "base/local_time.hpp"
#include "base/regex.hpp"
#include "base/strings.hpp"

namespace mcg {
namespace {

constexpr std::time_t kSecondsInDay = 86'400;

// What the format leaves out is taken from `parts`.
std::optional<std::time_t> time_in(std::string_view text, const char* format, std::tm parts = {}) {
    const std::string whole(text);
    parts.tm_isdst = -1;
    const char* end = strptime(whole.c_str(), format, &parts);
    if (end == nullptr || *end != '\0') {
        return std::nullopt;
    }
    const long zone = parts.tm_gmtoff;
    return contains(format, "%z") ? timegm(&parts) - zone : std::mktime(&parts);
}

}  // namespace

std::time_t parse_since(const std::string& text, std::time_t now) {
    static const Regex age(R"(^-?(\d{1,8}) ?(s|sec|m|min|h|d)$)");
    if (const auto found = age.find(text)) {
        const char unit = found->at(2).front();
        const std::time_t seconds = unit == 's'   ? 1
                                    : unit == 'm' ? 60
                                    : unit == 'h' ? 3600
                                                  : kSecondsInDay;
        return now - seconds * static_cast<std::time_t>(parse_unsigned(found->at(1)).value_or(0));
    }
    for (const char* format : {"%F", "%F %R", "%F %T", "%FT%R", "%FT%T", "%FT%T%z"}) {
        if (const auto time = time_in(text, format)) {
            return *time;
        }
    }
    throw Error::bad_input(
        "--since takes an age such as 90s, 10m, 2h or 7d, or a time such as '2025-03-04 09:15', "
        "not '{}'.",
        text);
}

std::optional<std::time_t> date_of_line(std::string_view line, std::time_t now) {
    static const Regex iso(
        R"((\d{4}-\d\d-\d\d)[T ](\d\d:\d\d:\d\d)(?:[.,]\d+)?(Z|[-+]\d\d:?\d\d)?)");
    static const Regex in_words(R"(([A-Z][a-z]{2} +\d\d? \d\d:\d\d:\d\d)(?: (\d{4})\])?)");
    constexpr std::size_t kFurthestStamp = 100;
    line = line.substr(0, kFurthestStamp);
    if (const auto found = iso.find(line)) {
        return time_in(fmt::format("{} {}{}", found->at(1), found->at(2), found->at(3)),
                       found->at(3).empty() ? "%F %T" : "%F %T%z");
    }
    const auto found = in_words.find(line);
    if (!found) {
        return std::nullopt;
    }
    if (!found->at(2).empty()) {
        return time_in(fmt::format("{} {}", found->at(1), found->at(2)), "%b %d %T %Y");
    }
    // The log may come from a zone that is ahead of this one.
    const int year = local_time(now + kSecondsInDay).tm_year;
    const auto time = time_in(found->at(1), "%b %d %T", {.tm_year = year});
    return time > now + kSecondsInDay ? time_in(found->at(1), "%b %d %T", {.tm_year = year - 1})
                                      : time;
}

std::string local_time_text(std::time_t time) {
    return fmt::format("{:%F %T}", local_time(time));
}

}  // namespace mcg
