// SPDX-License-Identifier: GPL-2.0-only
#include <gtest/gtest.h>

#include <set>

#include "verbs/group.hpp"
#include "verbs/members.hpp"
#include "verbs/subnet.hpp"

namespace mcg::verbs {
namespace {

TEST(GroupNames, AreDistinctMulticastAddresses) {
    for (const bool ipv4 : {false, true}) {
        GroupNames names(1, 0x7fff, ipv4);
        std::set<Gid> seen;
        for (int i = 0; i < 10'000; ++i) {
            const Gid gid = names.next();
            ASSERT_TRUE(gid.is_multicast() && gid.is_mapped() == ipv4 && seen.insert(gid).second);
        }
    }
    EXPECT_TRUE(GroupNames(1, 0x0001, false).next().text().starts_with("ff12:6d63:8001:"));
}

TEST(SourceGid, IsOfTheGroupsFamily) {
    const Gid link_local = Gid::parse("fe80::1").value();
    const Gid ipv4 = Gid::mapped({10, 0, 0, 1});
    const std::vector<SourceGid> table = {
        {0, link_local, false}, {2, ipv4, false}, {3, ipv4, true}};
    EXPECT_EQ(source_for(table, Gid::parse("ff12::1").value()).value().index, 0);
    EXPECT_EQ(source_for(table, Gid::mapped({239, 1, 2, 3})).value().index, 3);
    EXPECT_EQ(source_for(table, Gid::rdma_cm_roce_v1({239, 1, 2, 3})).value().index, 2);
    EXPECT_EQ(unicast_source(table).value().index, 3);
    EXPECT_FALSE(source_for({table[0]}, Gid::mapped({239, 1, 2, 3})));
    EXPECT_EQ(unicast_source({table[0]}).value().index, 0);
}

TEST(SourceGid, PrefersRoceV2AsRdmaCmDoes) {
    const Gid link_local = Gid::parse("fe80::1").value();
    const Gid mgid = Gid::parse("ff12::1").value();
    // As a ConnectX-3 Pro lists them: each address as v1 and then as v2, on a port and on its VLAN.
    std::vector<SourceGid> table = {{0, link_local, false, 7},
                                    {1, link_local, true, 7},
                                    {2, link_local, false, 8},
                                    {3, link_local, true, 8}};
    sort_by_preference(table, std::nullopt);
    EXPECT_EQ(unicast_source(table).value().index, 1);
    EXPECT_EQ(source_for(table, mgid).value().index, 1);
    EXPECT_EQ(source_for(table, Gid::rdma_cm_roce_v1({239, 1, 2, 3})).value().index, 0);
    sort_by_preference(table, 8);
    EXPECT_EQ(source_for(table, mgid).value().index, 3);
}

TEST(SourceGid, OfADatagramIsAnAddressOfItsInterface) {
    const Gid of_the_mac = Gid::parse("fe80::202:c9ff:fec3:1").value();
    const Gid made_up = Gid::parse("fe80::1234").value();
    std::vector<SourceGid> table = {{0, of_the_mac, false, 7, false},
                                    {1, Gid::mapped({10, 0, 0, 1}), false, 7},
                                    {2, made_up, false, 8},
                                    {3, made_up, true, 7}};
    EXPECT_FALSE(datagram_source(table, table[0]));
    EXPECT_EQ(datagram_source(table, table[1]).value().index, 1);
    table.push_back({4, made_up, false, 7});
    EXPECT_EQ(datagram_source(table, table[0]).value().index, 4);
}

TEST(MulticastLimits, TakeNoGroupsForAnUnknownNumber) {
    const MulticastLimits limits = limits_of({.max_mcast_grp = 0, .max_mcast_qp_attach = 56});
    EXPECT_FALSE(limits.groups);
    EXPECT_EQ(limits.safe_groups(), 128);
    EXPECT_EQ(limits_of({.max_mcast_grp = 8192}).safe_groups(), 4096);
}

TEST(IpAddress, ReadsHostAndPort) {
    EXPECT_EQ(IpAddress::resolve("192.0.2.1", 7).text(), "192.0.2.1:7");
    EXPECT_EQ(IpAddress::resolve("192.0.2.1:80", 7).text(), "192.0.2.1:80");
    EXPECT_EQ(IpAddress::resolve("2001:db8::1", 7).text(), "[2001:db8::1]:7");
    EXPECT_EQ(IpAddress::resolve("[2001:db8::1]", 7).text(), "[2001:db8::1]:7");
    EXPECT_EQ(IpAddress::resolve("[2001:db8::1]:80", 7).text(), "[2001:db8::1]:80");
    EXPECT_EQ(IpAddress::resolve("[::ffff:192.0.2.1]:80", 7).text(), "192.0.2.1:80");
    for (const char* text : {"", ":80", "192.0.2.1:", "192.0.2.1:65536", "192.0.2.1:x", "[]:1"}) {
        EXPECT_THROW(IpAddress::resolve(text, 7), Error) << text;
    }
}

TEST(SubnetRefusal, IsExplainedByTheGroupsRecord) {
    using Cause = SubnetRefusal::Cause;
    using Answer = GroupLookup::Answer;
    const GroupTerms port{0xffff, 1, 2048, 40'000};
    const auto cause_if_found = [&](const GroupTerms& group) {
        return explain_refusal({.offered = port}, {Answer::found, group}).cause();
    };
    EXPECT_EQ(cause_if_found({0x8001, 1, 2048, 10'000}), Cause::pkey);
    EXPECT_EQ(cause_if_found({0x7fff, 1, 4096, 10'000}), Cause::mtu);
    EXPECT_EQ(cause_if_found({0xffff, 1, 2048, 56'000}), Cause::rate);
    EXPECT_EQ(cause_if_found({0xffff, 2, 2048, 40'000}), Cause::qkey);
    EXPECT_EQ(cause_if_found(port), Cause::unknown);

    const GroupLookup missing{Answer::no_such_group};
    EXPECT_EQ(explain_refusal({.has_free_mlid = false}, missing).cause(), Cause::no_mlid);
    EXPECT_EQ(explain_refusal({.has_free_mlid = true}, missing).cause(), Cause::bad_mgid);
    EXPECT_EQ(explain_refusal({.is_broadcast_group = true}, missing).cause(), Cause::pkey);
    EXPECT_EQ(explain_refusal({}, {Answer::not_asked}).cause(), Cause::unknown);
    EXPECT_EQ(explain_refusal({}, {Answer::silence}).kind(), ErrorKind::unavailable);
}

}  // namespace
}  // namespace mcg::verbs
