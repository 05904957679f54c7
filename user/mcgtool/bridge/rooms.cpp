// SPDX-License-Identifier: GPL-2.0-only
#include "mcgtool/bridge/rooms.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "mcg/family.hpp"
#include "mcg/sources.hpp"
#include "net/vf_settings.hpp"

namespace mcg::bridge {
namespace {

constexpr std::size_t kAddressesOfPort = 128;
constexpr std::size_t kKeptForEachVf = 2;  // as the driver promises
constexpr std::size_t kKeptForHost = 5;    // its own, a change of that, and a few macvlans

// Without its verbs name, so that the device is not opened.
Card card_below(const net::Link& hardware) {
    const net::DevicePort port = hardware.device.value_or(net::DevicePort());
    return read_card({.pci_address = port.address, .driver = port.driver});
}

// Only our driver shows these, and only while the card is up.
std::map<std::uint32_t, std::set<net::Mac>> addresses_of_vfs(const Card& card, std::uint32_t port) {
    std::map<std::uint32_t, std::set<net::Mac>> all;
    try {
        for (const GroupEntry& group :
             card.occupancy ? read_groups(card).groups : GroupDump().groups) {
            net::Mac mac{};
            std::ranges::copy(group.key.gid.raw.end() - mac.size(), group.key.gid.raw.end(),
                              mac.begin());
            for (const std::uint8_t function : group.functions) {
                if (group.key.unicast && group.key.port == port &&
                    group.state != GroupState::deaf && function != 0 && function <= card.vfs) {
                    all[function - 1].insert(mac);
                }
            }
        }
    } catch (const Error&) {
        return {};
    }
    return all;
}

bool has_port(const Card& card, std::uint32_t vf, std::uint32_t port) {
    const auto function = std::ranges::find(card.functions, vf, &Function::vf);
    return function == card.functions.end() || (function->ports >> (port - 1) & 1) != 0;
}

}  // namespace

bool is_under_sriov(const net::Link& hardware) {
    const Card card = card_below(hardware);
    return card.virtual_function || card.vfs != 0;
}

Room read_room(const net::Link& hardware, const net::Network& network, net::RouteSocket& socket,
               std::size_t others, std::optional<std::size_t> limit) {
    const Card card = card_below(hardware);
    const std::uint32_t port = hardware.device.value_or(net::DevicePort()).number;
    Room room;
    std::size_t kept = kKeptForHost + others;
    auto held =
        card.vfs != 0 ? addresses_of_vfs(card, port) : decltype(addresses_of_vfs(card, 0))();
    for (std::uint32_t vf = 0; vf < card.vfs; ++vf) {
        kept += has_port(card, vf, port) ? std::max(kKeptForEachVf, held[vf].size()) : 0;
        room.taken.merge(held[vf]);
    }
    room.capacity = std::min(kAddressesOfPort - std::min(kept, kAddressesOfPort),
                             limit.value_or(card.virtual_function ? kDefaultLimitOfVf : SIZE_MAX));

    const net::Message own = describe_link(socket, hardware.id.index).value_or(net::Message());
    for (const net::VfSettings& vf : net::parse_vf_settings(own)) {
        room.assigned.insert(vf.mac);
    }
    // The functions that this host drives, but for those in the same bridge.
    for (const auto& [id, link] : network.links) {
        if (link.device && link.device->is_mlx4() && !link.master && id != hardware.id) {
            room.assigned.insert(net::Message{link.address}.header<net::Mac>());
        }
    }
    return room;
}

}  // namespace mcg::bridge
