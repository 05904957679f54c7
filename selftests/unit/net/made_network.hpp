// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <net/if.h>

#include "net/network.hpp"

namespace mcg::net {

inline Ip ip(const std::string& text) {
    return Ip::parse(text).value_or(Ip{});
}

// Builds the picture of a host. Its first namespace is 1, and every link is up with a carrier.
struct MadeNetwork {
    Network network{{{1, {.id = 1, .is_own = true}}}};

    Link& add(const std::string& name, const std::string& kind, NamespaceId netns = 1) {
        constexpr std::uint32_t kLowerUp = 0x10000;
        network.namespaces.emplace(netns,
                                   Namespace{.id = netns, .name = "ct" + std::to_string(netns)});
        const LinkId id{netns, static_cast<std::uint32_t>(network.links.size() + 1)};
        return network.links[id] = {
                   .id = id, .name = name, .kind = kind, .flags = IFF_UP | kLowerUp};
    }

    Link& add_port(const std::string& name, std::uint32_t number = 1) {
        Link& link = add(name, "");
        link.device = {"0000:01:00.0", "mlx4_core", number};
        return link;
    }

    Link& add_on(const Link& lower, const std::string& name, const std::string& kind,
                 NamespaceId netns = 1) {
        Link& link = add(name, kind, netns);
        link.lower = lower.id;
        return link;
    }

    Link& add_bridge(const std::string& name, Link& port) {
        Link& bridge = add(name, "bridge", port.id.netns);
        bridge.bridge.emplace();
        enslave(bridge, port);
        return bridge;
    }

    // Returns the container's end.
    Link& add_container(Link& bridge, NamespaceId netns) {
        Link& outer = add("veth" + std::to_string(netns), "veth", bridge.id.netns);
        Link& inner = add_on(outer, "eth0", "veth", netns);
        outer.lower = inner.id;
        enslave(bridge, outer);
        return inner;
    }

    static void enslave(Link& master, Link& port) {
        port.master = master.id;
        master.ports.push_back(port.id);
        if (master.bridge) {
            port.bridge_port.emplace();
        }
    }
};

}  // namespace mcg::net
