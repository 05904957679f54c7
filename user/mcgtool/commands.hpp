// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include "mcgtool/cli/command.hpp"

namespace mcg {

// The root, with every command as a sub-command.
Command mcgtool_command();

// Each is defined in the file of its name.
Command show_command();
Command groups_command();
Command monitor_command();
Command plan_command();
Command config_command();
Command doctor_command();
Command attach_command();
Command stress_command();
Command scale_command();
Command bench_command();
Command bench_serve_command();

}  // namespace mcg
