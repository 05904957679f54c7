// SPDX-License-Identifier: GPL-2.0-only
#include "mcg/card_sizes.hpp"

#include <fmt/format.h>

#include <map>
#include <random>

#include "diagnose/judge.hpp"
#include "diagnose/read/live.hpp"
#include "host/card_users.hpp"
#include "mcg/driver_config.hpp"
#include "mcg/parameters.hpp"
#include "unit/mcgtool/tool.hpp"

namespace mcg {
namespace {

class OneCard : public testing::Test {
protected:
    static constexpr const char* kFile = "/etc/modprobe.d/mlx4-mcg.conf";

    OneCard() { root.add_card("0000:01:00.0", "mlx4_0"); }
    ToolRun config(const std::string& words) const {
        return run_tool("-j config " + words + " --root " + root.path());
    }
    std::vector<Assignment> options() const { return read_driver_config(root.sysfs()).assignments; }

    FakeRoot root;
};

TEST_F(OneCard, LeavesTheFileOfVersionOneWhole) {
    const std::string header = "# Written by mcgtool. See mcgtool-config(8).\n";
    const std::string rest =
        "options mlx4_core log_mcg_size=11 log_num_mgm_entry_size=11\n# ours\n";
    root.write(kFile, header + rest);
    EXPECT_EQ(config("set mlx4_0/2 log_mcg_size=9").status, 0);
    EXPECT_EQ(root.read(kFile),
              header + "options mlx4_core mcg_per_card=0000:01:00.0/log_mcg_size=9\n" + rest);
    EXPECT_HAS(config("show").out,
               R"("cards":[{"pci":"0000:01:00.0","name":"log_mcg_size","value":9}])");
    EXPECT_HAS(config("set log_mcg_size=11").out, "0000:01:00.0 keeps its own log_mcg_size=9");
    config("unset 01:00.0");
    EXPECT_EQ(root.read(kFile), header + rest);
    config("set mlx4_0 log_num_mcg=9");
    config("unset");
    EXPECT_EQ(root.read(kFile), header + "# ours\n");
}

TEST_F(OneCard, RefusesWhatTheDriverWouldIgnore) {
    root.add_card("0000:01:00.1", "mlx4_1");
    root.write("/sys/bus/pci/devices/0000:01:00.1/device", "0x1004\n");
    const std::pair<const char*, const char*> refusals[] = {
        {"set mlx4_0", "say what to set"},
        {"set mlx4_0 mcg_cache=1", "mcg_cache is for all cards"},
        {"set mlx4_0 log_mcg_size=7", "takes 8 to 11"},
        {"set mlx4_1 log_mcg_size=9", "virtual function"},
        {"set mlx4_7 log_mcg_size=9", "This host has: mlx4_0"},
        {"set 01:00.0,x log_mcg_size=9", "neither a setting nor a card"},
        {"set log_mcg_size 9", "Write log_mcg_size=VALUE"},
        {"set mcg_per_card=x", "name the card instead"},
        {"unset log_mgc_size", "Did you mean 'log_mcg_size'?"},
    };
    for (const auto& [words, message] : refusals) {
        const ToolRun run = config(words);
        EXPECT_EQ(run.status, 2) << words;
        EXPECT_HAS(run.err, message);
    }
    EXPECT_EQ(root.read(kFile), "(absent)");
}

TEST_F(OneCard, NeverWritesAListThatTheKernelRefuses) {
    for (int bus = 0; bus < 37; ++bus) {
        EXPECT_EQ(config(fmt::format("set {:02x}:00.0 log_mcg_size=9", bus)).status,
                  bus < 36 ? 0 : 2);
    }
    EXPECT_EQ(refused_option(options()), nullptr);
}

TEST_F(OneCard, KeepsTheListOfAnEarlierFileAndReportsALaterOne) {
    root.write("/etc/modprobe.d/a.conf", "options mlx4_core mcg_per_card=0000:02:00.0/later=1\n");
    config("set mlx4_0 log_mcg_size=9");
    EXPECT_HAS(root.read(kFile), "=0000:02:00.0/later=1,0000:01:00.0/log_mcg_size=9\n");
    root.write("/etc/modprobe.d/z.conf", "options mlx4_core mcg_per_card=\n");
    const ToolRun run = config("set mlx4_0 log_mcg_size=9");
    EXPECT_EQ(run.status, 1);
    EXPECT_HAS(run.out, "z.conf");
}

TEST_F(OneCard, LosesNoCardOfTwoLists) {
    root.write(
        kFile,
        "options mlx4_core mcg_per_card=0000:02:00.0/log_mcg_size=9,0000:03:00.0/log_mcg_size=8\n"
        "options mlx4_core mcg_cache=1 mcg_per_card=0000:03:00.0/log_mcg_size=11\n");
    root.write("/etc/modprobe.d/a.conf",
               "options mlx4_core mcg_per_card=0000:04:00.0/log_num_mcg=9\n");
    const ToolRun run = config("set mlx4_0 log_mcg_size=8");
    EXPECT_EQ(
        join(per_card_items(options()), " "),
        "0000:02:00.0/log_mcg_size=9 0000:03:00.0/log_mcg_size=11 0000:01:00.0/log_mcg_size=8");
    EXPECT_HAS(root.read(kFile), "\noptions mlx4_core mcg_cache=1\n");
    EXPECT_HAS(run.out, "0000:02:00.0, in " + root.path(kFile) + ", was hidden");
    EXPECT_HAS(run.out, "a.conf, does not count");
    EXPECT_LACKS(run.out, "for pci/0000:03:00.0");
}

TEST_F(OneCard, EachCardGetsWhatAnySeriesOfChangesMeant) {
    const std::string cards[] = {"", "0000:01:00.0", "10001:0a:00.0"};
    std::map<std::pair<std::string, std::string>, unsigned> model;
    std::mt19937 random(17);
    for (int round = 0; round < 60; ++round) {
        const std::string& changed = cards[random() % 3];
        const std::string name = random() % 2 == 0 ? kSizeParameter : kEntriesParameter;
        const unsigned value = model[{changed, name}] = random() % 3 == 0 ? 0 : 8 + random() % 4;
        ASSERT_EQ(config(value == 0 ? fmt::format("unset {} {}", changed, name)
                                    : fmt::format("set {} {}={}", changed, name, value))
                      .status,
                  0);
        for (const std::string& card : {cards[1], cards[2]}) {
            unsigned expected = name == kSizeParameter ? 10 : 13;
            for (const unsigned set : {model[{"", name}], model[{card, name}]}) {
                expected = set != 0 ? set : expected;
            }
            EXPECT_EQ(size_under(options(), card, name), expected);
        }
    }
}

TEST_F(OneCard, DoctorNamesSettingsThatComeToNothing) {
    root.write(
        kFile,
        "options mlx4_core mcg_per_card=0000:01:00.0/log_mcg_size=9,01:00.0/log_mcg_size=9,"
        "0000:01:00.0/log_num_mcg=18,0000:0A:00.0/log_num_mcg=9,0000:02:00.0/log_num_mcg=9\n");
    const std::vector<Finding> findings = judge(read_live_host({}, root.sysfs()));
    EXPECT_EQ(std::ranges::count(findings, "bad-card-setting", &Finding::id), 3);
    ASSERT_EQ(std::ranges::count(findings, "no-such-card", &Finding::id), 1);
    EXPECT_HAS(std::ranges::find(findings, "no-such-card", &Finding::id)->fix,
               "'mcgtool config unset pci/0000:02:00.0'");
}

TEST_F(OneCard, ShowNamesAnItemThatTheDriverIgnores) {
    root.write(kFile, "options mlx4_core mcg_per_card=01:00.0/log_mcg_size=9\n");
    EXPECT_HAS(config("show").out, "ignores the item '01:00.0/log_mcg_size=9'");
}

TEST(CardSizes, DoctorTellsWhichWillChange) {
    // Configured, at load, asked, in force, and in devlink.
    const std::pair<std::array<unsigned, 5>, const char*> cases[] = {
        {{9, 9, 9, 9, 9}, ""},
        {{9, 8, 9, 9, 9}, ""},      // applied
        {{11, 11, 11, 9, 11}, ""},  // cut by the firmware
        {{9, 11, 11, 9, 9}, ""},    // and then configured to match
        {{9, 8, 8, 8, 8}, "reload-needed"},
        {{9, 8, 8, 8, 9}, "reload-needed"},
        {{8, 8, 8, 8, 9}, "devlink-pending"},
        {{8, 8, 9, 9, 9}, "devlink-not-lasting"},
        {{12, 12, 9, 9, 9}, "devlink-not-lasting"},
    };
    for (const auto& [is, expected] : cases) {
        Facts facts{.mentions_driver = true};
        facts.hosts[""].live.emplace();
        facts.hosts[""].cards[""].live = {
            .sizes = {{{"mlx4_0"}, kSizeParameter, is[0], is[1], is[2], is[3], is[4]}}};
        const std::vector<Finding> findings = judge(facts);
        EXPECT_EQ(findings.empty() ? "" : findings.at(0).id, expected);
    }
}

TEST_F(OneCard, ItsUsersAreFound) {
    const std::string card = "/sys/bus/pci/devices/0000:01:00.0";
    root.write(card + "/infiniband_verbs/uverbs1/dev", "");
    root.write(card + "/infiniband_mad/umad2/dev", "");
    root.add_card("0000:01:00.1", "");
    root.link(card + "/virtfn0", "../0000:01:00.1");
    for (const auto& [pid, node] : {std::pair("7", "uverbs1"), {"8", "umad2"}, {"9", "uverbs0"}}) {
        root.link(fmt::format("/proc/{}/fd/3", pid), fmt::format("/dev/infiniband/{}", node));
        root.write(fmt::format("/proc/{}/comm", pid), "job\n");
    }
    for (const std::string name : {"eth0", "eth1", "bond0", "br0", "other"}) {
        root.write("/sys/class/net/" + name + "/flags", name == "eth1" ? "0x1002\n" : "0x1003\n");
        if (name.starts_with("eth")) {
            root.link("/sys/class/net/" + name + "/device", root.path(card));
        }
    }
    root.link("/sys/class/net/eth0/upper_bond0", "../bond0");
    root.link("/sys/class/net/bond0/upper_br0", "../br0");

    const CardUsers users = find_card_users(find_device("mlx4_0", root.sysfs()), root.sysfs());
    std::string found;
    for (const QpOwner& program : users.programs) {
        found += program.text() + " ";
    }
    for (const auto& interface : users.interfaces) {
        found += interface.name + " ";
    }
    for (const auto& function : users.virtual_functions) {
        found += function.pci_address + " " + function.driver;
    }
    EXPECT_EQ(found, "job[7] job[8] eth0 bond0 br0 0000:01:00.1 mlx4_core");
}

}  // namespace
}  // namespace mcg
