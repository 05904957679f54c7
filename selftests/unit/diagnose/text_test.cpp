// SPDX-License-Identifier: GPL-2.0-only
#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "mcg/conf_reader.hpp"
#include "mcg/driver_config.hpp"
#include "unit/diagnose/diagnosis.hpp"
#include "unit/diagnose/samples.hpp"
#include "unit/mcgtool/tool.hpp"

namespace mcg {
namespace {

void expect_diagnosis(const DoctorSample& sample) {
    EXPECT_EQ(ids_in(sample.text), sample.ids) << sample.text;
    EXPECT_HAS(substance_of(sample.text), sample.advice);
}

TEST(Doctor, ExplainsEachKind) {
    std::for_each(std::begin(kLogSamples), std::end(kLogSamples), expect_diagnosis);
    std::for_each(std::begin(kFileSamples), std::end(kFileSamples), expect_diagnosis);
}

TEST(Doctor, FindsOptionsInWhatPeopleQuote) {
    for (const char* text : {"/etc/modprobe.d/mlx4.conf:3:options mlx4_core log_mcg_size=12\n",
                             "     3\toptions mlx4_core log_mcg_size=12\n",
                             "```options mlx4_core msi_x=1\noptions mlx4_core log_mcg_size=12```\n",
                             "I tried `options mlx4_core log_mcg_size=12` and rebooted.\n",
                             "$ echo 'options mlx4_core log_mcg_size=12' | sudo tee mlx4.conf\n",
                             "$ echo \"options mlx4_core log_mcg_size=12\" > mlx4.conf\n",
                             "[0.1] Command line: ro mlx4_core.log_mcg_size=12 quiet\n",
                             "args: [\"quiet\", \"mlx4_core.log_mcg_size=12\"]\n",
                             "GRUB_CMDLINE_LINUX=\"mlx4_core.log_mcg_size=12\"\n"}) {
        EXPECT_EQ(ids_in(text), "option-out-of-range") << text;
        EXPECT_HAS(substance_of(text), "load with log_mcg_size=12.");
    }
}

TEST(Doctor, ChecksEveryItemOfAListOfArguments) {
    EXPECT_EQ(ids_in(R"(args = ["ro", "mlx4_core.probe_vf=1", "mlx4_core.num_vfs=4"])"), "");
    EXPECT_HAS(substance_of("args:\n  - mlx4_core.log_mcg_size=12\n  - mlx4_core.num_vfs=4\n"),
               "load with log_mcg_size=12.");
}

TEST(Doctor, KnowsOnlyModprobesComments) {
    EXPECT_EQ(ids_in("# options mlx4_core log_mcg_size=99\noptions mlx4_core msi_x=1\n"), "");
    EXPECT_EQ(ids_in("# off: \\\noptions mlx4_core log_mcg_size=99\n"), "");
    EXPECT_EQ(ids_in("# after: MGM at index 7 is full\noptions mlx4_core log_mcg_size=11\n"), "");
    EXPECT_HAS(substance_of("options mlx4_core msi_x=1 # for feeds\n"), "a line of its own");
}

TEST(Doctor, ReadsACleanFileAsLibkmodDoes) {
    constexpr const char* kStarts[] = {"options mlx4_core", "options\tmlx4-core", "options mlx4_en",
                                       " options  mlx4_core", "# options mlx4_core"};
    constexpr const char* kGaps[] = {" ", "\t", " \\\n", " \\\n\t"};
    constexpr const char* kOptions[] = {"log-mcg-size=011", "msi_x=\\1", "dyndbg=\"a b\"",
                                        "use_prio", "num_vfs=1,\\\n2"};
    const auto arguments_of = [](const std::vector<Assignment>& assignments) {
        std::string all;
        for (const Assignment& each : assignments) {
            all += each.argument.text() + ";";
        }
        return all;
    };
    const FakeRoot root;
    std::mt19937 random(13);
    for (int round = 0; round < 100; ++round) {
        std::string file;
        for (int line = 0; line < 4; ++line) {
            file += kStarts[random() % std::size(kStarts)];
            for (auto options = 1 + random() % 3; options > 0; --options) {
                file += kGaps[random() % std::size(kGaps)];
                file += kOptions[random() % std::size(kOptions)];
            }
            file += '\n';
        }
        root.write("/etc/modprobe.d/a.conf", file);
        ConfReader reader("a.conf");
        for (const std::string_view line : split(file, "\n")) {
            reader.add_line({line, line, 0});
        }
        EXPECT_EQ(arguments_of(reader.finish().assignments),
                  arguments_of(read_module_config("mlx4_core", root.sysfs()).assignments))
            << file;
    }
}

TEST(Doctor, FoldsRepeatsThroughALongLog) {
    std::string log = "kernel: message repeated 5 times: [ MGM at index 1 is full]\n";
    for (int i = 0; i < 2000; ++i) {
        log += std::string(i % 97, 'x') + "\n[9.1] mlx4_core 0000:0" + std::to_string(i % 2) +
               ":00.0: MGM at index " + std::to_string(i) + " is full\n";
    }
    const std::vector<Finding> findings = diagnose(log);
    ASSERT_EQ(findings.size(), 3U);
    EXPECT_EQ(findings[0].count, 5U);
    EXPECT_EQ(findings[2].card, "0000:01:00.0");
    EXPECT_EQ(findings[2].count, 1000U);
    EXPECT_EQ(findings[2].evidence.size(), 3U);
    EXPECT_EQ(findings[2].evidence.back().line, 13U);
}

TEST(Doctor, AdvisesEachCardByItsOwnSize) {
    const auto refusal = [](const char* card, int qps) {
        return fmt::format(
            "mlx4_core 0000:{}:00.0: MGM at index 7 is full: group ff0e::1 has {} QPs, QP 00009c "
            "refused; raise log_mcg_size\n",
            card, qps);
    };
    const std::vector<Finding> findings = diagnose(refusal("21", 56) + refusal("22", 248));
    ASSERT_EQ(findings.size(), 2U);
    EXPECT_EQ(findings[0].card, "0000:21:00.0");
    EXPECT_HAS(findings[0].fix, "log_mcg_size=9 holds 120");
    EXPECT_EQ(findings[1].card, "0000:22:00.0");
    EXPECT_HAS(findings[1].fix, "log_mcg_size=11 holds 504");
    // A card that has outgrown two sizes gets the advice for the last.
    const std::string twice = substance_of(refusal("21", 56) + refusal("21", 120));
    EXPECT_HAS(twice, "group-full 2 ");
    EXPECT_LACKS(twice, "log_mcg_size=9");

    // One card's size line says nothing about another.
    EXPECT_HAS(
        substance_of(
            "mlx4_core 0000:21:00.0: MCG table: log_mcg_size 8, 56 QPs per group, 8192 entries\n"
            "mlx4_core 0000:22:00.0: MGM at index 7 is full\n"),
        "Take the next size");
}

TEST(Doctor, TakesTheLevelOfALineThatItDoesNotKnow) {
    const std::string line = "mlx4_en: eth4: Nothing in these words sounds grave\n";
    for (const char* grave : {"<3>", "3,812,90210,-;", "kern  :err   : [1.0] "}) {
        EXPECT_EQ(ids_in(grave + line), "driver-error") << grave;
    }
    EXPECT_EQ(ids_in("<6>" + line), "");
    EXPECT_EQ(ids_in("<4>" + line), "unjudged-lines");
    EXPECT_EQ(ids_in("<7>mlx4_en: eth4: Failed activating Rx CQ\n"), "");
}

TEST(Doctor, QuotesItsInputAndRepairsNothing) {
    const std::string line =
        "mlx4_core 10000:01:00.0: command 0x19 failed: in_param=A0f000, op=3D, "
        "in_mod=0x1, op_mod=0x0, fw status = 0x3";
    const std::vector<Finding> findings = diagnose("<3>" + line);
    ASSERT_EQ(findings.size(), 1U);
    EXPECT_EQ(findings[0].card, "10000:01:00.0");
    EXPECT_EQ(findings[0].evidence.at(0).text, "<3>" + line);
    EXPECT_HAS(ids_in("mlx4_en: eth4: Link Up<br>mlx4_en: eth4: Link Down"), "encoded-input");
}

TEST(Doctor, FindsEachMessageOfALogThatLostItsLineEnds) {
    std::string line = "[    2.000000] mlx4_core 0000:21:00.0: No AMGM entries left";
    for (int i = 0; i < 100; ++i) {
        line += " [    3.000000] mlx4_core 0000:21:00.0: MGM at index 7 is full";
    }
    EXPECT_EQ(ids_in(line), "group-full table-full");
    EXPECT_EQ(diagnose(line).at(0).count, 100U);
}

TEST(Doctor, CallsNoLinkFlappingThatFailsOnceADay) {
    std::string log = "[5.000000] mlx4_en: eth4: Link Up\n";
    for (int day = 1; day < 9; ++day) {
        log += fmt::format(
            "[{0}00000.000000] mlx4_en: eth4: Link Down\n"
            "[{0}00009.000000] mlx4_en: eth4: Link Up\n",
            day);
    }
    EXPECT_EQ(ids_in(log), "");
}

TEST(Doctor, QuotesTheCauseOfAFailedProbe) {
    const auto findings = diagnose(
        "mlx4_core 0000:21:00.0: Failed to set port 2, aborting\n"
        "mlx4_core: Initializing 0000:21:00.0\n"
        "mlx4_core 0000:21:00.0: Missing UAR, aborting\n"
        "mlx4_core: probe of 0000:21:00.0 failed with error -12\n");
    ASSERT_EQ(findings.size(), 2U);
    EXPECT_EQ(findings[0].id, "probe-failed");
    EXPECT_HAS(findings[0].evidence.at(0).text, "Missing UAR, aborting");
    EXPECT_EQ(findings[1].id, "driver-error");
}

TEST(Doctor, DoesNotBlameARecordForTheWordsOfTheNext) {
    EXPECT_EQ(ids_in(R"({"MESSAGE": "mlx4_core 0000:21:00.0: Enabling SR-IOV with 4 VFs"}
{"MESSAGE": "mlx4_core 0000:21:00.0: not enough MMIO resources for SR-IOV"})"),
              "sriov-failed");
    EXPECT_EQ(ids_in(R"("mlx4_core 0000:21:00.0: Enabling SR-IOV with 4 VFs",
"mlx4_core 0000:21:00.0: not enough MMIO resources for SR-IOV")"),
              "sriov-failed");
}

TEST(Doctor, TellsASelfTestFromAJob) {
    const std::string stock =
        "mlx4_core 0000:21:00.0: MGM at index 7 is full\nmulticast attach op failed, err -12\n";
    const std::string test = "mcgtool: a test of 0000:21:00.0 provoked the last 1 refusal\n";
    EXPECT_EQ(ids_in(stock + test), "self-test");
    EXPECT_EQ(ids_in(stock + stock + test), "group-full self-test");
    EXPECT_EQ(ids_in(test + stock), "group-full self-test");
    EXPECT_EQ(ids_in("mlx4_core 0000:21:00.0: MGM at index 7 is full: group ff12:6d63:ffff::9 has "
                     "56 QPs, QP 00009c refused; raise log_mcg_size\n"),
              "self-test");
}

TEST(Doctor, LeavesOutWhatCameBeforeATime) {
    const FakeRoot root;
    root.write("/dated",
               "2025-03-04T09:15:02+00:00 feed7 kernel: mlx4_core 0000:21:00.0: No AMGM entries "
               "left\n2025-03-04T11:15:02+00:00 feed7 kernel: mlx4_core 0000:21:00.0: MGM at index "
               "7 is full\n");
    root.write("/undated", "[1.0] mlx4_core 0000:21:00.0: No AMGM entries left\n");
    const auto since = [&root](const std::string& time, const char* file = "/dated") {
        return run_tool("-j doctor --since " + time + " " + root.path(file));
    };
    EXPECT_HAS(since("2025-03-04T09:15:02Z").out, "table-full");
    EXPECT_LACKS(since("2025-03-04T11:00:00+01:00").out, "table-full");
    EXPECT_HAS(since("2025-03-04T11:00:00+01:00").out, "group-full");
    EXPECT_EQ(since("7d").status, 0);
    EXPECT_EQ(since("7d", "/undated").status, 1);
    EXPECT_HAS(since("7d", "/undated").out, "has no dates");
    EXPECT_EQ(since("lately").status, 2);
}

TEST(Doctor, JudgesAConfFileAsModprobeReadsIt) {
    const FakeRoot root;
    const auto doctor = [&root](std::string_view content) {
        root.write("/etc/modprobe.d/a.conf", content);
        const ToolRun run = run_tool("-j doctor " + root.path("/etc/modprobe.d/a.conf"));
        EXPECT_EQ(contains(run.out, "misread-conf"),
                  !read_driver_config(root.sysfs()).misread.empty())
            << content;
        return run.out;
    };
    const std::string line = "options mlx4_core log_mcg_size=11\n";
    for (const std::string& misread : std::vector<std::string>{
             "options\u00a0mlx4_core log_mcg_size=11\n", "options mlx4_core\xa0log_mcg_size=11\n",
             "\ufeff" + line, in_utf16(line, false), "# sizes\r" + line,
             "options mlx4_core msi_x=1\r# " + line,
             "options mlx4_core log_num_mgm_entry_size=\u20131\n", "> " + line,
             "options mlx4_core \\\r\n log_mcg_size=11\r\n",
             "options mlx4_core msi_x=1\nlog_mcg_size=11\n", "option mlx4_core log_mcg_size=11\n",
             "log_mcg_size=11\n"}) {
        EXPECT_HAS(doctor(misread), R"("id":"misread-conf","severity":"warning")");
    }
    for (const std::string& sound : std::vector<std::string>{
             line, "# \u201csizes\u201d\r\noptions mlx4_core log_mcg_size=11\r\n", "# " + line,
             "# was: " + line, "options mlx4_core dyndbg=\"format a\u2014b#015 +p\"\n",
             "install mlx4_core /sbin/modprobe -i mlx4_core log_mcg_size=9\n"}) {
        EXPECT_HAS(doctor(sound), R"("findings":[])");
    }
    EXPECT_HAS(doctor("options mlx4_core log_mcg_size=11\u00a0\n"),
               "\"This driver refuses to load");
    EXPECT_HAS(doctor("\ufeffoptions mlx4_core log_mcg_size=12\n"),
               "log_mcg_size=12. That will be so once the file is mended.");
}

TEST(Doctor, ExitsByWhatItFound) {
    const FakeRoot root;
    const auto doctor = [&root](std::string_view content) {
        root.write("/input", content);
        return run_tool("-j doctor " + root.path("/input"));
    };
    const ToolRun full = doctor(kLogSamples[0].text);
    EXPECT_EQ(full.status, 1);
    EXPECT_HAS(full.out, R"({"findings":[{"id":"group-full","severity":"error","message":")");
    const ToolRun unrelated = doctor("usb 1-1: new high-speed USB device\n");
    EXPECT_EQ(unrelated.status, 0);
    EXPECT_HAS(unrelated.out, R"("id":"nothing-relevant","severity":"info")");
    EXPECT_LACKS(unrelated.out, "is empty");
    EXPECT_HAS(doctor("").out, "/input is empty.");
    EXPECT_HAS(doctor("mlx4_en: eth4: Link Up\n").out, R"("findings":[])");
    doctor(kLogSamples[0].text);
    const std::string input = " " + root.path("/input");
    EXPECT_EQ(run_tool("doctor --ignore no-link --ignore group-full" + input).status, 0);
    EXPECT_HAS(run_tool("doctor --ignore group-ful" + input).err, "Did you mean 'group-full'?");
    doctor("mlx4_en: eth4: the flux capacitor has failed\n");
    EXPECT_LACKS(run_tool("doctor" + input).out, "No problem found");
    EXPECT_EQ(doctor("\177ELF").status, 2);
    EXPECT_EQ(run_tool("doctor " + root.path()).status, 2);
}

}  // namespace
}  // namespace mcg
