// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "host/qp_owners.hpp"
#include "mcg/card.hpp"
#include "mcg/group_address.hpp"

namespace mcg {

// Who sent a flow rule, by the range that its priority is in.
enum class RuleSource { verbs, ethtool, rfs, driver };

struct GroupMember {
    std::uint32_t qpn;
    QpOwner owner;
    std::optional<std::uint16_t> priority;  // of its rule, in DMFS

    std::optional<RuleSource> source() const;
    // "feed[4711]" or "[mlx4_en] for ethtool".
    std::string text() const;
};

// One device's groups, as far as they can be known.
struct GroupList {
    std::string device;
    std::optional<std::uint64_t> capacity;  // of one group
    std::vector<GroupEntry> groups;
    QpOwners owners;
    bool complete = true;
    bool interrupted = false;
    std::uint32_t missed = 0;  // rules that the driver has no record of

    // None if they are not known.
    std::vector<GroupMember> members(const GroupEntry& group) const;
    // Whether only flow steering can do what its rules ask.
    bool needs_dmfs(const GroupEntry& group) const;
    // Those that wait for a place come last.
    void sort_fullest_first();
};

// The owners of the host's QPs or, if this host drives the VF, of a VF's; or of just one QP.
QpOwners read_function_owners(const std::string& pci_address, std::optional<std::uint32_t> vf,
                              std::optional<std::uint32_t> qpn = {});

// mlx4_en's QPs are not verbs objects, so RDMA netlink does not know them.
GroupMember name_member(GroupMember member, const GroupKey& key);

// The driver's own list or, where it gives none, the groups of the device's network interfaces.
GroupList read_group_list(const Card& card, bool with_owners, const Sysfs& sysfs = {});

// The entries for one interface in /proc/net/dev_mcast.
std::vector<GroupEntry> interface_groups(std::string_view dev_mcast, std::string_view interface,
                                         std::uint32_t port);

}  // namespace mcg
