// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <chrono>
#include <functional>
#include <optional>

#include "mcgtool/output/console.hpp"
#include "mcgtool/stress/memberships.hpp"
#include "verbs/waiting.hpp"

namespace mcg::stress {

struct StressRequest {
    uint32_t threads = 1;
    // Absent: more than the table holds.
    std::optional<uint32_t> groups;
    // The QPs that compete for a group. Absent: a quarter more than it holds.
    std::optional<uint32_t> qps;
    std::optional<std::chrono::milliseconds> duration;
    std::optional<uint64_t> operations;
    uint64_t seed = 0;
    // A call that fails with anything but a refusal is counted, and must have changed nothing.
    bool allow_errors = false;
};

struct GroupMembers {
    Gid mgid;
    std::vector<uint32_t> qpns;  // ascending
};

struct StressResult {
    uint32_t threads = 0;
    uint32_t groups = 0;
    uint32_t qps = 0;
    // The timed part's figures, with the errors and disagreements of the whole run.
    OperationLog log;
    double seconds = 0;
    // Messages sent to groups and checked. Absent if the port could not deliver.
    std::optional<uint64_t> delivery_checks = 0;
    // How many groups the table took before its first refusal, if it was filled.
    std::optional<uint32_t> table_capacity;
    // Whether other programs had left less room than the run needs.
    bool table_was_full = false;
    bool missed_deliveries = false;
    bool interrupted = false;
    bool leaked = false;

    ExitStatus status() const;
};

// Called after the last operation, with every group that has members.
using StressHold = std::function<void(const std::vector<GroupMembers>&, bool interrupted)>;

// An Interruption from `progress` ends the timed part early; the closing checks still run.
StressResult run_stress(verbs::Members& members, const StressRequest& request,
                        const verbs::ProgressHook& progress, const StressHold& hold);

}  // namespace mcg::stress
