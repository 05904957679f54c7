// SPDX-License-Identifier: GPL-2.0-only
// The running host, as facts that are written out here and as a tree of sysfs files.
#include "diagnose/read/live.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "unit/diagnose/diagnosis.hpp"
#include "unit/support/support.hpp"

namespace mcg {
namespace {

constexpr const char* kAddress = "0000:01:00.0";

class ALiveCard : public testing::Test {
protected:
    ALiveCard() {
        card = {.device = {"mlx4_0", kAddress, "mlx4_core"},
                .driver = Driver::ours,
                .mcg_entry_size = 256,
                .num_qp_per_mcg = 56,
                .num_entries = 256};
        use.overflow = 128;
    }

    // The host booted at second 0.
    Facts facts() const {
        Facts all{.mentions_driver = true};
        HostFacts& host = all.hosts[""];
        host.live = {.now = now, .has_log = true, .modules = {"mlx4_en"}};
        host.sizes_a_table = true;
        LiveCard& known = host.cards[kAddress].live.emplace(live);
        known.has_interfaces = true;
        if (card.driver == Driver::ours) {
            known.card.occupancy = use;
        }
        read_live_log(all, criteria.since, 0, [this, next = 0U]() mutable {
            return next < log.size() ? std::optional(log[next++]) : std::nullopt;
        });
        return all;
    }
    std::string verdict() const { return verdict_on(facts(), criteria); }
    Finding first() const { return judge(facts(), criteria).at(0); }

    void say(int second, const std::string& text, int level = 3) {
        log.push_back(fmt::format("<{}>[{}.000000] {}", level, second, text));
    }
    Refusal& refuse(Cause cause, std::uint64_t count, const char* group = "ff0e::1") {
        return card.last_refusals.emplace_back(
            Refusal{.time = std::chrono::system_clock::from_time_t(1000),
                    .count = count,
                    .group = {Gid::parse(group).value_or(Gid{})},
                    .cause = cause,
                    .asker = {4711, "feed"}});
    }

    LiveCard live;
    Card& card = live.card;
    Occupancy use{};
    std::vector<std::string> log;
    std::time_t now = 1001;
    Criteria criteria;
};

TEST_F(ALiveCard, WarnsOfAFillAndOfLimits) {
    use = {.overflow = 128, .overflow_used = 115, .fullest = 50};
    EXPECT_EQ(verdict(), "");
    use = {.overflow = 128, .overflow_used = 116, .fullest = 51};
    EXPECT_EQ(verdict(), "warning nearly-full, warning nearly-full");
    use = {.overflow = 128, .cache_state = MLX4_MCG_CACHE_DISTRUSTED};
    card.limited_by = MLX4_MCG_LIMITED_BY_MAX_QPS | MLX4_MCG_LIMITED_BY_VF;
    EXPECT_EQ(verdict(), "warning firmware-clamp, warning cache-mismatch");
    criteria.ignored = {"cache-mismatch"};
    EXPECT_EQ(verdict(), "warning firmware-clamp");
}

TEST_F(ALiveCard, ARefusalEndsWithItsFixOrWithTime) {
    refuse(Cause::group_full, 155).capacity = 56;
    use.fullest = 56;
    use.refused_group_full = 155;
    now = 1'000'000;
    EXPECT_EQ(verdict(), "error group-full");
    EXPECT_EQ(first().count, 155U);
    EXPECT_HAS(first().cause, "refused was feed[4711]");
    use.fullest = 3;
    for (const auto& [time, expected] :
         {std::pair(1599, "error"), {1600, "warning"}, {90'000, "info"}}) {
        now = time;
        EXPECT_EQ(verdict(), std::string(expected) + " group-full");
    }
    now = 1001;
    criteria.since = 1001;
    EXPECT_EQ(verdict(), "");
    criteria.since.reset();
    card.num_qp_per_mcg = 120;
    EXPECT_EQ(verdict(), "");
}

TEST_F(ALiveCard, ATestsRefusalIsNoTrouble) {
    refuse(Cause::group_full, 1, "ff12:6d63:ffff::9");
    say(1000, "mlx4_core 0000:01:00.0: MGM at index 7 is full: group ff12:6d63:ffff::9 has 56 QPs");
    say(1000, "<mlx4_ib> mlx4_ib_mcg_attach: multicast attach op failed, err -12");
    EXPECT_EQ(verdict(), "info self-test");
}

TEST_F(ALiveCard, CountsRefusalsThatTheListHasDropped) {
    for (int record = 0; record < 8; ++record) {
        refuse(Cause::table_full, 1);
    }
    use.refused_table_full = 160;
    criteria.since = 900;
    EXPECT_EQ(first().count, 160U);
    say(800, "mlx4_core 0000:01:00.0: No AMGM entries left: the table of 256 entries is full");
    EXPECT_EQ(first().count, 8U);
    EXPECT_HAS(first().cause, "the least that there were");
}

TEST_F(ALiveCard, ACapIsCountedOnceAndEndsWhenItIsRaised) {
    card.vf_limits = {.groups = 20, .refused_groups = 15};
    refuse(Cause::vf_groups, 8).capacity = 20;
    for (int line = 0; line < 10; ++line) {
        say(1000, "mlx4_core 0000:01:00.0: Limit mcg_vf_groups=20 reached: group ff0e::1", 4);
    }
    EXPECT_EQ(verdict(), "warning vf-limit");
    EXPECT_EQ(first().count, 15U);
    live.deaf = {{.cause = Cause::vf_groups}};
    EXPECT_EQ(verdict(), "error deaf-group, warning vf-limit");
    EXPECT_HAS(first().fix, "mcg_vf_groups");
    live.deaf.clear();
    card.vf_limits = {.groups = 21, .refused_groups = 15};
    EXPECT_EQ(verdict(), "");
}

TEST_F(ALiveCard, SpillsAreAWarningAndHideNoLossAndAllAdviceAgrees) {
    use = {.heads_used = 128, .overflow = 128, .overflow_used = 128};
    card.waiting = {9000, 0};
    refuse(Cause::table_full, 9000).state = GroupState::spilled;
    say(1000,
        "mlx4_core 0000:01:00.0: No AMGM entries left: the table of 256 entries is full, group "
        "::1:0:0:100:5e0a:e9 refused, now spilled; raise log_num_mcg");
    EXPECT_EQ(verdict(), "warning spilled-group");
    say(1000, "mlx4_core 0000:01:00.0: No AMGM entries left: the table of 256 entries is full");
    EXPECT_EQ(verdict(), "error table-full, warning spilled-group");
    refuse(Cause::table_full, 1);
    card.functions = {{.ports = 1, .groups = 8}, {.vf = 3, .ports = 1, .groups = 220}};
    live.deaf = {{.cause = Cause::table_full}};
    EXPECT_EQ(verdict(), "error table-full, error deaf-group, warning spilled-group");
    EXPECT_HAS(first().cause, "VF 3 fills the table");
    for (const Finding& finding : judge(facts())) {
        EXPECT_HAS(finding.fix,
                   "log_num_mcg=15 holds 16385 groups for certain. 'mcgtool plan --groups 9256'");
    }
}

TEST_F(ALiveCard, HasADeafGroupWhoseCauseIsNotTold) {
    live.deaf = {GroupEntry{}};
    EXPECT_EQ(verdict(), "error deaf-group");
    EXPECT_HAS(first().cause, "does not say why");
}

TEST_F(ALiveCard, HasFunctionsAndAddresses) {
    card.ethernet_ports = {{1, 127, 128, 125, 126}};
    card.functions.assign(56, {.ports = 1});
    say(1, "mlx4_en: eth4: Failed registering MAC 02:00:00:00:00:81 on port 1: -28");
    EXPECT_EQ(verdict(), "");
    card.functions.push_back({.vf = 55, .ports = 1, .promisc_denied = 1});
    card.ethernet_ports.push_back({2, 128, 128, 126, 126});
    live.shared_addresses = {{.key = {.ethernet = true, .unicast = true}, .functions = {0, 2}}};
    live.deaf = {{.cause = Cause::foreign_address}};
    EXPECT_EQ(
        verdict(),
        "warning too-many-functions, warning foreign-address, warning mac-table-full, warning "
        "vlan-table-full, info shared-address, info promisc-not-granted");
}

TEST_F(ALiveCard, ABridgeIsServedOnceItsAddressesAreRegistered) {
    card.vfs = 2;
    live.ports = {{.number = 1, .interfaces = {{"eth0", true, true, true, "br0", true}}}};
    BridgedAddresses& bridged = live.ports[0].interfaces[0].bridged;
    bridged = {{"02:00:00:00:00:07"}, true};
    EXPECT_HAS(first().fix, "bridge fdb add 02:00:00:00:00:07 dev eth0 self");
    bridged = {{}, true};
    EXPECT_EQ(verdict(), "");
}

TEST_F(ALiveCard, AResetEndsWhenAnInterfaceIsUpAgain) {
    live.ports = {{.number = 1, .type = PortType::ethernet, .interfaces = {{"eth0"}}}};
    card.resets = 1;
    EXPECT_EQ(verdict(), "error card-reset");
    say(5, "mlx4_core 0000:01:00.0: device is going to be reset");
    say(5, "mlx4_en: eth0: Failed activating Rx CQ");
    say(6, "mlx4_core 0000:01:00.0: mlx4_restart_one was ended, ret=0", 6);
    EXPECT_EQ(verdict(), "error card-reset");
    live.ports[0].interfaces = {{"eth0", true, true}};
    EXPECT_EQ(verdict(), "info card-reset");
    card.up = false;
    EXPECT_EQ(verdict(), "error card-reset, error card-down");
}

TEST_F(ALiveCard, ALinkFlapsUntilItHasSettled) {
    for (const int second : {970, 980, 990, 1000}) {
        say(second - 1, "mlx4_en: eth0: Link Up", 6);
        say(second, "mlx4_en: eth0: Link Down", 6);
    }
    EXPECT_EQ(verdict(), "warning link-flapping");
    now = 1050;
    EXPECT_EQ(verdict(), "info link-flapping");
}

TEST_F(ALiveCard, ForgetsWhatALaterLoadCured) {
    card.driver = Driver::stock;
    const std::string banner = "mlx4_core: Mellanox ConnectX core driver v4.0-0";
    say(1, banner, 6);
    say(2, "mlx4_core 0000:01:00.0: MGM at index 1 is full");
    EXPECT_EQ(verdict(), "error group-full");
    EXPECT_LACKS(first().fix, "mcgtool groups");
    say(3, "mlx4_core: unknown parameter 'log_mcg_size' ignored", 4);
    say(3, banner, 6);
    EXPECT_EQ(verdict(), "warning unknown-option");
    say(4, banner, 6);
    EXPECT_EQ(verdict(), "");
}

// A card with two InfiniBand ports, of which the first is cabled.
class ASysfsTree : public testing::Test {
protected:
    ASysfsTree() {
        root.add_card(kAddress, "mlx4_0");
        root.write(parameters + "log_mcg_size", "0\n");
        root.write(parameters + "log_num_mgm_entry_size", "10\n");
        root.write("/sys/module/mlx4_ib/refcnt", "0\n");
        root.write(function + "mlx4_port1", "ib\n");
        root.write(function + "mlx4_port2", "auto (ib)\n");
        root.write(ports + "2/state", "1: DOWN\n");
    }
    std::string verdict(const std::function<void()>& meanwhile = [] {}) const {
        return verdict_on(read_live_host({.pause = meanwhile}, root.sysfs()));
    }
    void add_interface(const std::string& name, int port, bool up, bool carrier) const {
        root.write(function + "net/" + name + "/uevent", "");
        root.write(net + name + "/dev_port", std::to_string(port - 1));
        root.write(net + name + "/flags", up ? "0x1003\n" : "0x1002\n");
        root.write(net + name + "/carrier", carrier ? "1\n" : "0\n");
    }
    void remove(const std::string& path) const { std::filesystem::remove_all(root.path(path)); }

    const FakeRoot root;
    const std::string function = "/sys/bus/pci/devices/0000:01:00.0/";
    const std::string ports = "/sys/class/infiniband/mlx4_0/ports/";
    const std::string net = "/sys/class/net/";
    const std::string parameters = "/sys/module/mlx4_core/parameters/";
    const std::string conf = "/etc/modprobe.d/a.conf";
};

TEST_F(ASysfsTree, OnlyAPortThatIsUsedNeedsALink) {
    EXPECT_EQ(verdict(), "");
    add_interface("ib1", 2, true, false);
    root.write(net + "ib1/pkey", "0xffff\n");
    EXPECT_EQ(verdict(), "");
    root.write(net + "ib1/upper_bond0", "");
    EXPECT_EQ(verdict(), "error no-link");
    add_interface("ib1", 2, false, false);
    root.write(ports + "1/state", "1: DOWN\n");
    EXPECT_EQ(verdict(), "warning no-link");
    root.write(ports + "1/phys_state", "3: Disabled\n");
    EXPECT_EQ(verdict(), "error no-link");
}

TEST_F(ASysfsTree, APortNeedsAManagerAndItsPartition) {
    root.write(ports + "1/state", "2: INIT\n");
    EXPECT_EQ(verdict(), "info no-subnet-manager");
    add_interface("ib0.8001", 1, true, false);
    EXPECT_EQ(verdict(), "error no-subnet-manager");
    root.write(ports + "1/state", "4: ACTIVE\n");
    root.write(net + "ib0.8001/pkey", "0x8001\n");
    root.write(ports + "1/pkeys/0", "0xffff\n");
    EXPECT_EQ(verdict(), "warning bad-pkey");
    root.write(ports + "1/pkeys/1", "0x0001\n");
    root.write(ports + "1/lid", "0x4\n");
    root.write(ports + "1/sm_lid", "0x4\n");
    root.write(ports + "1/cap_mask", "0x0251486a\n");
    EXPECT_EQ(verdict(), "");
    root.write(ports + "1/cap_mask", "0x02514868\n");
    EXPECT_EQ(verdict(), "error no-subnet-manager");
}

TEST_F(ASysfsTree, APortNeedsItsModule) {
    root.write(function + "mlx4_port2", "eth\n");
    EXPECT_EQ(verdict(), "warning module-missing");
    root.write("/sys/module/mlx4_en/refcnt", "0\n");
    EXPECT_EQ(verdict(), "error module-missing");
    add_interface("eth0", 2, false, false);
    EXPECT_EQ(verdict(), "");
    remove("/sys/class/infiniband");
    remove("/sys/module/mlx4_ib");
    EXPECT_EQ(verdict(), "warning module-missing");
}

TEST_F(ASysfsTree, ACardNeedsItsVfs) {
    root.write(parameters + "num_vfs", "2,2,0\n");
    root.write(function + "sriov_totalvfs", "8\n");
    root.write(function + "sriov_numvfs", "0\n");
    EXPECT_EQ(verdict(), "error sriov-failed");
    root.write(function + "sriov_numvfs", "4\n");
    EXPECT_EQ(verdict(), "");
    root.write(conf, "options mlx4_core num_vfs=8\n");
    EXPECT_EQ(verdict(), "warning reload-needed");
}

TEST_F(ASysfsTree, TheLoadedDriverMustBeTheConfiguredOne) {
    root.write(conf, "options mlx4_core log_mcg_size=11\n");
    EXPECT_EQ(verdict(), "warning reload-needed");
    root.write(parameters + "log_mcg_size", "11\n");
    EXPECT_EQ(verdict(), "");
    root.write(conf, "");
    EXPECT_EQ(verdict(), "info reload-needed");

    remove(parameters + "log_mcg_size");
    EXPECT_EQ(verdict(), "info stock-driver-loaded");
    root.write(conf, "options mlx4_core log_mcg_size=10 log_num_mgm_entry_size=10\n");
    EXPECT_EQ(verdict(), "info stock-driver-loaded");
    root.write(conf, "options mlx4_core mcg_per_card=0000:01:00.0/log_mcg_size=11\n");
    EXPECT_EQ(verdict(), "warning stock-driver-loaded, warning size-lost");

    root.write(conf, "# feeds\roptions mlx4_core msi_x=1\r");
    root.write("/sys/bus/pci/devices/0000:02:00.0/vendor", "0x15b3\n");
    root.write("/sys/bus/pci/devices/0000:02:00.0/device", "0x673c\n");
    EXPECT_EQ(verdict(), "error driver-not-loaded, warning misread-conf, info stock-driver-loaded");
    EXPECT_EQ(verdict_on(read_live_host({}, FakeRoot().sysfs())), "info no-card");
}

TEST_F(ASysfsTree, AHostThatWantsOurModuleMustHaveItNowAndAtItsNextBoot) {
    remove(parameters + "log_mcg_size");
    root.write("/lib/modules/6.9.0/kernel/none", "");
    root.write("/lib/modules/6.12.0/kernel/none", "");
    EXPECT_EQ(verdict(), "info stock-driver-loaded");
    root.write("/var/lib/mlx4-mcg/wanted", "");
    root.write("/var/lib/mlx4-mcg/declined/6.12.0", "no source\n  next: fetch it\n");
    root.write("/run/mlx4-mcg/fallback", "mlx4_mcg=off is on the kernel's command line\n");
    EXPECT_EQ(verdict(), "warning stock-driver-loaded, warning next-boot-stock");
    const std::vector<Finding> findings = judge(read_live_host({}, root.sysfs()));
    EXPECT_HAS(findings.at(0).evidence.at(0).text, "mlx4_mcg=off");
    EXPECT_EQ(findings.at(1).evidence.at(0).text, "no source");
}

}  // namespace
}  // namespace mcg
