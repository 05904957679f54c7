// SPDX-License-Identifier: GPL-2.0-only
#include "mcg/driver_config.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "base/plain_text.hpp"
#include "mcg/card_sizes.hpp"
#include "mcg/conf_reader.hpp"
#include "mcg/parameters.hpp"
#include "mcg/sources.hpp"
#include "mlx4_mcg_size.h"

namespace mcg {
namespace {

ConfText appearance_of(const std::string& path) {
    const std::string content = Sysfs().bytes(path).value_or("");
    std::string_view unread = content;
    ConfReader reader(path);
    try {
        read_pasted_lines(
            path, [&unread] { return std::exchange(unread, {}); },
            [&reader](const PastedLine& line) { reader.add_line(line); });
        return reader.finish();
    } catch (const Error&) {
        return {};  // what is not text appears to set nothing
    }
}

}  // namespace

std::vector<std::string> module_reload_commands() {
    return {fmt::format("{}; {}", kUnloadCommand, kLoadCommand), kApplyCommand};
}

DriverConfig read_driver_config(const Sysfs& root) {
    DriverConfig config{read_module_config(kCoreModule, root)};
    for (const std::string& file : config.files) {
        if (auto apparent = appearance_of(file).misread(options_in_file(kCoreModule, file))) {
            config.misread.push_back(std::move(*apparent));
        }
    }
    return config;
}

std::vector<std::string> pending_parameters(const std::vector<Assignment>& assignments,
                                            const Sysfs& root) {
    const auto loaded = [&root](const char* name) { return loaded_parameter(name, root); };
    const auto wanted = [&assignments](const char* name) {
        return effective_number(assignments, name);
    };
    const auto entries = [](std::optional<int> number) {
        return number.value_or(0) != 0 ? number : MLX4_MCG_STOCK_LOG_NUM;
    };
    const bool ours = loaded_driver(root) == Driver::ours;
    std::vector<std::string> pending;
    const auto sizes = sizes_of(read_mlx4_cards(root), assignments, root);
    const auto needs_load = [](const CardSize& size) {
        return size.differs() && !size.devlink_can_set();
    };
    if (std::ranges::any_of(sizes, needs_load) ||
        (!sizes.empty() &&
         (loaded(kStockSizeParameter) <= 0) != (dmfs_request(assignments) != nullptr))) {
        pending.emplace_back(kStockSizeParameter);
    }
    if (sizes.empty() && loaded(kStockSizeParameter) &&
        requested_log_size(loaded(kSizeParameter), loaded(kStockSizeParameter)) !=
            requested_log_size(ours ? wanted(kSizeParameter) : std::nullopt,
                               wanted(kStockSizeParameter))) {
        const bool by_ours = ours && (wanted(kSizeParameter) ||
                                      (loaded(kSizeParameter) > 0 && !wanted(kStockSizeParameter)));
        pending.emplace_back(by_ours ? kSizeParameter : kStockSizeParameter);
    }
    if (sizes.empty() && ours &&
        entries(loaded(kEntriesParameter)) != entries(wanted(kEntriesParameter))) {
        pending.emplace_back(kEntriesParameter);
    }
    for (const auto& [name, by_default] : {std::pair(kCacheParameter, 0),
                                           {kFullFilterParameter, 0},
                                           {kSpillParameter, 1},
                                           {kVfIsolationParameter, 1}}) {
        if (loaded(name) && loaded(name) != wanted(name).value_or(by_default)) {
            pending.emplace_back(name);
        }
    }
    return pending;
}

std::vector<std::string> config_caveats(const DriverConfig& config) {
    std::vector<std::string> caveats;
    const auto add_for = [&caveats](const std::vector<std::string>& sources, const char* what) {
        for (const std::string& source : sources) {
            caveats.push_back(source + what);
        }
    };
    add_for(config.unreadable, " cannot be read, and may set more. Run this as root.");
    for (const Assignment& apparent : config.misread) {
        caveats.push_back(fmt::format(
            "{} has line ends, an encoding or characters that modprobe misreads, so it does not "
            "set what it appears to, starting at {}. Save it as plain ASCII with LF line ends.",
            apparent.source, apparent.argument.text()));
    }
    // The package's own line only falls back to the stock driver, and passes the options on.
    std::vector<std::string> commands = config.install_command_in;
    std::erase_if(commands,
                  [](const std::string& file) { return file.ends_with("/0-mlx4-mcg.conf"); });
    add_for(commands, " loads mlx4_core with a command of its own, which may pass other options.");
    add_for(config.blacklisted_in, " blacklists mlx4_core, so it is not loaded at boot.");
    return caveats;
}

}  // namespace mcg
