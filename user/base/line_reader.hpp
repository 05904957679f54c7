// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace mcg {

inline constexpr std::size_t kLongestLine = 1 << 20;

// Gives the next piece of the input, and an empty one at its end.
using ByteSource = std::function<std::string_view()>;
using LineSink = std::function<void(std::string_view line, std::uint64_t number)>;

// Turns bytes into lines, in constant memory. ICU reads the encoding that a byte-order mark names,
// and any other input is left as it is. A line ends with LF, CRLF or CR. Binary input and a line
// beyond the limit throw bad_input.
void read_lines(const std::string& name, const ByteSource& next, const LineSink& sink);

}  // namespace mcg
