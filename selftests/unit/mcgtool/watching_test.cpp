// SPDX-License-Identifier: GPL-2.0-only
#include <fmt/format.h>

#include <filesystem>

#include "mcgtool/show/check.hpp"
#include "mcgtool/show/show.hpp"
#include "unit/mcgtool/tool.hpp"

namespace mcg {
namespace {

Card card_filled_to(std::uint32_t percent) {
    return {.device = {"mlx4_0", "0000:01:00.0", "mlx4_core"},
            .driver = Driver::ours,
            .num_qp_per_mcg = 100,
            .occupancy = Occupancy{.overflow = 128, .overflow_used = 32, .fullest = percent}};
}

const Criteria kThresholds{.warn_at = 80, .critical_at = 95};

Health health_of(const std::vector<Card>& cards, const std::vector<GroupEntry>& deaf = {}) {
    Health health{cards, {.mentions_driver = true}};
    HostFacts& host = health.facts.hosts[""];
    host.live = {.has_log = true};
    for (const Card& card : cards) {
        host.cards[std::to_string(host.cards.size())].live = {.card = card, .deaf = deaf};
    }
    health.findings = judge(health.facts, kThresholds);
    return health;
}

int plugin_status(const std::vector<Card>& cards, const std::vector<GroupEntry>& deaf = {}) {
    return static_cast<int>(plugin_result(health_of(cards, deaf), kThresholds).status);
}

TEST(Nagios, GetsOneLineAndTheGravestState) {
    EXPECT_EQ(plugin_result(health_of({card_filled_to(79)}), kThresholds).line,
              "MCG OK - mlx4_0: table 25%, fullest group 79%. | 0000:01:00.0_up=1;;1:;0;1 "
              "0000:01:00.0_table=25%;80;95;0;100 0000:01:00.0_group=79%;80;95;0;100\n");
    EXPECT_EQ(plugin_status({card_filled_to(79)}), 0);
    EXPECT_EQ(plugin_status({card_filled_to(80)}), 1);
    EXPECT_EQ(plugin_status({card_filled_to(94)}), 1);
    EXPECT_EQ(plugin_status({card_filled_to(80), card_filled_to(95)}), 2);
    Card card = card_filled_to(1);
    card.occupancy = {.overflow = 128, .overflow_used = 128};
    card.waiting = {1, 0};
    EXPECT_EQ(plugin_status({card}), 1);
    EXPECT_HAS(to_prometheus(health_of({card})),
               R"(finding{pci="0000:01:00.0",id="spilled-group",severity="warning",subject=""} 1)");
    EXPECT_EQ(plugin_status({card}, {{.cause = Cause::table_full}}), 2);
}

TEST(Nagios, TakesNoFailureForACriticalState) {
    for (const std::string words :
         {"--warn-at 0", "-w 90 -c 80", "--ignore nothing", "--a|b", "--prometheus", "mlx4_99"}) {
        const ToolRun run = run_tool("show --nagios " + words);
        EXPECT_EQ(run.status, 3) << words;
        EXPECT_TRUE(run.out.starts_with("MCG UNKNOWN - ")) << run.out;
        EXPECT_EQ(run.out.find_first_of("|\n"), run.out.size() - 1) << run.out;
    }
    EXPECT_HAS(run_tool("show --nagios -w 90 -c 80").out, "must not be below");
    EXPECT_EQ(run_tool("show --critical-at 90").status, 2);
}

TEST(AnUnboundCard, IsAZeroAndFailsTheCheckBesideAHealthyOne) {
    const FakeRoot root;
    root.write("/sys/bus/pci/devices/0000:02:00.0/vendor", "0x15b3\n");
    root.write("/sys/bus/pci/devices/0000:02:00.0/device", "0x1003\n");
    EXPECT_HAS(error_of([&] { select_devices(std::nullopt, root.sysfs()); }),
               "no driver runs pci/0000:02:00.0. mlx4_core is not loaded");
    const Card card = read_card(select_even_unbound("02:00.0", root.sysfs()).at(0), root.sysfs());
    EXPECT_HAS(to_prometheus(health_of({card_filled_to(1), card})),
               "mlx4_mcg_up{pci=\"0000:01:00.0\"} 1\nmlx4_mcg_up{pci=\"0000:02:00.0\"} 0\n");
    EXPECT_EQ(plugin_status({card_filled_to(1), card}), 2);

    root.write("/sys/bus/pci/devices/0000:02:00.0/driver_override", "vfio-pci\n");
    EXPECT_TRUE(unbound_cards(root.sysfs()).empty());
}

TEST(TheLastRefusalMetric, LeavesOutSelfTestsAndSpilledJoins) {
    const auto at = [](std::time_t seconds, const char* process) {
        return Refusal{.time = std::chrono::system_clock::from_time_t(seconds),
                       .cause = Cause::group_full,
                       .asker = {7, process}};
    };
    Card card = card_filled_to(1);
    card.last_refusals = {at(40, "mcgtool"), at(30, "ip")};
    card.last_refusals[1].state = GroupState::spilled;
    EXPECT_LACKS(to_prometheus({.cards = {card}}), "last_refusal");
    card.last_refusals.push_back(at(20, "feed"));
    card.last_refusals.push_back(at(10, "feed"));
    EXPECT_HAS(to_prometheus({.cards = {card}}), "cause=\"group_full\"} 20\n# HELP");
}

TEST(GroupsOfInterfaces, AreAllListedOrNotAtAll) {
    const FakeRoot root;
    root.link("/sys/class/net/eth0/device", "../0000:01:00.0");
    const Card card{.device = {"", "0000:01:00.0", "mlx4_core"}, .driver = Driver::stock};
    EXPECT_HAS(error_of([&] { read_group_list(card, false, root.sysfs()); }), "cannot be read");

    std::string listing;
    for (int i = 0; listing.size() < 1100 << 10; ++i) {
        listing +=
            fmt::format("2    {:<15} 1     0     01005e{:06x}\n", i < 300 ? "eth0" : "eth1", i);
    }
    root.write("/proc/net/dev_mcast", listing);
    EXPECT_EQ(read_group_list(card, false, root.sysfs()).groups.size(), 300U);
}

TEST(Report, WritesOnePrivateFileAndReplacesNone) {
    const FakeRoot root;
    const std::string path = root.path("/ticket");
    EXPECT_EQ(run_tool("report --output " + path).status, 0);
    const std::string report = root.read("/ticket");
    EXPECT_HAS(report, "== Kernel log");
    EXPECT_EQ(std::filesystem::status(path).permissions(), std::filesystem::perms::owner_read);
    EXPECT_HAS(run_tool("-j report --output " + path).err, "File exists");
    EXPECT_EQ(root.read("/ticket"), report);
}

}  // namespace
}  // namespace mcg
