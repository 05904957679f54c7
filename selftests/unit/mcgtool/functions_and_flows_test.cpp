// SPDX-License-Identifier: GPL-2.0-only
#include <random>

#include "base/regex.hpp"
#include "mcg/group_list.hpp"
#include "mcgtool/monitor.hpp"
#include "mcgtool/output/group_record.hpp"
#include "mcgtool/plan.hpp"
#include "mcgtool/show/check.hpp"
#include "mcgtool/show/show.hpp"
#include "mlx4_mcg_netlink.h"
#include "unit/support/attributes.hpp"
#include "unit/support/support.hpp"

namespace mcg {
namespace {

// A value, then its mask, which is whole unless given.
std::string match_field(std::uint16_t type, std::initializer_list<unsigned char> value,
                        std::initializer_list<unsigned char> mask = {}) {
    return attribute(type, std::string(value.begin(), value.end()) +
                               (mask.size() == 0 ? std::string(value.size(), '\xff')
                                                 : std::string(mask.begin(), mask.end())));
}

std::string match_flag(std::uint16_t type) {
    return attribute(type, "");
}

FlowMatch feed_rule() {
    return FlowMatch(match_field(MLX4_MCG_M_DST_MAC, {1, 0, 0x5e, 1, 2, 3}) +
                     match_field(MLX4_MCG_M_VLAN, {0, 10}, {0x0f, 0xff}) +
                     match_flag(MLX4_MCG_M_IPV4) + match_field(MLX4_MCG_M_DST_IP, {239, 1, 2, 3}) +
                     match_flag(MLX4_MCG_M_UDP) + match_field(MLX4_MCG_M_DST_PORT, {0x13, 0x88}));
}

TEST(AForeignAddress, IsNamedByShowGroupsMonitorAndTheMetrics) {
    Card card{.device = {"mlx4_0", "0000:01:00.0", "mlx4_core"}, .driver = Driver::ours};
    const std::string summary =
        attribute(MLX4_MCG_A_HEADS, 128) + attribute(MLX4_MCG_A_VF_ISOLATION, 1) +
        attribute(MLX4_MCG_A_SPILL, 0) +
        attribute(MLX4_MCG_A_REFUSED_FOREIGN_ADDRESS, raw_bytes(std::uint64_t{3}));
    parse_summary(Attributes(summary), card);
    const Record report = card_report(card, std::nullopt, GroupNamer());
    EXPECT_HAS(to_text(report), "3 by a foreign address");
    EXPECT_HAS(to_json(report), R"("mcg_spill":false,"mcg_vf_isolation":true)");
    EXPECT_HAS(to_prometheus({.cards = {card}}), "cause=\"foreign_address\"} 3");

    const std::string join = attribute(MLX4_MCG_A_GID, std::string(16, '\2')) +
                             attribute(MLX4_MCG_A_DEVICE, std::string("0000:01:00.0") + '\0') +
                             attribute(MLX4_MCG_A_STATE, MLX4_MCG_STATE_DEAF) +
                             attribute(MLX4_MCG_A_CAUSE, MLX4_MCG_CAUSE_FOREIGN_ADDRESS);
    const GroupEntry deaf = parse_group(Attributes(join)).value_or(GroupEntry{});
    EXPECT_HAS(to_text(group_row({}, deaf, GroupNamer(), false)), "deaf: foreign-address");

    const std::string message = raw_bytes(std::uint32_t{MLX4_MCG_CMD_FOREIGN_ADDRESS}) + join;
    const TableEvent event = parse_event({0, message}).value_or(TableEvent{});
    EXPECT_HAS(to_json(event_report(event, {}, GroupNamer())), R"("event":"foreign-address")");
    EXPECT_LACKS(to_text_line(event_report(event, {}, GroupNamer())), "unknown/");
}

TEST(PlanInDmfs, AllowsForTheSecondRuleOfAConnectX3Pro) {
    Card card{.driver = Driver::ours,
              .steering_mode = "DMFS",
              .num_qp_per_mcg = 244,
              .advertised_groups = 131072};
    EXPECT_EQ(report_plan({.groups = 65537}, {card}, {}).status, ExitStatus::holds);
    card.is_pro = true;
    EXPECT_EQ(report_plan({.groups = 65537}, {card}, {}).status, ExitStatus::does_not_hold);
    EXPECT_EQ(report_plan({.groups = 65536}, {card}, {}).status, ExitStatus::holds);
}

TEST(TheLastRefusals, ShowALossBehindAnyNumberOfSpills) {
    Card card;
    card.last_refusals.assign(16, {.cause = Cause::table_full, .state = GroupState::spilled});
    card.last_refusals.push_back({.cause = Cause::group_full, .asker = {4711, "feed"}});
    EXPECT_HAS(to_text(card_report(card, std::nullopt, GroupNamer())), "feed[4711]");
}

TEST(FlowRules, ReadAsAPersonWritesThem) {
    const std::string ip = match_flag(MLX4_MCG_M_IPV4);
    const std::string mac = match_field(MLX4_MCG_M_DST_MAC, {2, 0, 0, 0, 0, 7});
    EXPECT_EQ(feed_rule().text(), "udp 239.1.2.3:5000 vlan 10");
    for (const auto& [fields, text] : std::vector<std::pair<std::string, std::string>>{
             {mac + ip + match_field(MLX4_MCG_M_SRC_IP, {10, 1, 0, 0}, {255, 255, 0, 0}) +
                  match_flag(MLX4_MCG_M_TCP) + match_field(MLX4_MCG_M_DST_PORT, {0, 80}),
              "tcp from 10.1.0.0/16 to port 80"},
             {ip + match_field(MLX4_MCG_M_DST_IP, {0, 0, 0, 9}, {0, 0, 0, 255}),
              "ip 0.0.0.9/0.0.0.255"},
             {mac + match_field(MLX4_MCG_M_ETHER_TYPE, {0x88, 0xb5}),
              "ether 02:00:00:00:00:07 type 0x88b5"},
             {mac + match_field(MLX4_MCG_M_VLAN, {0x60, 0}, {0xe0, 0}),
              "ether 02:00:00:00:00:07 priority 3"},
             {mac + match_flag(MLX4_MCG_M_VXLAN) +
                  match_field(MLX4_MCG_M_VNI, {0, 0, 42, 0}, {255, 255, 255, 0}),
              "vxlan 02:00:00:00:00:07 vni 42"},
             {attribute(MLX4_MCG_M_RULE_TYPE, MLX4_MCG_RULE_MULTICAST_DEFAULT), "other multicast"},
             {attribute(MLX4_MCG_M_RULE_TYPE, 99) + match_flag(MLX4_MCG_M_MORE),
              "rule type 99 and more"}}) {
        EXPECT_EQ(FlowMatch(fields).text(), text);
    }
}

TEST(FlowRules, AnyFieldsGiveOneLineOfText) {
    const Regex line("^(ether|ip|ib|udp|tcp|vxlan|other|copy|rule)( [!-~]+)*$");
    std::mt19937 random(7);
    for (int round = 0; round < 2000; ++round) {
        std::string fields;
        for (auto left = random() % 6; left > 0; --left) {
            std::string payload(random() % 9 * 4, '\0');
            std::ranges::generate(payload, [&random] { return static_cast<char>(random()); });
            fields += attribute(static_cast<std::uint16_t>(random() % 20), payload);
        }
        const std::string text = FlowMatch(fields).text();
        EXPECT_TRUE(line.occurs_in(text)) << text;
    }
}

TEST(FlowRules, AreFoundByTheirAddressAndNotByAnotherWithTheSameMac) {
    const GroupKey key{.gid = {{0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0x5e, 1, 2, 3}},
                       .ethernet = true,
                       .match = feed_rule()};
    EXPECT_TRUE(GroupFilter("239.1.2.3").matches(key));
    EXPECT_TRUE(GroupFilter("01:00:5e:01:02:03").matches(key));
    EXPECT_FALSE(GroupFilter("238.1.2.3").matches(key));
}

GroupEntry rule_of(std::uint32_t qpn, std::uint16_t priority, std::optional<FlowMatch> match = {}) {
    return {.key = {.ethernet = true, .port = 1, .match = std::move(match)},
            .members = std::vector{qpn},
            .priorities = {priority}};
}

TEST(FlowRules, LeavingDmfsCostsOnlyWhatB0CannotDo) {
    const FlowMatch all_multicast(attribute(MLX4_MCG_M_RULE_TYPE, MLX4_MCG_RULE_MULTICAST_DEFAULT));
    const GroupList list{.groups = {rule_of(70, 0x5000), rule_of(70, 0, all_multicast),
                                    rule_of(71, 0x2001, feed_rule()), rule_of(90, 0x5000)},
                         .owners = {{90, {.pid = 4711, .process = "feed"}}}};
    const Card card{.device = {.verbs_name = "mlx4_0"},
                    .driver = Driver::ours,
                    .steering_mode = "DMFS",
                    .num_qp_per_mcg = 244,
                    .advertised_groups = 131072};
    const std::string json = to_json(report_leaving_dmfs({.qps = 300}, card, list));
    EXPECT_HAS(json, R"("holds":true,"num_qp_per_mcg":504,)");
    EXPECT_HAS(json, "config set log_mcg_size=11 log_num_mgm_entry_size=11");
    EXPECT_HAS(json, R"("owners":["[mlx4_en] for ethtool"])");
    EXPECT_HAS(json, R"("owners":["feed[4711]"])");
    EXPECT_EQ(json.find(R"(["[mlx4_en]"])"), std::string::npos) << json;
    EXPECT_HAS(to_json(report_leaving_dmfs({.qps = 2000}, card, {.complete = false})),
               R"("command":null,"lost_rules":null)");
}

TEST(Functions, NameTheirMembers) {
    const GroupList list{.owners = {{71, {.pid = 4711, .process = "feed"}}}};
    const GroupEntry group{.key = {.ethernet = true},
                           .members = std::vector<std::uint32_t>{70, 71, 72},
                           .functions = {0, 1, 3}};
    EXPECT_EQ(transformed(list.members(group), std::mem_fn(&GroupMember::text)),
              (std::vector<std::string>{"[mlx4_en]", "VF 0 feed[4711]", "VF 2"}));
}

TEST(Functions, AreListedByNumber) {
    const GroupEntry group{.members = std::vector<std::uint32_t>{70, 71}, .functions = {11, 3}};
    const std::string text = to_text(
        Record().add("groups", "", Value::table({group_row({}, group, GroupNamer(), true)})));
    EXPECT_HAS(text, "VF 2   1 QP:  71\n  VF 10  1 QP:  70\n");
}

TEST(Functions, TakeASlotEachInTheBroadcastGroup) {
    const Card small{.driver = Driver::ours, .mcg_entry_size = 256, .num_entries = 8192};
    const auto size_with = [&small](Need need, std::uint32_t vfs) {
        return make_plan(with_functions(need, vfs, {small}), {small}).log_size;
    };
    EXPECT_EQ(size_with({}, 55), 8U);
    EXPECT_EQ(size_with({}, 56), 9U);
    EXPECT_EQ(size_with({.qps = 10}, 120), 10U);
    EXPECT_EQ(size_with({.qps = 300}, 60), 11U);
    EXPECT_EQ(with_functions({.groups = 100}, 8, {}).groups, 142U);
    EXPECT_FALSE(with_functions({.shrink = true}, 8, {}).qps);
}

TEST(Functions, HaveTheirRowsAndMetrics) {
    Card card{.device = {.verbs_name = "mlx4_0"}, .driver = Driver::ours};
    const std::string summary = attribute(MLX4_MCG_A_HEADS, 128) +
                                attribute(MLX4_MCG_A_HOST_RESERVE, 16) +
                                attribute(MLX4_MCG_A_REFUSED_VF_QPS, raw_bytes(std::uint64_t{4}));
    const std::string second = attribute(MLX4_MCG_A_FUNCTION, 2) + attribute(MLX4_MCG_A_PORTS, 2) +
                               attribute(MLX4_MCG_A_GROUPS, 9);
    parse_summary(Attributes(summary), card);
    card.functions = {{}, parse_function(Attributes(second))};
    const std::string json = to_json(card_report(card, {}, GroupNamer()));
    EXPECT_HAS(json, R"("functions":[{"vf":null,)");
    EXPECT_HAS(json, R"({"vf":1,"ports":[2],"groups":9,)");
    EXPECT_HAS(json, R"("vf_qps":4)");
    const std::string metrics = to_prometheus({.cards = {card}});
    EXPECT_HAS(metrics, "vf=\"1\"} 9\n");
    EXPECT_HAS(metrics, "cause=\"vf_qps\"} 4\n");
}

}  // namespace
}  // namespace mcg
