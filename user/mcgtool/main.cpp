// SPDX-License-Identifier: GPL-2.0-only
#include "mcgtool/cli/command.hpp"
#include "mcgtool/commands.hpp"

int main(int argc, char** argv) {
    return static_cast<int>(mcg::cli::dispatch(mcg::mcgtool_command(), {argv + 1, argv + argc}));
}
