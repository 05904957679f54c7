// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include "mcgtool/cli/command.hpp"

namespace mcg {

// The root, with every command as a sub-command.
cli::Command mcgtool_command();

// Each is defined in the file of its name.
cli::Command show_command();
cli::Command trace_command();
cli::Command groups_command();
cli::Command monitor_command();
cli::Command plan_command();
cli::Command config_command();
cli::Command apply_command();
cli::Command doctor_command();
cli::Command report_command();
namespace bridge {
cli::Command command();
}
namespace attach {
cli::Command command();
}
namespace stress {
cli::Command command();
}
namespace scale {
cli::Command command();
}
namespace bench {
cli::Command command();
cli::Command serve_command();
}  // namespace bench

}  // namespace mcg
