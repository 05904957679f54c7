// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <optional>
#include <string>
#include <string_view>

// The drivers have a thousand messages, and few have a rule. Of the others, these are the errors.
namespace mcg {

// For Phrases: where a message of mlx4_core, mlx4_en, mlx4_ib or IPoIB may start.
std::string driver_name_pattern();
// Not if the name is only part of a function's, inside a message.
bool starts_with_speaker(std::string_view text);

struct ErrorLine {
    std::string pci_address;  // if it names one
    std::string shape;        // the same for repeats that differ only in their numbers
    std::size_t length;       // of the text that it takes
};

// `text` starts at the driver's name, and `lead` is what the line has before that. A log seldom
// keeps the kernel's level, so without one the wording decides.
std::optional<ErrorLine> error_line_in(std::string_view lead, std::string_view text);

}  // namespace mcg
