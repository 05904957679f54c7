// SPDX-License-Identifier: GPL-2.0-only
#include <fmt/format.h>

#include <bit>
#include <random>

#include "mcg/sources.hpp"
#include "mcgtool/monitor.hpp"
#include "mcgtool/output/group_record.hpp"
#include "mcgtool/output/record.hpp"
#include "mcgtool/show/check.hpp"
#include "mcgtool/show/show.hpp"
#include "unit/support/support.hpp"

namespace mcg {
namespace {

GroupKey verbs_key(std::string_view gid) {
    return {Gid::parse(gid).value_or(Gid{})};
}

// As mlx4_en makes it: the port in byte 5, and the MAC at the end.
GroupKey mac_key(const std::string& mac, bool unicast = false) {
    return {verbs_key("00000000000100000000" + mac).gid, true, unicast, 1};
}

std::vector<net::Ip> joined(Ipv4 group) {
    return {{Gid::mapped(group).raw}};
}

TEST(GroupAddress, IsDecoded) {
    const GroupNamer namer(joined({239, 129, 2, 3}));
    const std::pair<GroupKey, const char*> cases[] = {
        {verbs_key("ff12:401b:ffff::f01:203"), "239.1.2.3 (IPoIB)"},
        {verbs_key("ff12:401b:8007::1"), "224.0.0.1 (IPoIB, P_Key 0x8007)"},
        {verbs_key("ff12:401b:ffff::ffff:ffff"), "broadcast (IPoIB)"},
        {verbs_key("ff12:601b:ffff::1:ff00:7"), "ff02::1:ff00:7 (IPoIB)"},
        {verbs_key("ff12:4001:ffff::f01:203"), "239.1.2.3 (rdma_cm)"},
        {verbs_key("ff0e::ffff:ef01:203"), "239.1.2.3 (RoCE)"},
        {verbs_key("::ffff:239.1.2.3"), "239.1.2.3 (RoCE)"},
        {verbs_key("ff0e::1234"), "ff0e::1234"},
        {mac_key("01005e010203"), "01:00:5e:01:02:03 (239.129.2.3)"},
        {mac_key("01005e010204"), "01:00:5e:01:02:04 (*.1.2.4)"},
        {mac_key("333300000001"), "33:33:00:00:00:01 (IPv6)"},
        {mac_key("ffffffffffff"), "ff:ff:ff:ff:ff:ff (broadcast)"},
        {mac_key("0002c9000001", true), "00:02:c9:00:00:01 (unicast)"},
    };
    for (const auto& [key, text] : cases) {
        EXPECT_EQ(namer.name(key).text, text);
    }
}

TEST(GroupAddress, AnIpAddressFindsEachFormOfItsGroupAndNoOther) {
    std::mt19937 random(10);
    for (int round = 0; round < 200; ++round) {
        auto ip = std::bit_cast<Ipv4>(static_cast<std::uint32_t>(random()));
        ip[0] = 0xe0 | (ip[0] & 0x0f);
        const std::string low = fmt::format("{:02x}{:02x}", ip[2], ip[3]);
        const std::string dev_mcast = fmt::format(
            "3    ib0    1    0    00ffffffff12401bffff000000000000{0:02x}{1:02x}{3}\n"
            "3    ib0    1    0    01005e{2:02x}{3}\n4    ib1    1    0    01005e000001\n",
            ip[0] & 0x0f, ip[1], ip[1] & 0x7f, low);
        std::vector<GroupEntry> groups = interface_groups(dev_mcast, "ib0", 1);
        ASSERT_EQ(groups.size(), 2U);
        groups.push_back({{Gid::rdma_cm_infiniband(ip, 0xffff)}});
        groups.push_back({{Gid::rdma_cm_roce_v1(ip)}});
        Ipv4 other = ip;
        other[3] ^= 1;
        for (const GroupEntry& group : groups) {
            EXPECT_EQ(GroupNamer(joined(ip)).name(group.key).ip, to_string(ip));
            EXPECT_TRUE(GroupFilter(to_string(ip)).matches(group.key));
            EXPECT_FALSE(GroupFilter(to_string(other)).matches(group.key));
        }
    }
    EXPECT_TRUE(GroupFilter("01-00-5E-01-02-03").matches(mac_key("01005e010203")));
    EXPECT_TRUE(GroupFilter("ff02::1").matches(mac_key("333300000001")));
    EXPECT_TRUE(GroupFilter("ff02::1").matches(verbs_key("ff12:601b:ffff::1")));
}

TEST(GroupList, ShowsTheFullestGroupAndItsLargestOwnerFirst) {
    GroupList list{"mlx4_0", 8};
    list.groups = {{mac_key("ffffffffffff"), 1, 1, {{9}}},
                   {verbs_key("ff0e::1"), 2, 5, {{75, 72, 73, 80, 60}}}};
    for (const std::uint32_t qpn : {72, 73, 75, 80}) {
        list.owners[qpn] = {4711, "feed\033"};
    }
    list.owners[60].kernel = "ib_ipoib";
    list.sort_fullest_first();
    const Record report =
        Record().add("groups", "", Value::table(2, [&list](std::size_t i) {
                         return group_row(list, list.groups[i], GroupNamer(), true);
                     }));
    EXPECT_EQ(to_text(report),
              "GROUP                          PORT  QPS  FILL\n"
              "ff0e::1                           -  5/8  [######....]\n"
              "  feed\\x1b[4711]  4 QPs:  72-73, 75, 80\n"
              "  [ib_ipoib]       1 QP:  60\n"
              "ff:ff:ff:ff:ff:ff (broadcast)     1  1/8  [#.........]\n"
              "  [mlx4_en]  1 QP:  9\n");
    EXPECT_HAS(to_json(report),
               R"({"qpn":75,"pid":4711,"process":"feed\u001b","kernel":null,"vf":null})");
}

TEST(Card, SaysOnlyWhatTheStockDriverLetsItKnow) {
    const auto stock_with = [](int parameter, VerbsLimits verbs) {
        return with_inferences({.driver = Driver::stock, .stock_parameter = parameter}, verbs);
    };
    const Card sized = stock_with(9, {120, 8192});
    EXPECT_EQ(sized.log_size(), 9U);
    EXPECT_EQ(sized.icm_bytes, 4U << 20);
    EXPECT_EQ(sized.guaranteed_groups(), 4097U);
    EXPECT_HAS(to_json(card_report(sized, {}, GroupNamer())), R"("occupancy":null)");
    EXPECT_LACKS(to_prometheus({.cards = {sized}}), "overflow");

    const Card dmfs = stock_with(-1, {244, 131072});
    EXPECT_TRUE(dmfs.is_dmfs());
    EXPECT_FALSE(dmfs.guaranteed_groups() || dmfs.icm_bytes);
    // A request for DMFS that fell back
    EXPECT_EQ(stock_with(-1, {248, 8192}).log_size(), 10U);
}

TEST(Prometheus, GroupsSamplesAndEscapesLabels) {
    Card first{.device = {"a\"b"}, .num_qp_per_mcg = 56};
    first.occupancy = {.refused_group_full = 3};
    const std::string text =
        to_prometheus({.cards = {first, {.device = {"c"}, .num_qp_per_mcg = 120}}});
    EXPECT_HAS(text,
               "# TYPE mlx4_mcg_qps_per_group gauge\n"
               "mlx4_mcg_qps_per_group{device=\"a\\\"b\",pci=\"\"} 56\n"
               "mlx4_mcg_qps_per_group{device=\"c\",pci=\"\"} 120\n");
    EXPECT_HAS(text, "# TYPE mlx4_mcg_refusals_total counter\n");
    EXPECT_HAS(text, ",cause=\"group_full\"} 3\n");
}

TEST(Events, ComeFromTheStockDriversLogOnly) {
    const auto event = [](const std::string& line) {
        const auto found = event_in_stock_log("[1.5] " + line);
        return found ? to_json(event_report(*found, {{}, "mlx4_0"}, GroupNamer())) : "none";
    };
    EXPECT_EQ(event("mlx4_core 0000:01:00.0: MGM at index 1a2b is full"),
              R"({"time":"1970-01-01T00:00:00.000Z","event":"group-full","device":"mlx4_0",)"
              R"("pci":"0000:01:00.0","port":null,"scope":"group","gid":null,"index":6699})"
              "\n");
    EXPECT_HAS(event("mlx4_core 0000:01:00.0: No AMGM entries left"), "table-full");
    EXPECT_EQ(event("ib_mthca 0000:01:00.0: No AMGM entries left"), "none");
    EXPECT_EQ(event("mlx4_core 0000:01:00.0: MGM at index 1 is full: group ff0e::1 has 56 QPs"),
              "none");
}

}  // namespace
}  // namespace mcg
