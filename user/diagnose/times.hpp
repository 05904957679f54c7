// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <ctime>
#include <optional>
#include <string>
#include <string_view>

// A time without a zone is local.
namespace mcg {

// "90s", "10m", "2h" or "7d" before now, or "2025-03-04", with "09:15" or "09:15:02" if wanted.
// Throws bad_input.
std::time_t parse_since(const std::string& text, std::time_t now);

// The date at the start of a log's line, as syslog, journalctl or dmesg -T write it. Without a
// year, it is the latest that is not in the future.
std::optional<std::time_t> date_of_line(std::string_view line, std::time_t now);

// "2025-03-04 09:15:02", which parse_since() takes.
std::string local_time_text(std::time_t time);

}  // namespace mcg
