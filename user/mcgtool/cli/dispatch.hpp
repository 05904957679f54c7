// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdio>
#include <string>
#include <vector>

#include "mcgtool/cli/command.hpp"

namespace mcg {

// Runs the command that the words name and prints its report or its error.
ExitStatus dispatch(const Command& root, const std::vector<std::string>& words,
                    std::FILE* out = stdout, std::FILE* err = stderr);

}  // namespace mcg
