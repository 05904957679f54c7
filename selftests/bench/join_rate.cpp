// SPDX-License-Identifier: GPL-2.0-only
// usage: join_rate DEVICE GROUPS ROUNDS
// Creates the groups and prints "ready". After a line on standard input, it joins and leaves each
// of them ROUNDS times, prints "OPERATIONS NANOSECONDS", and holds the groups until input ends.
#include <fmt/format.h>

#include <cstdio>
#include <cstring>
#include <stdexcept>
#include <string>

#include "verbs/endpoints.hpp"
#include "verbs/group.hpp"
#include "verbs/waiting.hpp"

namespace {

using namespace mcg;
using namespace mcg::verbs;

// Verbs scans the list of a QP's groups on every call.
constexpr size_t kGroupsPerQp = 128;

void require(int error, const char* call) {
    if (error != 0) {
        throw std::runtime_error(fmt::format("{}: {}", call, std::strerror(error)));
    }
}

void say_and_wait(const std::string& line) {
    fmt::print("{}\n", line);
    std::fflush(stdout);
    std::getchar();
}

void measure(const char* device, size_t group_count, size_t rounds) {
    const Port port({.device = device});
    Faults faults;
    Endpoints qps(port, {}, faults);
    GroupNames names(1, port.partition().key, false);

    std::vector<Gid> groups;
    while (groups.size() < group_count) {
        if (groups.size() % kGroupsPerQp == 0) {
            qps.add();
        }
        groups.push_back(names.next());
        require(qps.pair(qps.size() - 1).attach(groups.back(), kUnroutedMlid), "ibv_attach_mcast");
    }
    QueuePair& visitor = qps.pair(qps.add());
    say_and_wait("ready");

    const auto start = Clock::now();
    for (size_t round = 0; round < rounds; ++round) {
        for (const Gid& group : groups) {
            require(visitor.attach(group, kUnroutedMlid), "ibv_attach_mcast");
            require(visitor.detach(group, kUnroutedMlid), "ibv_detach_mcast");
        }
    }
    say_and_wait(
        fmt::format("{} {}", 2 * rounds * groups.size(), nanoseconds_between(start, Clock::now())));
}

}  // namespace

int main(int argc, char** argv) {
    if (argc != 4) {
        std::fputs("usage: join_rate DEVICE GROUPS ROUNDS\n", stderr);
        return 2;
    }
    try {
        measure(argv[1], std::stoul(argv[2]), std::stoul(argv[3]));
    } catch (const std::exception& error) {
        std::fprintf(stderr, "join_rate: %s\n", error.what());
        return 1;
    }
}
