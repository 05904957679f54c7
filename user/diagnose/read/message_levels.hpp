// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <optional>
#include <string_view>

namespace mcg {

// Whether the drivers' sources log this message as an error. Absent if they have no such message.
// Numbers, names and punctuation play no part, and a long message may have lost its end.
std::optional<bool> is_error_in_source(std::string_view message);

}  // namespace mcg
