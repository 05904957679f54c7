// SPDX-License-Identifier: GPL-2.0-only
#include "mcgtool/commands.hpp"

namespace mcg {

cli::Command mcgtool_command() {
    cli::Command command(
        "mcgtool", "verify, explain and set the multicast limits of RDMA devices",
        "Verifies, explains and sets the multicast limits of ConnectX-2 and ConnectX-3 cards. "
        "It works on any verbs device, and knows most with the mlx4-mcg driver.\n"
        "Exit status: 0 holds, 1 does not hold, 2 bad usage or input, 4 cannot run here.");
    command.examples = {{"trace 239.1.2.3", "Find out why a program does not receive this group."},
                        {"doctor", "Explain why multicast joins fail on this host."},
                        {"plan --qps 300", "Find the setting that holds 300 QPs in a group."},
                        {"help plan", "Show a command's options."}};
    command.add_subcommands({
        // In the order of the help page.
        trace_command(),
        show_command(),
        groups_command(),
        monitor_command(),
        plan_command(),
        config_command(),
        apply_command(),
        doctor_command(),
        report_command(),
        bridge::command(),
        attach::command(),
        stress::command(),
        scale::command(),
        bench::command(),
    });
    return command;
}

}  // namespace mcg
