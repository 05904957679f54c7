// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include "mcgtool/cli/command.hpp"

namespace mcg {

// The root, with every command as a sub-command.
Command mcgtool_command();

// Each is defined in the file of its name.
Command attach_command();
Command stress_command();
Command scale_command();
Command bench_command();
Command bench_serve_command();

}  // namespace mcg
