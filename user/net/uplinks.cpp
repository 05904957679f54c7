// SPDX-License-Identifier: GPL-2.0-only
#include "net/uplinks.hpp"

#include <algorithm>

#include "base/strings.hpp"
#include "net/path.hpp"

namespace mcg::net {

bool Uplink::needs(const FdbEntry& behind) const {
    const bool is_carried = behind.vlan == 0 || !entry->vlans || entry->vlans->members[behind.vlan];
    return behind.bridge == bridge->id.index && behind.port != entry->id.index && is_carried &&
           behind.kind != FdbEntry::Kind::local && Message::of(behind.mac).bytes != target->address;
}

std::vector<Uplink> find_uplinks(const Network& network) {
    std::vector<Uplink> uplinks;
    for (const auto& [id, port] : network.links) {
        const Link* bridge = network.find(port.master);
        // The bridge at a veth's other end learns the addresses for itself.
        if (!bridge || !bridge->bridge || port.kind == "veth" ||
            !network.namespace_of(port).is_own) {
            continue;
        }
        for (const Path& path : paths_to(network, port)) {
            const Link& hardware = path.first();
            const auto is_veth = [](const Hop& hop) { return hop.link->kind == "veth"; };
            if (!hardware.device || !hardware.device->is_mlx4() ||
                std::ranges::any_of(path.hops, is_veth)) {
                continue;
            }
            const auto lowest = std::ranges::find_if(path.hops, &Hop::entry);
            const Link* target = lowest != path.hops.end() ? lowest->entry : &port;
            auto known = std::ranges::find_if(uplinks, [&, entry = &port](const Uplink& each) {
                return each.entry == entry && each.target == target;
            });
            if (known == uplinks.end()) {
                known = uplinks.insert(known, {bridge, &port, target});
            }
            if (!includes(known->hardware, &hardware)) {
                known->hardware.push_back(&hardware);
            }
        }
    }
    return uplinks;
}

std::vector<FdbEntry> with_own_addresses(std::vector<FdbEntry> entries, const Network& network) {
    std::vector<FdbEntry> own;
    for (const auto& [id, link] : network.links) {
        if (!link.bridge || !link.is_up() || !network.namespace_of(link).is_own) {
            continue;
        }
        own.push_back(
            {FdbEntry::Kind::fixed, Message{link.address}.header<Mac>(), id.index, id.index});
        // Those of its VLANs and macvlans.
        for (const FdbEntry& entry : entries) {
            if (entry.kind == FdbEntry::Kind::registered && entry.port == id.index) {
                own.push_back({FdbEntry::Kind::fixed, entry.mac, id.index, id.index});
            }
        }
    }
    entries.insert(entries.begin(), own.begin(), own.end());
    return entries;
}

}  // namespace mcg::net
