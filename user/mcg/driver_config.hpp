// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <string>
#include <vector>

#include "host/modprobe.hpp"

// What the next load of mlx4_core will be given.
namespace mcg {

inline constexpr const char* kUnloadCommand = "modprobe -r mlx4_ib mlx4_en mlx4_core";
inline constexpr const char* kLoadCommand = "modprobe -a mlx4_core mlx4_ib mlx4_en";
inline constexpr const char* kApplyCommand = "mcgtool apply";
inline constexpr const char* kReloadEffects =
    "In a reload, jobs lose their groups and must be restarted, and interfaces come back without "
    "their addresses.";
inline constexpr const char* kApplyEffects =
    "In a reload, jobs lose their groups and must be restarted, and the network is away until "
    "apply has restored it.";

// The first line loads the modules again even if the unload failed, or cut the connection. So its
// success proves nothing, and the second checks.
std::vector<std::string> module_reload_commands();

struct DriverConfig : ModuleConfig {
    // For each file that modprobe misreads, a setting that this affects.
    std::vector<Assignment> misread;
};

DriverConfig read_driver_config(const Sysfs& root);

// The table's parameters for which the loaded driver has another value than the next load would.
// Sizes that devlink can change are left to sizes_of().
std::vector<std::string> pending_parameters(const std::vector<Assignment>& assignments,
                                            const Sysfs& root);

// What may keep the options from reaching the driver.
std::vector<std::string> config_caveats(const DriverConfig& config);

}  // namespace mcg
