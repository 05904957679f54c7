// SPDX-License-Identifier: GPL-2.0-only
#include "net/path.hpp"

#include "unit/net/made_network.hpp"
#include "unit/support/support.hpp"

namespace mcg::net {
namespace {

std::vector<std::string> paths_as_text(const Network& network, const Link& link) {
    return transformed(paths_to(network, link), [](const Path& path) {
        return join(transformed(path.hops, [](const Hop& hop) { return hop.link->name; }), " ") +
               (path.vlan != 0 ? " tagged " + std::to_string(path.vlan) : "");
    });
}

TEST(NetPath, LeadsThroughEachPortOfABondAndABridge) {
    MadeNetwork host;
    Link& bond = host.add("bond0", "bond");
    MadeNetwork::enslave(bond, host.add_port("eth0"));
    MadeNetwork::enslave(bond, host.add_port("eth1", 2));
    Link& bridge = host.add_bridge("vmbr0", bond);
    const Link& inner = host.add_container(bridge, 2);
    host.add_container(bridge, 3);
    bridge.bridge = {.filters_vlans = true};
    host.network.links.at(inner.lower.value_or(LinkId{})).vlans = {.pvid = 20};
    EXPECT_EQ(paths_as_text(host.network, inner),
              (std::vector<std::string>{"eth0 bond0 vmbr0 eth0 tagged 20",
                                        "eth1 bond0 vmbr0 eth0 tagged 20",
                                        "veth3 vmbr0 eth0 tagged 20"}));
    EXPECT_EQ(hardware_below(host.network, inner).size(), 2);
}

TEST(NetPath, EndsAtATunnelAndAtALoop) {
    MadeNetwork host;
    Link& port = host.add_port("eth0");
    EXPECT_EQ(paths_as_text(host.network, host.add_on(port, "vxlan0", "vxlan")),
              std::vector<std::string>{"vxlan0"});
    Link& bridge = host.add_bridge("br0", port);
    MadeNetwork::enslave(bridge, host.add_container(bridge, 1));
    EXPECT_EQ(paths_as_text(host.network, bridge),
              (std::vector<std::string>{"eth0 br0", "veth1 br0", "eth0 br0"}));
}

}  // namespace
}  // namespace mcg::net
