// SPDX-License-Identifier: GPL-2.0-only
#include <random>

#include "base/subprocess.hpp"
#include "host/modprobe.hpp"
#include "mcg/sources.hpp"
#include "unit/support/support.hpp"

namespace mcg {
namespace {

using KernelArguments = std::vector<KernelArgument>;

TEST(Strings, SuggestOnlyWhatIsNear) {
    const std::vector<std::string> words = {"show", "plan", "doctor"};
    EXPECT_EQ(nearest_word("plna", words), "plan");
    EXPECT_EQ(nearest_word("doc", words), "doctor");
    EXPECT_EQ(nearest_word("frobnicate", words), std::nullopt);
}

TEST(KernelArgument, SplitsAsTheKernelDoes) {
    EXPECT_EQ(split_kernel_arguments(" a-b=c-d\r flag x=\"1 2\" \"y=3 4\" -- z=5"),
              (KernelArguments{{"a_b", "c-d"}, {"flag"}, {"x", "1 2"}, {"y", "3 4"}}));
    EXPECT_EQ(arguments_for_module("ro mlx4-core.log-mcg-size=9 mlx4_en.x=1", "mlx4_core"),
              (KernelArguments{{"log_mcg_size", "9"}}));
}

TEST(KernelArgument, ReadsNumbersInTheKernelsBases) {
    EXPECT_EQ(kernel_integer("0xb"), 11);
    EXPECT_EQ(kernel_integer("011"), 9);
    EXPECT_EQ(kernel_integer("+10"), 10);
    EXPECT_EQ(kernel_integer("-2147483648"), INT32_MIN);
    for (const char* bad : {"", "09", "0x", "--1", "1.0", "11 ", "2147483648"}) {
        EXPECT_EQ(kernel_integer(bad), std::nullopt) << bad;
    }
    EXPECT_EQ(kernel_boolean("on"), true);
    EXPECT_EQ(kernel_boolean("Off"), false);
    EXPECT_EQ(kernel_boolean("2"), std::nullopt);
}

TEST(KernelArgument, ReadsBackWhatItWrites) {
    std::mt19937 random(4);
    for (int round = 0; round < 300; ++round) {
        KernelArguments arguments(random() % 4);
        std::string line;
        for (KernelArgument& argument : arguments) {
            argument = {"p" + std::to_string(random() % 9), std::string(random() % 6, ' ')};
            for (char& c : *argument.value) {
                c = "a1 \t=,-"[random() % 7];
            }
            line += argument.text() + " ";
        }
        EXPECT_EQ(split_kernel_arguments(line), arguments) << line;
    }
}

TEST(Devices, AnswerToEachKindOfName) {
    const FakeRoot root;
    const auto find = [&root](const std::optional<std::string>& name) {
        const HostDevice device = find_device(name, root.sysfs());
        return device.name() + " " + std::to_string(device.port.value_or(0));
    };
    EXPECT_HAS(error_of([&] { find({}); }), "4: no RDMA device");
    root.add_card("0000:0a:00.0", "ibp10s0");
    EXPECT_EQ(find({}), "ibp10s0 0");

    root.add_card("0000:0b:00.0", "");
    root.link("/sys/class/net/eth4/device", root.path("/sys/bus/pci/devices/0000:0a:00.0"));
    root.write("/sys/class/net/eth4/dev_port", "1\n");
    root.write("/sys/class/net/eth4.7/lower_eth4", "");
    EXPECT_EQ(find("ibp10s0/2"), "ibp10s0 2");
    EXPECT_EQ(find("pci/0000:0a:00.0/1"), "ibp10s0 1");
    EXPECT_EQ(find("0B:00.0"), "pci/0000:0b:00.0 0");
    EXPECT_EQ(find("eth4.7"), "ibp10s0 2");
    EXPECT_HAS(error_of([&] { find({}); }), "2: there are several devices");
    EXPECT_HAS(error_of([&] { find("ibp10s0/3"); }), "2: ibp10s0 has no port '3'");
    EXPECT_HAS(error_of([&] { find("mlx4_0"); }), "4: no RDMA device matches 'mlx4_0'");
}

TEST(Devices, TellTheDriversApart) {
    EXPECT_EQ(driver_of_version("4.0-0"), Driver::stock);
    EXPECT_EQ(driver_of_version("4.6-1.0.1"), Driver::vendor);
    const FakeRoot root;
    EXPECT_EQ(loaded_driver(root.sysfs()), Driver::other);
    root.write("/sys/module/mlx4_core/version", "4.0-0\n");
    EXPECT_EQ(loaded_driver(root.sysfs()), Driver::stock);
    root.write("/sys/module/mlx4_core/parameters/log_mcg_size", "0\n");
    EXPECT_EQ(loaded_driver(root.sysfs()), Driver::ours);
}

TEST(Modprobe, OrdersFilesByNameAndTheCommandLineLast) {
    const FakeRoot root;
    root.write("/etc/modprobe.d/b.conf", "options mlx4-core \\\n  n=2\nblacklist mlx4_core\n");
    root.write("/lib/modprobe.d/a.conf", "options mlx4_core n=1\noptions mlx4_en n=7\n");
    root.write("/lib/modprobe.d/b.conf", "options mlx4_core hidden=1\n");
    root.write("/lib/modprobe.d/c.conf", "options mlx4_core masked=1\n");
    root.link("/etc/modprobe.d/c.conf", "/dev/null");
    root.write("/etc/modprobe.d/d.conf.bak", "options mlx4_core backup=1\n");
    root.write("/proc/cmdline", "quiet mlx4_core.n=3\n");
    const ModuleConfig config = read_module_config("mlx4_core", root.sysfs());
    std::string seen;
    for (const Assignment& each : config.assignments) {
        seen += each.argument.text() + " " + std::string(base_name(each.source)) + ";";
    }
    EXPECT_EQ(seen, "n=1 a.conf;n=2 b.conf;n=3 kernel command line;");
    EXPECT_EQ(config.blacklisted_in, std::vector{root.path("/etc/modprobe.d/b.conf")});
}

TEST(Subprocess, PassesWordsAsTheyAreAndHasADeadline) {
    const ProgramResult echoed = run_program({"/bin/echo", "$HOME; *"}, std::chrono::minutes(1));
    EXPECT_TRUE(echoed.succeeded);
    EXPECT_EQ(echoed.output, "$HOME; *\n");
    EXPECT_EQ(run_program({"/bin/false"}, std::chrono::minutes(1)).ending, "exited with status 1");
    EXPECT_EQ(run_program({"/bin/sleep", "60"}, std::chrono::milliseconds(1)).ending,
              "did not finish in time");
}

}  // namespace
}  // namespace mcg
