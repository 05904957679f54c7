// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>

#include "host/netlink.hpp"

namespace mcg {

// A process, or a kernel module, or neither if the owner is in another PID namespace.
struct QpOwner {
    std::optional<std::uint32_t> pid;
    std::optional<std::string> process;
    std::optional<std::string> kernel;
    std::optional<std::uint32_t> vf;  // as "ip link" numbers it; absent for the host

    bool operator==(const QpOwner&) const = default;
    // "feed[4711]" or "[ib_ipoib]", as ps and rdma write them, after "VF 1" if so.
    std::string text() const;
};

using QpOwners = std::unordered_map<std::uint32_t, QpOwner>;

// Adds the QPs of one RDMA netlink message, without their process names.
void parse_qp_owners(const Attributes& attributes, QpOwners& owners);

// The owners of a verbs device's QPs, or of just one, by QP number. A QP or a device that has gone
// meanwhile is left out.
QpOwners read_qp_owners(const std::string& verbs_name, std::optional<std::uint32_t> qpn = {});

}  // namespace mcg
