// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "mcg/flow_match.hpp"
#include "mcg/gid.hpp"

namespace mcg {

// What names an entry of the table.
struct GroupKey {
    Gid gid;
    bool ethernet = false;  // the GID ends in a MAC
    bool unicast = false;
    std::optional<std::uint32_t> port;
    std::optional<FlowMatch> match;  // in DMFS, unless it is just the address

    auto operator<=>(const GroupKey&) const = default;  // NOLINT(modernize-use-nullptr)
};

// The first three are enum mlx4_mcg_state. The others are of joins that never reach the driver.
enum class GroupState { in_table, spilled, deaf, promiscuous, not_granted };

// "in-table" and so on.
std::string_view to_string(GroupState state);

// Why a join was refused, in the order of enum mlx4_mcg_cause.
enum class Cause {
    group_full,
    table_full,
    firmware,
    corrupt,
    vf_groups,
    vf_qps,
    host_reserve,
    foreign_address
};

// "group-full" and so on.
std::string_view to_string(Cause cause);

}  // namespace mcg
