// SPDX-License-Identifier: GPL-2.0-only
// The tables of /proc, and packets' headers. The samples are from a little-endian machine.
#include <random>

#include "mcg/host_groups.hpp"
#include "net/firewall.hpp"
#include "net/holders.hpp"
#include "net/traffic.hpp"
#include "unit/net/made_network.hpp"
#include "unit/support/support.hpp"

namespace mcg::net {
namespace {

using namespace std::string_literals;

TEST(NetAddress, MapsToItsMacAndPrefix) {
    EXPECT_EQ(to_string(ip("239.129.2.3").multicast_mac()), "01:00:5e:01:02:03");
    EXPECT_EQ(to_string(ip("ff02::1:ff00:fb").multicast_mac()), "33:33:ff:00:00:fb");
    EXPECT_FALSE(Ip::parse("239.1.2"));
    EXPECT_FALSE(ip("192.0.2.1").is_multicast());
    const Prefix range{ip("239.192.0.0"), 14};
    EXPECT_TRUE(range.contains(ip("239.195.255.255")));
    EXPECT_FALSE(range.contains(ip("239.196.0.0")));
    EXPECT_FALSE(range.contains(ip("ff02::efc0:0")));
}

TEST(NetAddress, SurvivesEachSpelling) {
    std::mt19937 chance(1);
    for (int i = 0; i < 500; ++i) {
        std::string bytes(i % 2 == 0 ? 4 : 16, '\0');
        std::ranges::generate(bytes, [&chance] { return static_cast<char>(chance()); });
        const Ip address = Ip::of_bytes(bytes).value_or(Ip{});
        EXPECT_EQ(address.bytes(), bytes);
        EXPECT_EQ(Ip::parse(address.text()), address);
        EXPECT_EQ(Ip::of_socket_address(address.socket_address(7)), address);
    }
}

TEST(NetAddress, HasItsMgidInEachPartition) {
    const Link child{.broadcast =
                         "\0\xff\xff\xff\xff\x12\x40\x1b\x80\x01\0\0\0\0\0\0\xff\xff\xff\xff"s};
    EXPECT_EQ(key_for(child, 1, ip("239.1.2.3")).gid.text(), "ff12:401b:8001::f01:203");
    EXPECT_EQ(key_for(child, 1, ip("ff05::1:3")).gid.text(), "ff12:601b:8001::1:3");
}

TEST(NetTables, GiveSockets) {
    const auto udp = parse_sockets(
        "   sl  local_address rem_address   st tx_queue rx_queue tr tm->when retrnsmt   uid  "
        "timeout inode ref pointer drops\n"
        " 1234: 030201EF:1388 00000000:0000 07 00000000:00002400 00:00000000 00000000     0        "
        "0 17001 2 0000000000000000 42\n",
        false);
    ASSERT_EQ(udp.size(), 1);
    EXPECT_EQ(
        std::tuple(udp[0].local.text(), udp[0].port, udp[0].inode, udp[0].drops, udp[0].family),
        std::tuple("239.1.2.3", 5000, 17001, 42, AF_INET));
    const auto raw = parse_sockets(
        "  112: 000002FF000000000000000012000000:0070 00000000000000000000000000000000:0000 07 "
        "00000000:00000000 00:00000000 00000000     0        0 9 2 0000000000000000 0\n",
        true);
    ASSERT_EQ(raw.size(), 1);
    EXPECT_EQ(std::tuple(raw[0].local.text(), raw[0].port, raw[0].protocol, raw[0].family),
              std::tuple("ff02::12", 0, 112, AF_INET6));
}

TEST(NetTables, GiveMemberships) {
    const auto all = parse_memberships(
        "Idx\tDevice    : Count Querier\tGroup    Users Timer\tReporter\n"
        "12\ta-very-long-name:     2      V3\n\t\t\t\t030201EF     8 0:00000000\t\t0\n",
        "3    eth0            ff0200000000000000000000000000fb     1 00000004 0\n", 5);
    ASSERT_EQ(all.size(), 2);
    EXPECT_EQ(std::tuple(all[0].link, all[0].group.text(), all[0].users),
              std::tuple(LinkId{5, 12}, "239.1.2.3", 8));
    EXPECT_EQ(std::tuple(all[1].link, all[1].group.text(), all[1].users),
              std::tuple(LinkId{5, 3}, "ff02::fb", 1));
}

TEST(NetTables, OnlyTwoCgroupsClassPackets) {
    EXPECT_EQ(network_cgroups("4:net_cls,net_prio:/docker/1\n3:cpu:/net_cls\n0::/net_prio.slice\n"),
              std::vector{"4:net_cls,net_prio:/docker/1"s});
}

TEST(NetHeaders, GiveTheFlowOrNothingAtAnyLength) {
    const std::string with_options =
        "\x46\0\0\0\0\0\0\0\1\x11\0\0\xc0\0\2\2\xef\1\2\3\x94\4\0\0\x0f\xa0\x13\x88"s;
    const std::string fragment = "\x60\0\0\0\0\0\x2c\1"s + std::string(ip("2001:db8::7").bytes()) +
                                 std::string(ip("ff05::3").bytes()) +
                                 "\x11\0\0\1\0\0\0\0\x0f\xa0\x13\x88"s;
    EXPECT_EQ(parse_flow(with_options),
              (Flow{ip("239.1.2.3"), ip("192.0.2.2"), IPPROTO_UDP, 5000}));
    EXPECT_EQ(parse_flow(fragment), (Flow{ip("ff05::3"), ip("2001:db8::7"), IPPROTO_UDP, 5000}));
    for (const std::string& packet : {with_options, fragment}) {
        for (std::size_t length = 0; length < packet.size(); ++length) {
            EXPECT_EQ(parse_flow(packet.substr(0, length)).value_or(Flow{}).port, 0) << length;
        }
    }
}

TEST(NetFirewall, IsOpenedWithTheToolThatOwnsTheChain) {
    const auto command = [](const FilterChain& chain, const char* group) {
        return join(chain.command_to_accept(ip(group)), " ");
    };
    EXPECT_EQ(command({"inet", "firewalld", "filter_INPUT"}, "ff05::3"),
              "nft insert rule inet firewalld filter_INPUT ip6 daddr ff05::3 accept");
    EXPECT_EQ(command({.family = "ip", .table = "filter", .name = "FORWARD", .is_legacy = true},
                      "239.1.2.3"),
              "iptables-legacy -t filter -I FORWARD -d 239.1.2.3 -j ACCEPT");
}

}  // namespace
}  // namespace mcg::net
