// SPDX-License-Identifier: GPL-2.0-only
#include <fmt/format.h>
#include <linux/if_bridge.h>
#include <sys/wait.h>

#include <csignal>
#include <random>

#include "mcgtool/apply/reload.hpp"
#include "net/restore/managers.hpp"
#include "net/restore/requests.hpp"
#include "net/vf_settings.hpp"
#include "unit/support/support.hpp"

namespace mcg {
namespace {

using net::Message;

class AStackOfLinks : public testing::Test {
protected:
    AStackOfLinks() { network.namespaces[1] = {.id = 1, .is_own = true}; }

    net::Link& add(const std::string& name, const char* kind, const std::string& lower = "",
                   const std::string& master = "") {
        const net::LinkId id{1, static_cast<std::uint32_t>(network.links.size() + 1)};
        net::Link& link = network.links[id] = {.id = id, .name = name, .kind = kind};
        if (!lower.empty()) {
            link.lower = network.find_named(lower)->id;
        }
        if (!master.empty()) {
            link.master = network.find_named(master)->id;
            network.links.at(network.find_named(master)->id).ports.push_back(id);
        }
        return link;
    }
    // Those that are lost have a star.
    std::string outline() const {
        const net::Snapshot snapshot = net::outline_snapshot(network, {"card"});
        auto words = transformed(snapshot.links, [this](const net::SavedLink& saved) {
            return network.links.at(saved.id).name + (saved.is_lost ? "*" : "");
        });
        words.insert(words.end(), snapshot.losses.begin(), snapshot.losses.end());
        return join(words, " ");
    }

    net::Network network;
};

TEST_F(AStackOfLinks, IsSavedFromTheBottomUp) {
    add("br0", "bridge");
    add("bond0", "bond", "", "br0");
    add("eth0", "", "", "bond0").device = {"card"};
    network.links.rbegin()->second.is_backup = true;
    add("eth1", "", "", "bond0").device = {"card"};
    add("other", "").device = {"another"};
    add("tap", "tun", "", "br0");
    add("br0.5", "vlan", "br0");
    add("eth1.7", "vlan", "eth1");
    add("mv", "macvlan", "eth1.7");
    add("secure", "macsec", "eth0");
    EXPECT_EQ(outline(), "eth1* eth0* bond0 br0 br0.5 eth1.7* mv* the macsec interface secure");
}

TEST_F(AStackOfLinks, ABondOfIpoibGoesWithItsLastPort) {
    add("bond0", "bond").broadcast = std::string(20, '\xff');
    add("ib0", "ipoib", "", "bond0").device = {"card"};
    EXPECT_EQ(outline(), "ib0* bond0*");
    add("ib2", "ipoib", "", "bond0").device = {"another"};
    EXPECT_EQ(outline(), "ib0* bond0");
}

TEST(Restoring, RangesHoldAnySetOfVlans) {
    std::mt19937 random(26);
    for (int round = 0; round < 20; ++round) {
        net::BridgeVlans vlans;
        for (std::size_t vlan = 1; vlan < 4095; ++vlan) {
            vlans.members[vlan] = random() % 8 != 0;
            vlans.untagged[vlan] = vlans.members[vlan] && random() % 8 == 0;
            vlans.pvid = vlans.members[vlan] && random() % 500 == 0
                             ? static_cast<std::uint16_t>(vlan)
                             : vlans.pvid;
        }
        net::BridgeVlans again;
        for (const auto& [first, last, flags] : net::ranges_of(vlans)) {
            for (std::uint16_t vlan = first; vlan <= last; ++vlan) {
                again.members[vlan] = true;
                again.untagged[vlan] = (flags & BRIDGE_VLAN_INFO_UNTAGGED) != 0;
                again.pvid = (flags & BRIDGE_VLAN_INFO_PVID) != 0 ? vlan : again.pvid;
            }
        }
        EXPECT_TRUE(again.members == vlans.members && again.untagged == vlans.untagged);
        EXPECT_EQ(again.pvid, vlans.pvid);
    }
}

TEST(Restoring, ALeaseRunsOnDuringTheReload) {
    const Message lease =
        Message::of(ifaddrmsg{AF_INET}).put(IFA_CACHEINFO, ifa_cacheinfo{20, 100});
    const Message request = net::address_request(lease, 9, 30).value();
    const auto life = request.attributes<ifaddrmsg>().plain<ifa_cacheinfo>(IFA_CACHEINFO).value();
    EXPECT_EQ(request.header<ifaddrmsg>().ifa_index, 9U);
    EXPECT_EQ(life.ifa_prefered, 0U);
    EXPECT_EQ(life.ifa_valid, 70U);
    EXPECT_FALSE(net::address_request(lease, 9, 100));
}

TEST(Restoring, LeavesRoutesToThoseWhoMakeThem) {
    const auto route = [](std::uint8_t protocol) {
        return Message::of(rtmsg{.rtm_protocol = protocol});
    };
    EXPECT_TRUE(net::comes_back_by_itself(route(RTPROT_KERNEL)));
    EXPECT_TRUE(net::comes_back_by_itself(route(RTPROT_RA)));
    EXPECT_TRUE(net::comes_back_by_itself(route(RTPROT_BGP)));
    EXPECT_FALSE(net::comes_back_by_itself(route(RTPROT_KERNEL).put(RTA_GATEWAY, 1)));
    EXPECT_FALSE(net::comes_back_by_itself(route(RTPROT_DHCP)));
    EXPECT_FALSE(net::comes_back_by_itself(route(RTPROT_BOOT)));
}

// The emulated card has no rates.
TEST(Restoring, SetsOnlyWhatAVfLacks) {
    const net::VfSettings wanted{.number = 3, .most_rate = 1000};
    const Message request = net::vf_request(1, {.number = 3}, wanted);
    const Attributes vf = request.attributes<ifinfomsg>().entries(IFLA_VFINFO_LIST).at(0);
    EXPECT_EQ(vf.plain<ifla_vf_rate>(IFLA_VF_RATE).value().max_tx_rate, 1000U);
    EXPECT_FALSE(vf.flag(IFLA_VF_MAC) || vf.flag(IFLA_VF_VLAN_LIST) || vf.flag(IFLA_VF_LINK_STATE));

    const net::VfSettings all{3, {2, 0, 0, 0, 0, 1}, 10, 2, 0x81, 5, 1000, 1, 2};
    EXPECT_EQ(net::parse_vf_settings(net::vf_request(1, {}, all)), std::vector{all});
}

TEST(Restoring, WaitsForWhoeverManagesAnInterface) {
    const FakeRoot root;
    EXPECT_FALSE(net::awaits_udev(7, root.sysfs()) || net::awaits_manager(7, root.sysfs()));
    root.write("/run/udev/control", "");
    root.write("/run/NetworkManager/devices/7", "[device]\nmanaged=true\n");
    EXPECT_TRUE(net::awaits_udev(7, root.sysfs()) && net::awaits_manager(7, root.sysfs()));
    root.write("/run/udev/data/n7", "");
    root.write("/run/NetworkManager/devices/7", "[device]\nmanaged=true\nconnection-uuid=1\n");
    EXPECT_FALSE(net::awaits_udev(7, root.sysfs()) || net::awaits_manager(7, root.sysfs()));
    EXPECT_TRUE(net::has_manager(7, root.sysfs()));
}

TEST(Journal, OutlivesItsWriterAndRepairsNothing) {
    const FakeRoot root;
    ReloadJob job{.before = {9, 14}, .failure = "no", .files = {{"iov/x", "3", 1}}};
    job.network.links.push_back({.description = {std::string("\0\xff\x80", 3)}});
    Journal(Journal::Access::write, root.sysfs()).put("card", job);
    {
        Journal journal(Journal::Access::write, root.sysfs());
        ASSERT_NE(journal.find("card"), nullptr);
        const ReloadJob& read = *journal.find("card");
        EXPECT_EQ(read.before, job.before);
        EXPECT_EQ(read.files.at(0).restricts, 1U);
        EXPECT_EQ(read.network.links.at(0).description, job.network.links[0].description);
        journal.erase("card");
    }
    EXPECT_EQ(root.read("/run/mcgtool/apply/journal.json"), "(absent)");
    root.write("/run/mcgtool/apply/journal.json", R"({"format":1,"jobs":{"card":{}}})");
    EXPECT_HAS(error_of([&] { const Journal journal(Journal::Access::read, root.sysfs()); }),
               "cannot be read");
}

TEST(Journal, CoversNobodyWhoHasComeSince) {
    const ReloadJob begun{.programs = {7}, .functions = {{0}}};
    EXPECT_TRUE(was_agreed_to({.programs = {7}, .functions = {{0}}}, begun));
    EXPECT_FALSE(was_agreed_to({.programs = {8}}, begun));
    EXPECT_FALSE(was_agreed_to({.functions = {{.has_unseen_user = true}}}, begun));
    EXPECT_FALSE(was_agreed_to({.probe = 1}, begun));
}

// The guests have no IOMMU, so a child of this process stands for the machine.
TEST(VirtualMachine, IsFoundAndIsStoppedWhileItsVfHasNoSettings) {
    const pid_t child = fork();
    if (child == 0) {
        alarm(60);
        pause();
        _exit(0);
    }
    const FakeRoot root;
    const std::string function = "/sys/bus/pci/devices/0000:01:00.1";
    root.link(function + "/iommu_group", "../12");
    root.link(function + "/driver", "../vfio-pci");
    root.link(fmt::format("/proc/{}/fd/9", child), "/dev/vfio/12");
    root.link(fmt::format("/proc/{}/stat", child), fmt::format("/proc/{}/stat", child));
    root.link("/proc/1/fd/9", "/dev/pts/12");
    const auto uses = read_function_uses(
        {},
        {.virtual_functions = {{0, "0000:01:00.1", "vfio-pci"}, {1, "0000:01:00.2", "vfio-pci"}}},
        root.sysfs());
    EXPECT_FALSE(uses.at(1).is_held());
    EXPECT_EQ(transformed(uses.at(0).machines, &MachineProcess::pid),
              std::vector{static_cast<std::uint32_t>(child)});
    int status = 0;
    withdraw_function(uses[0], root.sysfs());
    waitpid(child, &status, WUNTRACED);
    EXPECT_TRUE(WIFSTOPPED(status));
    release_function(uses[0], root.sysfs());
    EXPECT_EQ(waitpid(child, &status, WCONTINUED | WNOHANG), child);
    kill(child, SIGKILL);
    waitpid(child, &status, 0);
}

}  // namespace
}  // namespace mcg
