// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include "mcgtool/cli/command.hpp"
#include "mcgtool/commands.hpp"
#include "unit/support/support.hpp"

namespace mcg {

struct ToolRun {
    int status;
    std::string out;
    std::string err;
};

// Runs mcgtool in this process. The words are separated by spaces.
inline ToolRun run_tool(std::string_view line) {
    const auto words = split(line, " ");
    const CapturedStream out;
    const CapturedStream err;
    const ExitStatus status =
        cli::dispatch(mcgtool_command(), {words.begin(), words.end()}, out.get(), err.get());
    return {static_cast<int>(status), out.text(), err.text()};
}

}  // namespace mcg
