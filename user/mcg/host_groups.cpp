// SPDX-License-Identifier: GPL-2.0-only
#include "mcg/host_groups.hpp"

#include <algorithm>
#include <map>

#include "base/strings.hpp"
#include "net/path.hpp"

namespace mcg {
namespace {

struct Inlet {
    const net::Link* hardware;
    TablePlace place;
};

// The interfaces of this card through which a link receives. A bond's backup joins nothing.
std::vector<Inlet> inlets_of(const net::Link& link, const Card& card, const net::Network& network,
                             const Sysfs& sysfs) {
    std::vector<Inlet> inlets;
    for (const net::Link* hardware : net::hardware_below(network, link)) {
        const auto place = place_on(card, hardware->device.value_or(net::DevicePort{}), sysfs);
        if (place && !hardware->is_backup) {
            inlets.push_back({hardware, *place});
        }
    }
    return inlets;
}

std::optional<GroupState> state_without_entry(const net::Link& hardware, bool is_complete) {
    if (!hardware.has_carrier()) {
        return std::nullopt;
    }
    if (hardware.pkey()) {
        return is_complete ? std::optional(GroupState::not_granted) : std::nullopt;
    }
    return hardware.takes_all_multicast() ? std::optional(GroupState::promiscuous) : std::nullopt;
}

std::vector<SocketOwner> owners_of(const net::Membership& membership, const net::Network& network,
                                   const net::Listeners& listeners) {
    const net::Link& link = network.links.at(membership.link);
    const net::Namespace& netns = network.namespace_of(link);
    std::vector<SocketOwner> owners;
    for (const std::size_t number : membership.sockets) {
        const net::Socket& socket = listeners.sockets[number];
        owners.push_back({socket.holders, link.name,
                          netns.is_own ? std::nullopt : std::optional(netns.text()), netns.id,
                          membership.group, socket.port});
    }
    return owners;
}

}  // namespace

bool TablePlace::has_member_in(const GroupEntry& group) const {
    return group.functions.empty() || includes(group.functions, vf ? *vf + 1 : 0);
}

std::optional<TablePlace> place_on(const Card& card, const net::DevicePort& device,
                                   const Sysfs& sysfs) {
    if (device.address == card.device.pci_address) {
        return TablePlace{device.number};
    }
    // A VF that has only the second port takes it for its first.
    constexpr std::uint32_t kOnlySecondPort = 2;
    for (const Function& function : card.functions) {
        if (function.vf &&
            sysfs.link_name("/sys/bus/pci/devices/" + card.device.pci_address + "/virtfn" +
                            std::to_string(*function.vf)) == device.address) {
            return TablePlace{function.ports == kOnlySecondPort ? 2 : device.number, function.vf};
        }
    }
    return std::nullopt;
}

GroupKey key_for(const net::Link& hardware, std::uint32_t port, const net::Ip& group) {
    GroupKey key{.ethernet = !hardware.pkey()};
    auto& raw = key.gid.raw;
    if (key.ethernet) {
        std::ranges::copy(group.multicast_mac(), raw.end() - net::Mac().size());
        key.port = port;
        return key;
    }
    // RFC 4391: the broadcast group's scope and P_Key, and as much of the group as fits.
    constexpr std::size_t kQpnBytes = 4;
    constexpr std::size_t kPrefixBytes = 6;
    std::copy_n(hardware.broadcast.begin() + kQpnBytes, kPrefixBytes, raw.begin());
    raw[2] = group.is_v4() ? 0x40 : 0x60;
    const std::size_t start = group.is_v4() ? 12 : kPrefixBytes;
    std::copy(group.raw.begin() + start, group.raw.end(), raw.begin() + start);
    if (group.is_v4()) {
        raw[12] &= 0x0f;
    }
    return key;
}

GroupKey respelled(GroupKey key) {
    if (key.ethernet) {
        std::fill(key.gid.raw.begin(), key.gid.raw.end() - net::Mac().size(), 0);
    } else {
        key.port.reset();
    }
    return key;
}

void add_host_groups(GroupList& list, const Card& card, const net::Network& network,
                     const net::Listeners& listeners, const Sysfs& sysfs) {
    std::multimap<GroupKey, std::size_t> entries;
    for (std::size_t i = 0; i < list.groups.size(); ++i) {
        entries.emplace(respelled(list.groups[i].key), i);
    }
    std::map<net::LinkId, std::vector<Inlet>> inlets;
    for (const auto& [group, membership] : listeners.memberships) {
        if (!inlets.contains(membership.link)) {
            inlets[membership.link] =
                inlets_of(network.links.at(membership.link), card, network, sysfs);
        }
        for (const Inlet& inlet : inlets[membership.link]) {
            const GroupKey key = key_for(*inlet.hardware, inlet.place.port, group);
            const auto [first, last] = entries.equal_range(key);
            auto entry = std::find_if(first, last, [&](const auto& each) {
                return inlet.place.has_member_in(list.groups[each.second]);
            });
            if (entry == last) {
                const auto state = state_without_entry(*inlet.hardware, list.complete);
                if (!state || !group.reaches_a_link()) {
                    continue;
                }
                entry = entries.emplace(key, list.groups.size());
                GroupEntry& added =
                    list.groups.emplace_back(GroupEntry{.key = key, .state = state});
                added.key.port = inlet.place.port;
                added.members.emplace();
                added.member_count = 0;
            }
            std::ranges::move(owners_of(membership, network, listeners),
                              std::back_inserter(list.groups[entry->second].sockets));
        }
    }
}

}  // namespace mcg
