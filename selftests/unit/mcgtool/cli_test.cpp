// SPDX-License-Identifier: GPL-2.0-only
#include <algorithm>
#include <random>
#include <utility>

#include "unit/mcgtool/tool.hpp"

namespace mcg {
namespace {

void for_each_command(const cli::Command& command, const std::string& path,
                      const std::function<void(const cli::Command&, const std::string&)>& visit) {
    visit(command, path);
    for (const cli::Command& subcommand : command.subcommands()) {
        for_each_command(subcommand, path + " " + subcommand.name(), visit);
    }
}

std::vector<std::string> words_of(std::string_view line) {
    const auto words = split(line, " ");
    return {words.begin(), words.end()};
}

TEST(CommandLine, NamesEachMistake) {
    const std::pair<const char*, const char*> cases[] = {
        {"", "name a command: trace, show,"},
        {"docter", "unknown command 'docter'. Did you mean 'doctor'?"},
        {"help plna", "Did you mean 'plan'?"},
        {"config sett", "Did you mean 'set'?"},
        {"config --root /mnt show", "'show' must come before the options."},
        {"plan --qsp 3", "unknown option '--qsp'. Did you mean '--qps'? See 'mcgtool plan -h'."},
        {"plan --qps 0", "--qps takes a whole number from 1 to"},
        {"plan --qps=1e3", "not '1e3'"},
        {"plan --qps 1 --qps 2", "--qps is given more than once"},
        {"plan --qps", "--qps"},
        {"plan", "say what you need"},
        {"show a b", "unexpected argument 'b'"},
        {"show --prometheus -j", "are formats"},
        {"config set", "SETTING is required"},
        {"trace --prot 5", "Did you mean '--port'? See 'mcgtool trace -h'."},
        {"--qps 3 plan", "'--qps' must come after 'plan'."},
        {"bench", "TEST is required"},
        {"bench serve", "--listen is required. See 'mcgtool bench serve -h'."},
        {"bench send serve", "'serve' must come before the options."},
        {"groups --group 10.0.0.1", "'10.0.0.1' is not an MGID"},
        {"doctor /nonexistent/\033[2J", "/nonexistent/\\x1b[2J failed: No such file"},
    };
    for (const auto& [line, message] : cases) {
        const ToolRun run = run_tool(line);
        EXPECT_EQ(run.status, 2) << line;
        EXPECT_HAS(run.err, message);
    }
}

TEST(CommandLine, TakesCommonOptionsAnywhere) {
    EXPECT_HAS(run_tool("-V").out, MLX4_MCG_VERSION);
    EXPECT_HAS(run_tool("-j plan --qps x").out, R"("exit_status":2})");
    EXPECT_HAS(run_tool("plan --qps x -jp").out, "\n    \"exit_status\": 2\n");
    EXPECT_HAS(run_tool("plan --qps x help").err, "not 'x'");
    EXPECT_HAS(run_tool("plan --qps x -h").out, "Usage: mcgtool plan");
    EXPECT_HAS(run_tool("config help set").out, "Usage: mcgtool config set");
}

TEST(CommandLine, AFileMayHaveAnyName) {
    for (const std::string name : {"[a,b]", "++", "show", "-- -j", "-- --", "/dev/null -- -h"}) {
        EXPECT_HAS(run_tool("doctor " + name).err,
                   "open " + name.substr(name.rfind(' ') + 1) + " failed");
    }
}

TEST(CommandLine, HelpFitsATerminalAndItsExamplesParse) {
    for_each_command(
        mcgtool_command(), "", [](const cli::Command& command, const std::string& path) {
            const ToolRun run = run_tool(path + " -h");
            EXPECT_EQ(run.status, 0);
            EXPECT_HAS(run.out, "Examples:");
            for (const std::string_view line : split(run.out, "\n")) {
                EXPECT_LE(line.size(), 80U) << line;
            }
            for (const auto& example : command.examples) {
                cli::Command root = mcgtool_command();
                const cli::Invocation invocation(words_of(example.arguments));
                if (!invocation.help) {
                    EXPECT_EQ(error_of([&] { root.parse(invocation.rest); }), "no error");
                }
            }
        });
}

TEST(CommandLine, Completes) {
    const FakeRoot root;
    root.add_card("0000:01:00.0", "mlx4_0");
    const auto offers = [&root](std::string_view line) {
        return join(cli::completions(mcgtool_command(), words_of(line), root.sysfs()), " ");
    };
    EXPECT_HAS(offers("-j"), "show groups monitor plan config apply doctor");
    EXPECT_HAS(offers("plan --qps 3"), "mlx4_0 --groups --vfs --shrink");
    EXPECT_LACKS(offers("plan mlx4_0"), "mlx4_0");
    EXPECT_EQ(offers("plan --qps"), "");
    EXPECT_EQ(offers("config show --root"), ":directory");
    EXPECT_HAS(offers("config set mcg_cache=1"), "log_mcg_size=");
    EXPECT_HAS(offers("doctor a.log"), ":file");
}

TEST(CommandLine, TheOrderAndSpellingOfOptionsDoNotMatter) {
    std::mt19937 random(6);
    for (int round = 0; round < 100; ++round) {
        const auto qps = 1 + random() % 100000;
        std::vector<std::string> parts = {
            (round % 2 == 0 ? "--qps " : "--qps=") + std::to_string(qps), "--groups 0x10",
            "--shrink", "-j", "mlx4_0/1"};
        std::shuffle(parts.begin(), parts.end(), random);
        struct {
            std::optional<std::string> device;
            std::optional<std::uint32_t> qps;
            std::uint8_t groups = 1;
            bool shrink = false;
        } options;
        cli::Command command("plan", "", "");
        command.device(options.device);
        command.integer("--qps", "N", options.qps, 1, 100000, "");
        command.integer("--groups", "M", options.groups, 1, 255, "");
        command.flag("--shrink", options.shrink, "");
        command.run = [](Console&) { return Outcome(); };
        const cli::Invocation invocation(words_of(join(parts, " ")));
        command.parse(invocation.rest);
        EXPECT_TRUE(invocation.format.json && options.shrink);
        EXPECT_EQ(options.qps, qps);
        EXPECT_EQ(options.groups, 16U);
        EXPECT_EQ(options.device, "mlx4_0/1");
    }
}

}  // namespace
}  // namespace mcg
