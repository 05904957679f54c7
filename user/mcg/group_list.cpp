// SPDX-License-Identifier: GPL-2.0-only
#include "mcg/group_list.hpp"

#include <algorithm>
#include <tuple>

#include "base/error.hpp"
#include "base/strings.hpp"

namespace mcg {
namespace {

std::vector<GroupEntry> groups_of_interfaces(const HostDevice& device, const Sysfs& sysfs) {
    const auto dev_mcast = sysfs.text("/proc/net/dev_mcast");
    if (!dev_mcast) {
        throw Error::unavailable(
            "/proc/net/dev_mcast cannot be read, or is longer than 64 MiB. "
            "'ip maddress' lists the groups of the interfaces.");
    }
    std::vector<GroupEntry> groups;
    for (const std::string& name : sysfs.names_in("/sys/class/net")) {
        const std::string directory = "/sys/class/net/" + name;
        const bool belongs =
            device.pci_address.empty()
                ? sysfs.text("/sys/class/infiniband/" + device.verbs_name + "/parent") == name
                : sysfs.link_name(directory + "/device") == device.pci_address;
        if (belongs) {
            const auto port = sysfs.number(directory + "/dev_port").value_or(0) + 1;
            const auto found = interface_groups(*dev_mcast, name, static_cast<std::uint32_t>(port));
            groups.insert(groups.end(), found.begin(), found.end());
        }
    }
    return groups;
}

}  // namespace

std::optional<RuleSource> GroupMember::source() const {
    constexpr int kDomainShift = 12;
    if (!priority) {
        return std::nullopt;
    }
    const int domain = *priority >> kDomainShift;
    return domain >= 1 && domain <= 3 ? static_cast<RuleSource>(domain - 1) : RuleSource::driver;
}

std::string GroupMember::text() const {
    return owner.text() + (source() == RuleSource::ethtool ? " for ethtool"
                           : source() == RuleSource::rfs   ? " for RFS"
                                                           : "");
}

GroupMember name_member(GroupMember member, const GroupKey& key) {
    if (key.ethernet && member.owner == QpOwner{} && member.source() != RuleSource::verbs) {
        member.owner.kernel = "mlx4_en";
    }
    return member;
}

std::vector<GroupMember> GroupList::members(const GroupEntry& group) const {
    std::vector<GroupMember> all;
    for (std::size_t slot = 0; group.members && slot < group.members->size(); ++slot) {
        GroupMember member{group.members->at(slot)};
        if (const auto found = owners.find(member.qpn); found != owners.end()) {
            member.owner = found->second;
        }
        if (slot < group.functions.size()) {
            member.owner.vf = vf_of_function(group.functions[slot]);
        }
        if (slot < group.priorities.size()) {
            member.priority = group.priorities[slot];
        }
        all.push_back(name_member(std::move(member), group.key));
    }
    return all;
}

bool GroupList::needs_dmfs(const GroupEntry& group) const {
    if (group.key.match && !group.key.match->is_default()) {
        return true;
    }
    // Verbs joins by GID, so a process that has an Ethernet rule has made a flow.
    return std::ranges::any_of(members(group), [&group](const GroupMember& member) {
        return member.source().value_or(RuleSource::driver) != RuleSource::driver ||
               (group.key.ethernet && member.owner.pid);
    });
}

QpOwners read_function_owners(const std::string& pci_address, std::optional<std::uint32_t> vf,
                              std::optional<std::uint32_t> qpn) {
    const auto names =
        Sysfs().names_in("/sys/bus/pci/devices/" + pci_address +
                         (vf ? "/virtfn" + std::to_string(*vf) : "") + "/infiniband");
    return names.empty() ? QpOwners{} : read_qp_owners(names.front(), qpn);
}

void GroupList::sort_fullest_first() {
    std::ranges::sort(groups, [](const GroupEntry& a, const GroupEntry& b) {
        return std::tie(a.state, b.member_count, a.key) < std::tie(b.state, a.member_count, b.key);
    });
}

GroupList read_group_list(const Card& card, bool with_owners, const Sysfs& sysfs) {
    const HostDevice& device = card.device;
    GroupList list{device.name(), card.num_qp_per_mcg};
    if (card.occupancy) {
        GroupDump dump = read_groups(card);
        list.groups = std::move(dump.groups);
        list.interrupted = dump.interrupted;
        list.owners = with_owners ? read_qp_owners(device.verbs_name) : QpOwners{};
        // All functions of a card draw their QP numbers from one range.
        for (const Function& function : card.functions) {
            if (with_owners && function.vf && function.memberships != 0) {
                list.owners.merge(read_function_owners(device.pci_address, function.vf));
            }
        }
        list.missed = card.occupancy->flows.value_or(FlowRules{}).missed;
    } else {
        list.groups = groups_of_interfaces(device, sysfs);
        list.complete = false;
    }
    std::erase_if(list.groups, [&device](const GroupEntry& group) {
        return device.port && group.key.port && *group.key.port != *device.port;
    });
    list.sort_fullest_first();
    return list;
}

std::vector<GroupEntry> interface_groups(std::string_view dev_mcast, std::string_view interface,
                                         std::uint32_t port) {
    constexpr std::size_t kMacDigits = 12;
    constexpr std::size_t kGidDigits = 32;
    constexpr std::size_t kQpnDigits = 8;  // an IPoIB address is a QP number and a GID
    std::vector<GroupEntry> groups;
    for (const std::string_view line : split(dev_mcast, "\n")) {
        const auto words = split(line, " ");
        if (words.size() != 5 || words[1] != interface) {
            continue;
        }
        const bool ethernet = words[4].size() == kMacDigits;
        const std::string digits = std::string(kGidDigits, '0') + std::string(words[4]);
        const auto gid = Gid::parse(std::string_view(digits).substr(digits.size() - kGidDigits));
        if (gid && (ethernet || words[4].size() == kQpnDigits + kGidDigits)) {
            groups.push_back({{*gid, ethernet, false, port}});
        }
    }
    return groups;
}

}  // namespace mcg
