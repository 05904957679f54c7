// SPDX-License-Identifier: GPL-2.0-only
#include "net/holders.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/xattr.h>

#include "base/strings.hpp"
#include "host/sysfs.hpp"

namespace mcg::net {
namespace {

// This never reaches the file behind the descriptor, which may be on a server that is down.
std::optional<std::uint64_t> socket_behind(const std::string& link) {
    constexpr std::string_view kStart = "socket:[";
    const std::string target = Sysfs().link_name(link);
    if (!target.starts_with(kStart) || !target.ends_with(']')) {
        return std::nullopt;
    }
    std::array<char, 32> protocol{};
    getxattr(link.c_str(), "system.sockprotoname", protocol.data(), protocol.size() - 1);
    const std::string_view name = protocol.data();
    return name.starts_with("UDP") || name.starts_with("RAW")
               ? parse_unsigned(target.substr(kStart.size(), target.size() - kStart.size() - 1))
               : std::nullopt;
}

Process read_process(std::uint32_t pid) {
    const std::string stat = Sysfs().text(fmt::format("/proc/{}/stat", pid)).value_or("");
    const std::size_t opening = stat.find('(');
    const std::size_t closing = stat.rfind(')');
    if (opening == std::string::npos || closing == std::string::npos) {
        return {pid};
    }
    return {pid, stat.substr(opening + 1, closing - opening - 1),
            std::string_view(stat).substr(closing).starts_with(") T")};
}

}  // namespace

FileDescriptor Holders::copy(std::uint64_t inode) const {
    if (!share_our_cgroups || processes.empty()) {
        return {};
    }
    const FileDescriptor process(static_cast<int>(syscall(SYS_pidfd_open, processes[0].pid, 0)));
    FileDescriptor socket(static_cast<int>(syscall(SYS_pidfd_getfd, process.get(), descriptor, 0)));
    struct stat status {};
    return fstat(socket.get(), &status) == 0 && status.st_ino == inode ? std::move(socket)
                                                                       : FileDescriptor();
}

std::vector<std::string> network_cgroups(std::string_view cgroups) {
    std::vector<std::string> lines;
    for (const std::string_view line : split(cgroups, "\n")) {
        const std::string_view controllers = line.substr(0, line.find('/'));
        if (contains(controllers, "net_cls") || contains(controllers, "net_prio")) {
            lines.emplace_back(line);
        }
    }
    return lines;
}

std::map<std::uint64_t, Holders> read_socket_holders() {
    const Sysfs proc;
    const auto ours = network_cgroups(proc.text("/proc/self/cgroup").value_or(""));
    std::map<std::uint64_t, Holders> all;
    for (const std::uint32_t pid : list_processes()) {
        const std::string directory = fmt::format("/proc/{}/", pid);
        std::optional<Process> process;
        bool shares_cgroups = true;
        for (const std::string& number : proc.names_in(directory + "fd")) {
            const auto inode = socket_behind(fmt::format("{}fd/{}", directory, number));
            if (!inode) {
                continue;
            }
            if (!process) {
                process = read_process(pid);
                shares_cgroups =
                    network_cgroups(proc.text(directory + "cgroup").value_or("")) == ours;
            }
            Holders& holders = all[*inode];
            holders.share_our_cgroups &= shares_cgroups;
            if (holders.processes.empty()) {
                holders.descriptor = static_cast<int>(parse_unsigned(number).value_or(0));
            }
            if (holders.processes.empty() || holders.processes.back().pid != pid) {
                holders.processes.push_back(*process);
            }
        }
    }
    return all;
}

}  // namespace mcg::net
