// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "cx3emu/base/settings.hpp"
#include "cx3emu/fabric/packet.hpp"

namespace cx3 {

// A bad option or control request. The message is one line.
struct BadRequest : std::runtime_error {
    using std::runtime_error::runtime_error;
};

// Applies "KEY=VALUE,KEY=VALUE...". Throws BadRequest.
Settings with_settings(Settings settings, std::string_view list);

// Throws BadRequest, naming `what`.
uint64_t parse_number(std::string_view what, std::string_view text);
Mac parse_mac(std::string_view text);
// Leaves out empty parts.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);
// In quotes, shortened, and with everything but printable ASCII escaped.
std::string quoted(std::string_view text);

}  // namespace cx3
