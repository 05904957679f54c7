// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "mcgtool/output/console.hpp"
#include "verbs/members.hpp"
#include "verbs/subnet.hpp"
#include "verbs/waiting.hpp"

namespace mcg::attach {

struct AttachRequest {
    // Per group. Absent: to the limit and one over, or one when the table is filled.
    std::optional<uint32_t> qps;
    // Absent: until the table refuses one.
    std::optional<uint32_t> groups = 1;
    // The first group is one that others may be in.
    bool shared_group = false;

    bool fills_table() const { return !groups; }
    bool fills_groups() const { return groups && !qps; }
};

using StopCause = verbs::Shortage::Cause;

// "group-full" and so on.
std::string_view to_string(StopCause cause);

struct Refusal {
    StopCause cause = StopCause::other;
    // From probing other groups, because the refused one had no member of ours.
    bool inferred = false;
    std::optional<verbs::SubnetRefusal::Cause> by_subnet;
    std::string message;
};

struct AttachResult {
    verbs::MulticastLimits limits;
    std::optional<verbs::Group> first_group;
    uint32_t groups = 0;    // that got a member
    uint64_t attached = 0;  // members, over all groups
    // Whether as many attached as were asked for.
    bool complete = false;
    std::optional<Refusal> refusal;

    // These are absent if they could not be checked.
    std::optional<uint64_t> delivered;
    std::optional<bool> delivery_stopped;
    std::optional<bool> slots_freed;
    std::vector<std::string> problems;

    ExitStatus status() const;
};

// Attaches, checks delivery, calls `hold`, detaches, and checks that nothing stayed behind.
AttachResult run_attach(verbs::Members& members, const AttachRequest& request,
                        const verbs::ProgressHook& progress,
                        const std::function<void(const AttachResult&)>& hold);

}  // namespace mcg::attach
