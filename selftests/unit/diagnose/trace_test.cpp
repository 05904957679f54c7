// SPDX-License-Identifier: GPL-2.0-only
// What guests cannot easily show of trace(). mlx4_mcg/trace*.sh has each cause with real packets.
#include <random>

#include "mcgtool/attach/udp.hpp"
#include "mcgtool/verdict/trace_record.hpp"
#include "unit/mcgtool/tool.hpp"
#include "unit/net/made_network.hpp"

namespace mcg {
namespace {

using net::ip;
using net::Place;

class Tracing : public testing::Test, public net::MadeNetwork {
protected:
    net::Socket& listen(const net::Link& link, std::uint16_t udp_port, std::uint32_t pid = 7) {
        auto& sockets = facts.listeners.sockets;
        auto joined = std::ranges::find_if(facts.listeners.memberships, [&link](auto& each) {
            return each.second.link == link.id;
        });
        if (joined == facts.listeners.memberships.end()) {
            joined = facts.listeners.memberships.insert({group, {link.id, group}});
        }
        ++joined->second.users;
        joined->second.sockets.push_back(sockets.size());
        facts.listeners.limits[link.id.netns];
        return sockets.emplace_back(
            net::Socket{.netns = link.id.netns,
                        .inode = sockets.size() + 1,
                        .port = udp_port,
                        .holders = {{pid, "feed"}},
                        .options = net::SocketOptions{.joins = {{group, link.id.index}}}});
    }

    void see(const net::Link& link, Place place, std::uint64_t packets = 30) {
        facts.traffic.seen[{link.id, place}][{group, ip("192.0.2.2"), IPPROTO_UDP, 5000}] = packets;
    }

    void deliver(const net::Link& link) {
        see(link, Place::arriving);
        see(link, Place::delivered);
    }

    Trace traced(std::optional<std::uint32_t> pid = {}) {
        facts.network = network;
        for (const auto& [id, netns] : network.namespaces) {
            facts.traffic.watched.insert(id);
        }
        return trace(facts, {.group = group, .pid = pid});
    }

    // The cause, or else the verdict.
    std::string ending(std::optional<std::uint32_t> pid = {}) {
        const ListenerTrace deciding = traced(pid).deciding();
        return std::string(deciding.cause ? deciding.cause->id : to_string(deciding.fate));
    }

    net::Ip group = ip("239.1.2.3");
    net::Link& port = add_port("eth0");
    PathFacts facts;
};

TEST_F(Tracing, APacketThatWasUnderWayIsNotLost) {
    listen(port, 5000);
    see(port, Place::arriving, 1);
    EXPECT_EQ(ending(), "unexplained-loss");
    see(port, Place::delivered, 0);
    EXPECT_EQ(ending(), "received");
    facts.traffic.seen.clear();
    see(port, Place::arriving, 0);
    EXPECT_EQ(ending(), "no-traffic");
}

TEST_F(Tracing, CountersOfAllGroupsShowSilenceButNoArrival) {
    listen(port, 5000);
    facts.network = network;
    const auto unwatched = [this] { return trace(facts, {.group = group}).deciding().fate; };
    EXPECT_EQ(unwatched(), Fate::no_traffic);
    facts.namespaces[port.id.netns].rise.multicast = 30;
    EXPECT_EQ(unwatched(), Fate::unknown);
    facts.namespaces.clear();
    facts.rise[port.id].packets = 30;
    EXPECT_EQ(unwatched(), Fate::unknown);
}

TEST_F(Tracing, AnotherSocketsFeedIsNoLossUnlessThisOneIsAskedAbout) {
    listen(port, 5000);
    listen(port, 5001, 8);
    deliver(port);
    EXPECT_EQ(ending(), "received");
    EXPECT_EQ(ending(8), "wrong-port");
    EXPECT_EQ(ending(9), "not-joined");
}

TEST_F(Tracing, ASocketHearsWhatAnotherHasJoinedUnlessItSaysNo) {
    listen(port, 5000);
    const net::Link& dummy = add("dummy0", "dummy");
    net::Socket& astray = listen(dummy, 5000, 8);
    deliver(port);
    EXPECT_EQ(ending(8), "received");
    astray.options = {.hears_all_v4 = false, .joins = {{group, dummy.id.index}}};
    EXPECT_EQ(ending(8), "wrong-interface");
    EXPECT_TRUE(traced(8).deciding().cause.value_or(Finding{}).commands.empty());
}

TEST_F(Tracing, ASocketThatIsBoundToItsOwnAddressGetsNothing) {
    listen(port, 5000).local = ip("192.0.2.1");
    deliver(port);
    EXPECT_HAS(to_text(describe(group, traced())), "feed[7] is bound to 192.0.2.1");
}

TEST_F(Tracing, ABondsBackupIsBlamedOnlyIfItAloneHasThePackets) {
    net::Link& bond = add("bond0", "bond");
    net::Link& backup = add_port("eth1", 2);
    backup.is_backup = true;
    enslave(bond, backup);
    enslave(bond, port);
    listen(bond, 5000);
    backup.flags = 0;
    EXPECT_EQ(ending(), "no-traffic");
    backup.flags = port.flags;
    see(backup, Place::arriving);
    EXPECT_HAS(to_json(describe(group, traced())),
               "ip link set dev bond0 type bond active_slave eth1");
    see(port, Place::arriving);
    deliver(bond);
    EXPECT_EQ(ending(), "received");
    EXPECT_EQ(traced().deciding().steps.at(1).place, "eth0");
}

TEST_F(Tracing, AProgramThatSpreadsItsGroupsIsNotAtALimit) {
    listen(port, 5000);
    facts.listeners.limits[1].groups_v4 = 2;
    facts.listeners.sockets[0].options = {.joins = {{ip("239.0.0.1")}, {ip("239.0.0.2")}}};
    facts.listeners.memberships.clear();
    EXPECT_EQ(ending(), "socket-limit");
    listen(port, 5000);
    facts.listeners.memberships.clear();
    EXPECT_EQ(ending(), "not-joined");
}

// Packets are put at each layer up to a random one, in a random chain of bridges.
TEST_F(Tracing, TheLoserIsTheLayerAfterTheLastThatSawPackets) {
    std::vector<std::pair<const net::Link*, Place>> layers{{&port, Place::arriving}};
    net::Link* top = &port;
    std::mt19937 chance(3);
    for (net::NamespaceId netns = 2; netns < 40; ++netns) {
        top = &add_container(add_bridge("br0", *top), netns);
        layers.insert(layers.end(),
                      {{network.find(top->lower), Place::leaving}, {top, Place::arriving}});
        facts = {};
        listen(*top, 5000);
        const std::size_t reached = 1 + chance() % layers.size();
        for (std::size_t i = 0; i < reached; ++i) {
            see(*layers[i].first, layers[i].second);
        }
        const std::vector<Step> steps = traced().deciding().steps;
        ASSERT_EQ(std::ranges::count(steps, true, &Step::loses), 1);
        EXPECT_TRUE(steps.at(1 + reached).loses) << netns;
    }
}

TEST_F(Tracing, FitsEightyColumnsAndLeavesNamesAsText) {
    const net::Link& inner = add_container(add_bridge("a-long-bridge-0", port), 2);
    network.namespaces[2].name = "cni-0f6a1c52-7d3e-4b8a-9c11-$(reboot)";
    for (std::uint32_t pid = 1; pid < 20; ++pid) {
        listen(inner, 5001, pid).holders[0].name = "fifteen\033[2Jlong";
    }
    deliver(inner);
    const std::string text = to_text(describe(group, traced()));
    EXPECT_HAS(text, "<-- LOST HERE");
    EXPECT_HAS(text, "ip netns exec 'cni-0f6a1c52-7d3e-4b8a-9c11-$(reboot)' nft");
    EXPECT_HAS(text, "10 more, which -j lists.");
    EXPECT_LACKS(text, "\033");
    for (const std::string_view line : split(text, "\n")) {
        EXPECT_LE(line.size(), 80) << line;
    }
}

TEST(TraceUsage, NamesWhatIsWrong) {
    for (const auto& [line, status, said] : std::vector<std::tuple<const char*, int, const char*>>{
             {"trace", 2, "GROUP"},
             {"trace 192.0.2.1", 2, "not '192.0.2.1'"},
             {"trace 239.1.2.3:5000", 2, "Give a port with --port."},
             {"trace 239.1.2.3 --pid 2147483647", 2, "there is no process 2147483647"},
             {"trace 239.1.2.3 no-such-link", 4, "there is no interface 'no-such-link'"},
             {"attach lo --udp", 2, "--udp needs an interface, --peer"},
             {"attach lo --udp --peer 127.0.0.1 --qps 2", 2, "The other options are for QPs."},
             {"attach lo --udp --peer 127.0.0.1 --groups 16385", 2, "from 1 to 16384"},
             {"attach --peer 127.0.0.1", 2, "--peer goes only with --udp."}}) {
        const ToolRun run = run_tool(line);
        EXPECT_EQ(run.status, status) << line;
        EXPECT_HAS(run.err, said);
    }
}

TEST(UdpTestGroups, DifferAndStayInTheirRange) {
    std::mt19937_64 chance(5);
    for (int i = 0; i < 5; ++i) {
        const auto groups = attach::udp_test_groups(chance(), peer::kMostUdpGroups);
        EXPECT_EQ(std::set(groups.begin(), groups.end()).size(), peer::kMostUdpGroups);
        EXPECT_TRUE(std::ranges::all_of(
            groups, [](auto& each) { return attach::udp_test_range().contains(each); }));
    }
}

}  // namespace
}  // namespace mcg
