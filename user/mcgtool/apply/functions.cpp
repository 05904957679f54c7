// SPDX-License-Identifier: GPL-2.0-only
#include "mcgtool/apply/functions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>

#include "base/error.hpp"
#include "base/strings.hpp"
#include "host/kernel_file.hpp"

namespace mcg {
namespace {

std::string function_directory(const std::string& address) {
    return "/sys/bus/pci/devices/" + address;
}

std::optional<MachineProcess> read_process(std::uint32_t pid, const Sysfs& sysfs) {
    constexpr std::size_t kStartAfterName = 19;
    const std::string stat = sysfs.text(fmt::format("/proc/{}/stat", pid)).value_or("");
    const std::size_t open = stat.find('(');
    const std::size_t close = stat.rfind(')');
    const auto fields = split(std::string_view(stat).substr(close + 1), " ");
    if (open >= close || fields.size() <= kStartAfterName) {
        return std::nullopt;
    }
    return MachineProcess{pid, parse_unsigned(fields[kStartAfterName]).value_or(0),
                          stat.substr(open + 1, close - open - 1), fields[0] == "T"};
}

// VFIO is opened by the IOMMU group or, since Linux 6.6, by the device.
std::vector<MachineProcess> machines_on(const std::string& address, const Sysfs& sysfs) {
    const std::string function = function_directory(address);
    const std::string group = sysfs.link_name(function + "/iommu_group");
    std::vector<std::string> nodes{"/dev/vfio/" + group, "/dev/vfio/noiommu-" + group};
    for (const std::string& name : sysfs.names_in(function + "/vfio-dev")) {
        nodes.push_back("/dev/vfio/devices/" + name);
    }
    std::vector<MachineProcess> machines;
    for (const std::string& name : sysfs.names_in("/proc")) {
        const std::string files = "/proc/" + name + "/fd/";
        const auto is_node = [&](const std::string& fd) {
            std::array<char, 256> target{};
            return readlink(sysfs.path(files + fd).c_str(), target.data(), target.size() - 1) > 0 &&
                   includes(nodes, target.data());
        };
        const auto pid = parse_unsigned(name);
        if (!pid || std::ranges::none_of(sysfs.names_in(files), is_node)) {
            continue;
        }
        if (const auto process = read_process(static_cast<std::uint32_t>(*pid), sysfs)) {
            machines.push_back(*process);
        }
    }
    return machines;
}

void signal_machines(const FunctionUse& function, int signal, const Sysfs& sysfs) {
    for (const MachineProcess& machine : function.machines) {
        const auto now = read_process(machine.pid, sysfs);
        if (now && now->started == machine.started && !machine.was_stopped &&
            kill(static_cast<pid_t>(machine.pid), signal) != 0 && errno != ESRCH) {
            throw call_failed(ErrorKind::failed, fmt::format("signalling process {}", machine.pid),
                              errno, "Shut that virtual machine down.");
        }
    }
}

void tell_driver(const std::string& driver, const char* verb, const FunctionUse& function,
                 const Sysfs& sysfs) {
    const std::string file = fmt::format("/sys/bus/pci/drivers/{}/{}", driver, verb);
    if (const int error = write_kernel_file(sysfs.path(file), function.address)) {
        throw call_failed(
            ErrorKind::failed,
            fmt::format("For VF {}, writing {} to {}", function.number, function.address, file),
            error, "Run 'mcgtool doctor'.");
    }
}

}  // namespace

std::vector<FunctionUse> read_function_uses(const Card& card, const CardUsers& users,
                                            const Sysfs& sysfs) {
    return transformed(users.virtual_functions, [&](const CardUsers::VirtualFunction& each) {
        FunctionUse use{each.number, each.pci_address, each.driver};
        if (contains(each.driver, "vfio")) {
            use.machines = machines_on(each.pci_address, sysfs);
        }
        const bool has_joined = std::ranges::any_of(card.functions, [&](const Function& function) {
            return function.vf == each.number && function.memberships != 0;
        });
        use.has_unseen_user = use.machines.empty() && each.driver != "mlx4_core" &&
                              (has_joined || each.driver == "pciback");
        return use;
    });
}

void withdraw_function(const FunctionUse& function, const Sysfs& sysfs) {
    signal_machines(function, SIGSTOP, sysfs);
    const std::string driver = sysfs.link_name(function_directory(function.address) + "/driver");
    if (!function.is_held() && !driver.empty()) {
        tell_driver(driver, "unbind", function, sysfs);
    }
}

void release_function(const FunctionUse& function, const Sysfs& sysfs) {
    signal_machines(function, SIGCONT, sysfs);
    if (!function.driver.empty() &&
        sysfs.link_name(function_directory(function.address) + "/driver").empty()) {
        tell_driver(function.driver, "bind", function, sysfs);
    }
}

}  // namespace mcg
