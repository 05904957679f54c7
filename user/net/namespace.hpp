// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/file_descriptor.hpp"

namespace mcg::net {

// The inode number, as lsns shows it.
using NamespaceId = std::uint64_t;

// A network namespace. It holds no descriptor, so it keeps none alive.
struct Namespace {
    NamespaceId id = 0;
    bool is_own = false;
    std::string name;                  // if "ip netns" has one for it
    std::optional<std::uint32_t> pid;  // of the first process in it
    std::string path;

    static Namespace own();

    // Owns nothing if the namespace has gone.
    FileDescriptor open() const;
    // Runs the work in a thread inside, and waits for it. Sockets that it opens stay there, and
    // /proc/thread-self/net and /proc/sys/net are that namespace's. Returns false, and does not
    // run it, if the namespace has gone or may not be entered.
    bool enter(const std::function<void()>& work) const;

    // Its name, or else "net:[4026532291]".
    std::string text() const;
    // The command, after the words that make it run in there.
    std::vector<std::string> command(const std::vector<std::string>& words) const;
};

// Those that have a name or a process, as far as this one may see. Its own comes first.
std::vector<Namespace> list_namespaces();

// In rising order.
std::vector<std::uint32_t> list_processes();

}  // namespace mcg::net
