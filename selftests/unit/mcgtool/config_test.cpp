// SPDX-License-Identifier: GPL-2.0-only
#include "mcgtool/config/config.hpp"

#include <filesystem>
#include <map>
#include <random>

#include "mcg/parameters.hpp"
#include "unit/mcgtool/tool.hpp"
#include "unit/support/cpio.hpp"

namespace mcg {
namespace {

class Config : public testing::Test {
protected:
    static constexpr const char* kOurs = "/etc/modprobe.d/mlx4-mcg.conf";

    ToolRun config(const std::string& words) const {
        return run_tool("-j config " + words + " --root " + root.path());
    }
    // Our file without its heading.
    std::string ours() const {
        const std::string content = root.read(kOurs);
        return content.substr(content.find('\n') + 1);
    }

    FakeRoot root;
};

TEST_F(Config, WritesTheStockParameterTooAndTakesBothAway) {
    EXPECT_EQ(config("set log-mcg-size=0xb log_num_mcg=15").status, 0);
    EXPECT_EQ(ours(),
              "options mlx4_core log_mcg_size=11 log_num_mcg=15 log_num_mgm_entry_size=11\n");
    EXPECT_HAS(config("set log_mcg_size=11").out, R"("changed":false)");
    EXPECT_HAS(config("show").out, "504 QPs in a group, and 32768 entries");
    config("unset log_mcg_size");
    EXPECT_EQ(ours(), "options mlx4_core log_num_mcg=15\n");
    config("unset");
    EXPECT_EQ(ours(), "(absent)");
}

TEST_F(Config, TheStockSizeReplacesOursWhichWouldWin) {
    config("set log_mcg_size=9");
    EXPECT_EQ(config("set log_num_mgm_entry_size=12").status, 0);
    EXPECT_EQ(ours(), "options mlx4_core log_num_mgm_entry_size=12\n");
}

TEST_F(Config, ADryRunAndABadValueTouchNothing) {
    EXPECT_HAS(config("set log_mcg_size=9 --dry-run").out, "options mlx4_core log_mcg_size=9");
    const std::pair<const char*, const char*> refusals[] = {
        {"set log_mcg_size=12", "For 1016 QPs, set log_num_mgm_entry_size=12"},
        {"set log_num_mcg=18", "takes 8 to 17"},
        {"set log_mcg_size=9\ninstall", "takes 8 to 11"},
        {"set log_mgc_size=9", "Did you mean 'log_mcg_size'?"},
        {"set log_mcg_size=9 log_mcg_size=9", "more than once"},
        {"set log_mcg_size=9 log_num_mgm_entry_size=10", "disagree"},
        {"set log_mcg_size=9 --update-initramfs", "chroot"},
    };
    for (const auto& [words, message] : refusals) {
        const ToolRun run = config(words);
        EXPECT_EQ(run.status, 2) << words;
        EXPECT_HAS(run.err, message);
    }
    EXPECT_TRUE(root.sysfs().names_in("/").empty());
}

TEST_F(Config, NeverOverridesARequestForDmfs) {
    root.write("/etc/modprobe.d/a.conf", "options mlx4_core log_num_mgm_entry_size=-1\n");
    EXPECT_HAS(config("set log_mcg_size=11").out, "a.conf asks for DMFS");
    EXPECT_EQ(ours(), "options mlx4_core log_mcg_size=11\n");
    EXPECT_EQ(config("set log_num_mgm_entry_size=12").status, 1);
    EXPECT_HAS(config("show").out, R"("log_num_mgm_entry_size":-1)");
}

TEST_F(Config, ReportsWhatOverridesIt) {
    const std::string theirs = "options mlx4_core log_mcg_size=8\n";
    root.write("/etc/modprobe.d/early.conf", theirs);
    EXPECT_EQ(config("set log_mcg_size=11").status, 0);

    root.write("/etc/modprobe.d/mlx4.conf", theirs);
    root.write("/proc/cmdline", "mlx4_core.log_num_mcg=14\n");
    const ToolRun run = config("set log_mcg_size=11 log_num_mcg=15");
    EXPECT_EQ(run.status, 1);
    EXPECT_HAS(run.out, R"("value":"8","source":")" + root.path("/etc/modprobe.d/mlx4.conf"));
    EXPECT_HAS(run.out, R"("value":"14","source":"kernel command line")");
    EXPECT_EQ(root.read("/etc/modprobe.d/mlx4.conf"), theirs);
}

TEST_F(Config, ItsFileHidesANamesakeInLibOnlyWhileItExists) {
    root.write("/lib/modprobe.d/mlx4-mcg.conf", "options mlx4_core log_num_mcg=15\n");
    EXPECT_HAS(config("unset").out, R"("options":{"log_num_mcg":15})");

    const std::string hidden = config("set mcg_cache=1").out;
    EXPECT_HAS(hidden, R"("options":{"mcg_cache":1})");
    EXPECT_HAS(hidden, "/lib/modprobe.d/mlx4-mcg.conf has the same name, so its log_num_mcg=15");

    for (const char* words : {"unset --dry-run", "unset"}) {
        EXPECT_HAS(config(words).out, R"("options":{"log_num_mcg":15})");
    }
}

TEST_F(Config, ChangesItsOwnWordsAndNoOtherByte) {
    const std::string theirs = "options mlx4_core label=\"a\u2014b\" tag=x#015y\r\n\n# no line end";
    root.write(kOurs, "options  mlx4-core \\\n\tlog_num_mcg=14 msi_x=1 # ticket 4711\n" + theirs);
    EXPECT_EQ(config("set log_num_mcg=15 mcg_cache=1").status, 0);
    EXPECT_EQ(
        root.read(kOurs),
        "options  mlx4-core \\\n\tlog_num_mcg=15 mcg_cache=1 msi_x=1 # ticket 4711\n" + theirs);
    config("unset");
    EXPECT_EQ(root.read(kOurs), "options  mlx4-core msi_x=1 # ticket 4711\n" + theirs);
}

TEST_F(Config, SettingAndUnsettingGivesBackAnyFile) {
    constexpr const char* kPieces[] = {
        "options mlx4_core", "options mlx4_en", " ",    "\t",  "\n", "\r\n", "\\", "\"", "#",
        " msi_x=1",          "\u00a0",          "\xe9", "#015"};
    std::mt19937 random(15);
    for (int round = 0; round < 500; ++round) {
        std::string file;
        for (auto pieces = 1 + random() % 12; pieces > 0; --pieces) {
            file += kPieces[random() % std::size(kPieces)];
        }
        Settings settings(file);
        settings.set({{kSizeParameter, "9"}}, {});
        Settings reread(settings.content().value_or(""));
        reread.unset(managed_parameters());
        EXPECT_EQ(reread.content(), file);
    }
}

TEST_F(Config, WritesThroughASymbolicLink) {
    root.write("/srv/mlx4.conf", "options mlx4_core log_num_mcg=14\n");
    root.link(kOurs, "../../srv/mlx4.conf");
    EXPECT_EQ(config("set log_num_mcg=15").status, 0);
    EXPECT_EQ(root.read("/srv/mlx4.conf"), "options mlx4_core log_num_mcg=15\n");
    EXPECT_EQ(config("unset").status, 0);
    EXPECT_EQ(root.read("/srv/mlx4.conf"), "");
    EXPECT_EQ(root.sysfs().link_name(kOurs), "mlx4.conf");

    unlink(root.path("/srv/mlx4.conf").c_str());
    EXPECT_HAS(config("set log_num_mcg=15").err, "which is not a file");
}

TEST_F(Config, OpensTheFileOfVersionOne) {
    const std::string header = "# Written by mcgtool. See mcgtool-config(8).\n";
    const std::string rest = "options mlx4_core msi_x=1\n# for the feeds\n";
    root.write(kOurs, header +
                          "options mlx4_core log_mcg_size=11 log_num_mcg=15 mcg_cache=1 "
                          "log_num_mgm_entry_size=11\n" +
                          rest);
    EXPECT_HAS(
        config("show").out,
        R"("options":{"log_mcg_size":11,"log_num_mcg":15,"mcg_cache":1,"log_num_mgm_entry_size":11,"msi_x":1})");
    EXPECT_HAS(config("set log_mcg_size=11").out, R"("changed":false)");
    config("set log_mcg_size=9");
    EXPECT_EQ(
        ours(),
        "options mlx4_core log_mcg_size=9 log_num_mcg=15 mcg_cache=1 log_num_mgm_entry_size=9\n" +
            rest);
    config("unset");
    EXPECT_EQ(root.read(kOurs), header + rest);
}

TEST_F(Config, NamesWhatModprobeCannotReadInItsFile) {
    root.write(kOurs, "\xef\xbb\xbfoptions mlx4_core mcg_cache=1\n");
    EXPECT_HAS(config("set log_num_mcg=14").out, "appears to, starting at mcg_cache=1");

    root.write(kOurs, "\177ELF");
    EXPECT_HAS(config("set log_num_mcg=14").err, "is not text");
    EXPECT_EQ(root.read(kOurs), "\177ELF");
}

TEST_F(Config, LeavesACommentAsItWasWritten) {
    const std::string comments = "# change #01542, see a&lt;b\n#011 \u201cfeeds\u201d\n";
    root.write(kOurs, comments);
    config("set log_num_mcg=14");
    EXPECT_EQ(root.read(kOurs), "options mlx4_core log_num_mcg=14\n" + comments);
}

TEST_F(Config, StrayQuotesInItsFileCannotUndoASetting) {
    root.write(kOurs, "options mlx4_core \"x log_num_mcg=14 y\"=1\n");
    config("set log_num_mcg=15");
    EXPECT_HAS(config("show").out, R"("options":{"log_num_mcg":15,)");
}

TEST_F(Config, SaysWhatStandsBetweenTheFileAndTheDriver) {
    root.write("/etc/modprobe.d/mac.conf", "# feeds\roptions mlx4_core log_mcg_size=8\r");
    root.write("/boot/initramfs-6.1.0.img", "");
    root.write("/sys/module/mlx4_core/parameters/log_mcg_size", "0\n");
    root.write("/sys/module/mlx4_core/parameters/log_num_mgm_entry_size", "10\n");
    const ToolRun run = config("set log_mcg_size=9");
    EXPECT_HAS(run.out, "mac.conf has line ends");
    EXPECT_HAS(run.out, R"("not_checked":"it is damaged)");
    EXPECT_HAS(run.out, R"("stale":true,"rebuilt":false,"command":"dracut --force )");
    EXPECT_HAS(run.out, R"("reload_needed":true)");
    EXPECT_HAS(config("set log_mcg_size=10").out, R"("reload_needed":false)");
}

TEST_F(Config, AsksForARebuildOnlyIfTheImageDiffers) {
    root.write("/boot/initramfs-6.1.0.img",
               cpio_of({{"lib/modules/6.1.0/mlx4_core.ko", "ELF"},
                        {"etc/modprobe.d/a.conf",
                         "options mlx4_core log_mcg_size=9 log_num_mgm_entry_size=9\n"}}));
    EXPECT_HAS(config("set log_mcg_size=9").out, R"("stale":false)");
    EXPECT_HAS(config("set log_mcg_size=11 --dry-run").out, R"("stale":true)");
    EXPECT_HAS(config("set log_mcg_size=11").out, R"("stale":true)");
    EXPECT_HAS(config("set log_mcg_size=9 --dry-run").out, R"("stale":false)");
    // As when an old image is copied back.
    std::filesystem::last_write_time(root.path("/boot/initramfs-6.1.0.img"),
                                     std::chrono::file_clock::now() + std::chrono::hours(1));
    EXPECT_HAS(config("set log_mcg_size=11").out, R"("stale":true)");
    EXPECT_HAS(config("set log_mcg_size=9").out, R"("stale":false)");

    root.write("/boot/initramfs-6.1.0.img", cpio_of({{"init", "no driver"}}));
    EXPECT_HAS(config("set log_mcg_size=11 --dry-run").out, R"("stale":false)");
    EXPECT_HAS(config("set log_mcg_size=11").out, R"("stale":false)");
}

TEST_F(Config, StaysUnderItsRoot) {
    const FakeRoot elsewhere;
    root.link("/etc", elsewhere.path());
    EXPECT_HAS(config("set log_mcg_size=9").err, "leads out of --root");
    EXPECT_TRUE(elsewhere.sysfs().names_in("/").empty());
}

TEST_F(Config, LibkmodReadsWhatAnySeriesOfChangesMeant) {
    std::mt19937 random(9);
    std::map<std::string, std::optional<int>> model;
    const std::string theirs =
        "options mlx4_core dyndbg=\"file a.c +p\" \\\n msi_x=1\n# ends in \\";
    root.write(kOurs, theirs);
    for (int round = 0; round < 40; ++round) {
        const std::string name = random() % 2 == 0 ? kSizeParameter : kEntriesParameter;
        const int value = 8 + static_cast<int>(random() % 4);
        const bool sets = random() % 3 != 0;
        model[name] = sets ? std::optional(value) : std::nullopt;
        ASSERT_EQ(
            config(sets ? "set " + name + "=" + std::to_string(value) : "unset " + name).status, 0);

        const auto found = read_module_config(kCoreModule, root.sysfs()).assignments;
        EXPECT_EQ(effective_number(found, kSizeParameter), model[kSizeParameter]);
        EXPECT_EQ(effective_number(found, kStockSizeParameter), model[kSizeParameter]);
        EXPECT_EQ(effective_number(found, kEntriesParameter), model[kEntriesParameter]);
        EXPECT_HAS(root.read(kOurs), theirs);
    }
}

}  // namespace
}  // namespace mcg
