// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "base/line_reader.hpp"

namespace mcg {

// The views are valid during the call that is given them.
struct PastedLine {
    std::string_view plain;  // as its reader saw it: without colours and typographic characters
    std::string_view raw;    // as the input has it
    std::uint64_t number;

    // A piece of the raw line that is short enough to show, and has this place of the plain one.
    std::string quote(std::size_t place = 0) const;
};

// As read_lines(). Nothing is decoded, so a line that mail or HTML has encoded stays as it is.
void read_pasted_lines(const std::string& name, const ByteSource& next,
                       const std::function<void(const PastedLine&)>& sink);

}  // namespace mcg
