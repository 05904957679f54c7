// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <string>

#include "mcgtool/cli/command.hpp"

namespace mcg {

// The page for -h. The path is the command as typed, such as "mcgtool config set".
Record help_page(const Command& command, const std::string& path);

}  // namespace mcg
