// SPDX-License-Identifier: GPL-2.0-only
#include <linux/netlink.h>
#include <rdma/rdma_netlink.h>

#include <random>

#include "host/qp_owners.hpp"
#include "mcg/events.hpp"
#include "mlx4_mcg_netlink.h"
#include "unit/support/attributes.hpp"
#include "unit/support/support.hpp"

namespace mcg {
namespace {

std::string netlink_message(std::uint16_t type, std::uint16_t flags, const std::string& payload) {
    const nlmsghdr header{static_cast<std::uint32_t>(sizeof header + payload.size()), type, flags};
    return raw_bytes(header) + payload;
}

std::string group_attributes(const std::vector<std::uint32_t>& members) {
    std::string packed;
    for (const std::uint32_t qpn : members) {
        packed += raw_bytes(qpn);
    }
    return attribute(999, "new to us") + attribute(MLX4_MCG_A_GID, raw_bytes(Gid{{0xff, 0x0e}})) +
           attribute(MLX4_MCG_A_PORT, 2) + attribute(MLX4_MCG_A_MEMBERS, packed);
}

TEST(Netlink, AnAbsentAttributeIsNotZero) {
    const std::string in_dmfs = attribute(MLX4_MCG_A_ASKED_LOG_SIZE, 11);
    Card card;
    parse_summary(Attributes(in_dmfs), card);
    EXPECT_EQ(card.asked_log_size, 11U);
    EXPECT_FALSE(card.asked_log_num || card.occupancy);

    const std::string running = attribute(MLX4_MCG_A_HEADS, 128) +
                                attribute(MLX4_MCG_A_HEADS_USED, 5) +
                                attribute(MLX4_MCG_A_OVERFLOW_USED, 2);
    parse_summary(Attributes(running), card);
    EXPECT_EQ(card.occupancy.value_or(Occupancy{}).groups(), 7U);
    EXPECT_EQ(Attributes(attribute(1, "ab")).u32(1), std::nullopt);
}

TEST(Netlink, ReadsEachEthernetPortAndWhatWaits) {
    const auto port = [](std::uint32_t number) {
        return attribute(MLX4_MCG_A_ETHERNET_PORT | NLA_F_NESTED,
                         attribute(MLX4_MCG_A_PORT, number) + attribute(MLX4_MCG_A_MACS, 128) +
                             attribute(MLX4_MCG_A_MACS_MAX, 128) +
                             attribute(MLX4_MCG_A_UNICAST_LISTENERS, number - 1));
    };
    const std::string summary = port(1) + port(2);
    Card card;
    parse_summary(Attributes(summary), card);
    ASSERT_EQ(card.ethernet_ports.size(), 2U);
    EXPECT_FALSE(card.ethernet_ports[0].fell_back_to_promiscuous());
    EXPECT_TRUE(card.ethernet_ports[1].fell_back_to_promiscuous());
    EXPECT_FALSE(card.waiting || card.ethernet_ports[0].multicast_listeners);

    const std::string deaf = attribute(MLX4_MCG_A_GID, raw_bytes(Gid{})) +
                             attribute(MLX4_MCG_A_STATE, MLX4_MCG_STATE_DEAF) +
                             attribute(MLX4_MCG_A_QPN, 72);
    const GroupEntry group = parse_group(Attributes(deaf)).value_or(GroupEntry{});
    EXPECT_EQ(group.state, GroupState::deaf);
    EXPECT_EQ(group.members, std::vector<std::uint32_t>{72});
}

TEST(Netlink, ReadsAnEvent) {
    const std::string payload = std::string{MLX4_MCG_CMD_HIGH_WATER, 1, 0, 0} +
                                group_attributes({}) + attribute(MLX4_MCG_A_USED, 116) +
                                attribute(MLX4_MCG_A_SCOPE, MLX4_MCG_SCOPE_TABLE);
    const TableEvent event = parse_event({30, payload}).value_or(TableEvent{});
    EXPECT_EQ(event.kind, TableEvent::Kind::high_water);
    EXPECT_TRUE(event.of_table);
    EXPECT_EQ(event.used, 116U);
    EXPECT_FALSE(parse_event({30, "\x63\1"}));
}

TEST(Netlink, NamesTheOwnersOfQps) {
    const std::string table = attribute(
        RDMA_NLDEV_ATTR_RES_QP,
        attribute(RDMA_NLDEV_ATTR_RES_QP_ENTRY,
                  attribute(RDMA_NLDEV_ATTR_RES_LQPN, 72) +
                      attribute(RDMA_NLDEV_ATTR_RES_KERN_NAME, "ib_ipoib")) +
            attribute(RDMA_NLDEV_ATTR_RES_QP_ENTRY, attribute(RDMA_NLDEV_ATTR_RES_LQPN, 73) +
                                                        attribute(RDMA_NLDEV_ATTR_RES_PID, 4711)));
    QpOwners owners;
    parse_qp_owners(Attributes(table), owners);
    EXPECT_EQ(owners.size(), 2U);
    EXPECT_EQ(owners[72].text(), "[ib_ipoib]");
    EXPECT_EQ(owners[73].pid, 4711U);
}

TEST(Netlink, ADumpEndsWithItsErrorAndItsFlag) {
    NetlinkEnding ending;
    read_datagram(
        netlink_message(NLMSG_DONE, NLM_F_DUMP_INTR, raw_bytes(-EAGAIN)),
        [](const NetlinkMessage&) { ADD_FAILURE(); }, ending);
    EXPECT_TRUE(ending.reached && ending.interrupted);
    EXPECT_EQ(ending.error, EAGAIN);
}

TEST(Netlink, ADumpCutAnywhereGivesOnlyWholeGroups) {
    using Members = std::vector<std::uint32_t>;
    std::mt19937 random(5);
    for (int round = 0; round < 200; ++round) {
        std::vector<Members> sent;
        std::vector<std::size_t> ends;
        std::string datagram;
        for (int i = 0; i < 4; ++i) {
            Members& members = sent.emplace_back(random() % 9);
            std::generate(members.begin(), members.end(), std::ref(random));
            datagram += netlink_message(30, NLM_F_MULTI, "genl" + group_attributes(members));
            ends.push_back(datagram.size());
        }
        const std::size_t cut = random() % (datagram.size() + 40);
        sent.resize(std::upper_bound(ends.begin(), ends.end(), cut) - ends.begin());

        std::vector<Members> received;
        NetlinkEnding ending;
        read_datagram(
            datagram.substr(0, cut),
            [&received](const NetlinkMessage& message) {
                const auto group = parse_group(message.generic_attributes()).value_or(GroupEntry{});
                EXPECT_EQ(group.key.port, 2U);
                received.push_back(group.members.value_or(Members{}));
            },
            ending);
        EXPECT_EQ(received, sent);
    }
}

}  // namespace
}  // namespace mcg
