// SPDX-License-Identifier: GPL-2.0-only
#include "net/namespace.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/magic.h>
#include <sched.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <algorithm>
#include <future>
#include <map>

#include "base/strings.hpp"
#include "host/sysfs.hpp"

namespace mcg::net {
namespace {

constexpr const char* kOwnNamespace = "/proc/self/ns/net";

// A name outlives its namespace as an empty file.
std::optional<NamespaceId> namespace_at(const std::string& path) {
    struct stat file {};
    struct statfs system {};
    if (stat(path.c_str(), &file) != 0 || statfs(path.c_str(), &system) != 0 ||
        system.f_type != NSFS_MAGIC) {
        return std::nullopt;
    }
    return file.st_ino;
}

}  // namespace

Namespace Namespace::own() {
    return {.id = namespace_at(kOwnNamespace).value_or(0), .is_own = true, .path = kOwnNamespace};
}

FileDescriptor Namespace::open() const {
    FileDescriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    struct stat status {};
    return fstat(file.get(), &status) == 0 && status.st_ino == id ? std::move(file)
                                                                  : FileDescriptor();
}

bool Namespace::enter(const std::function<void()>& work) const {
    const auto enter_and_work = [&] {
        const bool is_inside = is_own || setns(open().get(), CLONE_NEWNET) == 0;
        if (is_inside) {
            work();
        }
        return is_inside;
    };
    // The process itself stays where it is, so that its own namespace can still be opened.
    return is_own ? enter_and_work() : std::async(std::launch::async, enter_and_work).get();
}

std::string Namespace::text() const {
    return name.empty() ? fmt::format("net:[{}]", id) : name;
}

std::vector<std::string> Namespace::command(const std::vector<std::string>& words) const {
    std::vector<std::string> all;
    if (!is_own && !name.empty()) {
        all = {"ip", "netns", "exec", name};
    } else if (!is_own) {
        all = {"nsenter", "--net=" + path};
    }
    all.insert(all.end(), words.begin(), words.end());
    return all;
}

std::vector<std::uint32_t> list_processes() {
    std::vector<std::uint32_t> pids;
    for (const std::string& name : Sysfs().names_in("/proc")) {
        if (const auto pid = parse_unsigned(name)) {
            pids.push_back(static_cast<std::uint32_t>(*pid));
        }
    }
    std::ranges::sort(pids);
    return pids;
}

std::vector<Namespace> list_namespaces() {
    std::vector<Namespace> all{Namespace::own()};
    std::map<NamespaceId, std::size_t> places{{all.front().id, 0}};
    const auto find_or_add = [&](const std::string& path) -> Namespace* {
        const auto id = namespace_at(path);
        if (!id) {
            return nullptr;
        }
        const auto [place, is_new] = places.emplace(*id, all.size());
        return is_new ? &all.emplace_back(Namespace{.id = *id, .path = path}) : &all[place->second];
    };
    for (const std::string& name : Sysfs().names_in("/run/netns")) {
        if (Namespace* found = find_or_add("/run/netns/" + name); found && found->name.empty()) {
            found->name = name;
        }
    }
    for (const std::uint32_t pid : list_processes()) {
        if (Namespace* found = find_or_add(fmt::format("/proc/{}/ns/net", pid))) {
            found->pid = found->pid.value_or(pid);
        }
    }
    return all;
}

}  // namespace mcg::net
