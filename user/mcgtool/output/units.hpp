// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string_view>

#include "mcgtool/output/record.hpp"

// Values that are a bare number in JSON and carry their unit in text. An absent number is null.
// For the text alone, as in a message, use .text().
namespace mcg {

// "1 QP", "56 QPs". The plural defaults to the singular and an s.
Value count(std::optional<std::uint64_t> number, std::string_view singular,
            std::string_view plural = {});
// "512 B", "2 MiB", "1.50 GiB"
Value bytes(std::optional<std::uint64_t> number);
// "1.25 GB/s", in powers of 1000 as link speeds are
Value bytes_per_second(std::optional<double> number);
// "12.3 k joins/s"
Value per_second(std::optional<double> number, std::string_view things);
// Both show "850 ns", "12.3 us" or "1.50 s". They differ in the JSON's unit.
Value nanoseconds(std::optional<std::uint64_t> number);
Value seconds(std::optional<double> number);
// "93%". Rounds down, so that 100% is shown only when it is reached.
Value percent(std::optional<double> number);

// "[#####...............]", with used / total in JSON. Yellow from 75% and red when full.
Value bar(double used, double total, unsigned cells = 20);

// UTC with milliseconds in JSON, and the local time of day in text.
Value moment(std::chrono::system_clock::time_point time);

}  // namespace mcg
