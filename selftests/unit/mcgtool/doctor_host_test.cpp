// SPDX-License-Identifier: GPL-2.0-only
#include "mcgtool/doctor/examination.hpp"
#include "mlx4_mcg_netlink.h"
#include "unit/support/support.hpp"

namespace mcg {
namespace {

// "error group-full, info no-card"
std::string verdict_on(const HostFacts& host) {
    constexpr const char* kSeverities[] = {"error ", "warning ", "info "};
    std::vector<std::string> all;
    for (const Finding& finding : examine_host(host).sorted()) {
        all.push_back(kSeverities[static_cast<int>(finding.severity)] + finding.id);
    }
    return join(all, ", ");
}

HostFacts healthy_host() {
    const Card card{.device = {"mlx4_0", "0000:01:00.0", "mlx4_core"},
                    .driver = Driver::ours,
                    .num_qp_per_mcg = 56,
                    .num_entries = 256};
    return {.loaded = Driver::ours, .cards = {card}};
}

TEST(DoctorOnAHost, ReadsTheTable) {
    const auto verdict = [](Occupancy use, std::uint32_t limited_by = 0) {
        HostFacts host = healthy_host();
        use.overflow = 128;
        host.cards[0].limited_by = limited_by;
        host.cards[0].occupancy = use;
        return verdict_on(host);
    };
    EXPECT_EQ(verdict({.overflow_used = 115, .fullest = 50}), "");
    EXPECT_EQ(verdict({.fullest = 51}), "warning nearly-full");
    EXPECT_EQ(verdict({.overflow_used = 116}), "warning nearly-full");
    EXPECT_EQ(verdict({.fullest = 56, .fullest_peak = 56, .refused_group_full = 1}),
              "error group-full");
    EXPECT_EQ(verdict({.overflow_used = 128, .refused_table_full = 1}), "error table-full");
    EXPECT_EQ(verdict({.refused_group_full = 1, .refused_table_full = 1}), "");
    EXPECT_EQ(verdict({}, MLX4_MCG_LIMITED_BY_MAX_QPS), "warning firmware-clamp");
    EXPECT_EQ(verdict({.cache_state = MLX4_MCG_CACHE_DISTRUSTED}), "warning cache-mismatch");
}

// 155 joins of one process were refused at second 1000, of which the log kept one.
HostFacts host_that_refused(const char* group, std::uint32_t fullest) {
    HostFacts host = healthy_host();
    Card& card = host.cards[0];
    card.occupancy = {
        .overflow = 128, .fullest = fullest, .fullest_peak = 56, .refused_group_full = 155};
    card.last_refusals = {{.time = std::chrono::system_clock::from_time_t(1000),
                           .count = 155,
                           .group = {Gid::parse(group).value_or(Gid{})},
                           .cause = Cause::group_full,
                           .asker = {4711, "feed"}}};
    host.log = {{"[1000.0] mlx4_core 0000:01:00.0: MGM at index 7 is full: group " +
                 std::string(group) + " has 56 QPs, QP 00009c refused; raise log_mcg_size"}};
    return host;
}

TEST(DoctorOnAHost, NamesWhoWasRefusedAndCountsWhatTheLogDropped) {
    const auto findings = examine_host(host_that_refused("ff0e::1", 56)).sorted();
    ASSERT_EQ(findings.size(), 1U);
    EXPECT_EQ(findings[0].severity, Severity::error);
    EXPECT_EQ(findings[0].count, 155U);
    EXPECT_HAS(findings[0].message, "refused was feed[4711]");
}

TEST(DoctorOnAHost, TakesNoErrorFromWhatIsOver) {
    EXPECT_EQ(verdict_on(host_that_refused("ff12:6d63:ffff::9", 0)), "info self-test");
    const HostFacts host = host_that_refused("ff0e::1", 3);
    EXPECT_EQ(verdict_on(host), "warning group-full");
    EXPECT_TRUE(examine_host(host, 1000).has_problem());
    EXPECT_FALSE(examine_host(host, 1001).has_problem());
}

TEST(DoctorOnAHost, ReportsAResetWhetherOrNotTheCardIsBack) {
    HostFacts host = healthy_host();
    host.log = {{"<3>[5.0] mlx4_core 0000:01:00.0: device is going to be reset"}};
    EXPECT_EQ(verdict_on(host), "warning card-reset");
    host.cards[0].up = false;
    EXPECT_EQ(verdict_on(host), "error card-reset, error card-down");
    host = healthy_host();
    host.log = {{"<3>[5.0] mlx4_en: eth4: Nothing in these words sounds grave"}};
    EXPECT_EQ(verdict_on(host), "warning driver-error");
}

TEST(DoctorOnAHost, ReadsTheFunctions) {
    HostFacts host = healthy_host();
    Card& card = host.cards[0];
    card.occupancy = {
        .heads_used = 100, .overflow = 128, .overflow_used = 128, .refused_table_full = 1};
    card.functions = {{.ports = 1, .groups = 8}, {.vf = 3, .ports = 1, .groups = 220}};
    EXPECT_HAS(examine_host(host).sorted().at(0).message, "VF 3 fills the table");

    card.occupancy = {.overflow = 128};
    card.functions[1].promisc_denied = 1;
    EXPECT_EQ(verdict_on(host), "warning promisc-not-granted");

    card.ethernet_ports = {{1, 57, 128, 0, 126}};
    card.functions.assign(56, {.ports = 1});
    EXPECT_EQ(verdict_on(host), "");
    card.functions.push_back({.ports = 1});
    EXPECT_EQ(verdict_on(host), "warning too-many-functions");

    card.functions.clear();
    host.cards.push_back({.virtual_function = true, .limited_by = MLX4_MCG_LIMITED_BY_VF});
    EXPECT_EQ(verdict_on(host), "");
    host.cards.erase(host.cards.begin());
    EXPECT_EQ(verdict_on(host), "warning vf-ignores-size");
}

TEST(DoctorOnAHost, ReadsTheEthernetPorts) {
    HostFacts host = healthy_host();
    Card& card = host.cards[0];
    card.occupancy = {.overflow = 128};
    card.waiting = {0, 0};
    card.ethernet_ports = {{1, 127, 128, 125, 126}};
    host.log = {{"[1.0] mlx4_en: eth4: Failed registering MAC 02:00:00:00:00:81 on port 1: -28"}};
    EXPECT_EQ(verdict_on(host), "");
    card.ethernet_ports.push_back({2, 128, 128, 126, 126});
    EXPECT_EQ(verdict_on(host), "warning mac-table-full, warning vlan-table-full");
    card.ethernet_ports.clear();
    EXPECT_EQ(verdict_on(host), "warning mac-table-full");
    host.log.reset();
    card.waiting = {155, 1};
    EXPECT_EQ(verdict_on(host), "error deaf-group, warning spilled-group");
}

TEST(DoctorOnAHost, ForgetsWhatALaterLoadCured) {
    const std::string banner = "[2.0] mlx4_core: Mellanox ConnectX core driver v4.0-0";
    const std::string full = "[1.0] mlx4_core 0000:01:00.0: MGM at index 1 is full";
    const std::string ignored = "[1.9] mlx4_core: unknown parameter 'log_mcg_size' ignored";
    HostFacts host = healthy_host();
    host.log = {{banner, full}};
    EXPECT_EQ(verdict_on(host), "error group-full");
    host.log = {{full, ignored, banner}};
    EXPECT_EQ(verdict_on(host), "warning unknown-option");
    host.log = {{ignored, banner, full, banner}};
    EXPECT_EQ(verdict_on(host), "");
}

TEST(DoctorOnAHost, ReadsSysfsAndModprobe) {
    const FakeRoot root;
    const auto verdict = [&root] { return verdict_on(gather_host_facts(root.sysfs())); };
    EXPECT_EQ(verdict(), "info no-card");

    root.add_card("0000:01:00.0", "mlx4_0");
    root.write("/sys/module/mlx4_core/parameters/log_num_mgm_entry_size", "10\n");
    EXPECT_EQ(verdict(), "info stock-driver-loaded");
    root.write("/etc/modprobe.d/a.conf", "options mlx4_core log_mcg_size=11\n");
    EXPECT_EQ(verdict(), "warning stock-driver-loaded");
    root.write("/sys/module/mlx4_core/parameters/log_num_mgm_entry_size", "11\n");
    root.write("/etc/modprobe.d/a.conf",
               "options mlx4_core log_mcg_size=11 log_num_mgm_entry_size=11\n");
    EXPECT_EQ(verdict(), "info stock-driver-loaded");
    root.write("/sys/module/mlx4_core/parameters/log_num_mgm_entry_size", "10\n");
    root.write("/etc/modprobe.d/a.conf", "options mlx4_core log_mcg_size=11\n");
    root.write("/sys/module/mlx4_core/parameters/log_mcg_size", "0\n");
    EXPECT_EQ(verdict(), "warning reload-needed");
    root.write("/sys/module/mlx4_core/parameters/log_mcg_size", "11\n");
    EXPECT_EQ(verdict(), "");
    root.write("/etc/modprobe.d/a.conf", "");
    EXPECT_EQ(verdict(), "info reload-needed");
    EXPECT_EQ(join(gather_host_facts(root.sysfs()).pending, " "), "log_mcg_size");
    root.write("/sys/module/mlx4_core/parameters/log_mcg_size", "0\n");

    root.write("/etc/modprobe.d/b.conf", "# feeds\roptions mlx4_core msi_x=1\r");
    root.write("/sys/bus/pci/devices/0000:02:00.0/vendor", "0x15b3\n");
    root.write("/sys/bus/pci/devices/0000:02:00.0/device", "0x673c\n");
    EXPECT_EQ(verdict(), "warning driver-not-loaded, warning misread-conf");
}

}  // namespace
}  // namespace mcg
