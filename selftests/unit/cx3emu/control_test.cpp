// SPDX-License-Identifier: GPL-2.0-only
#include "cx3emu/transport/control.hpp"

#include <algorithm>

#include "cx3emu/transport/options.hpp"
#include "cx3emu/transport/settings_text.hpp"
#include "unit/cx3emu/fixture.hpp"

namespace cx3::test {
namespace {

struct ControlChannel : TwoCards {
    ControlChannel() {
        b.settings().max_mcgs = 512;
        control.add(a.card);
        control.add(b.card);
    }

    Control control;
};

TEST_F(ControlChannel, SetsOneCardAndReturnsToItsOwnDefaults) {
    EXPECT_EQ(control.feed("1 set max_mcgs=64,hash=collide\n"), "ok\n");
    EXPECT_EQ(b.settings().max_mcgs, 64U);
    EXPECT_EQ(b.hash(numbered_gid(1)), 0U);
    EXPECT_EQ(a.settings().max_mcgs, 1U << 17);
    EXPECT_EQ(control.feed("1 defaults\n"), "ok\n");
    EXPECT_EQ(b.settings().max_mcgs, 512U);
}

TEST_F(ControlChannel, TakesPiecesAndAnyLineEnding) {
    EXPECT_EQ(control.feed("0 se"), "");
    EXPECT_EQ(control.feed("t dmfs=1\r\n 1\tset  dmfs=1, max_mcgs=8 \n"), "ok\nok\n");
    EXPECT_TRUE(a.settings().dmfs && b.settings().dmfs);
}

TEST_F(ControlChannel, NamesWhatIsWrongAndChangesNothing) {
    for (const auto& [request, cause] : std::vector<std::pair<std::string, std::string>>{
             {"", "expected CARD"},
             {"2 table", "no card 2"},
             {"x table", "CARD needs a whole number"},
             {"0 port", "port N"},
             {"0 port 3", "no such port"},
             {"0 set vfs=2", "give it to --card"},
             {"0 set vfs=65", "at most 64"},
             {"0 pci-error fatal", "only a card with vfs"},
             {"0 pci-error bad", "fatal or nonfatal"},
             {"0 rules", "no rules"},
             {"0 table 1", "table and no more"},
             {"0 firmware-join 1", "firmware-join PORT MAC QPN"},
             {"0 firmware-join 1 01:00:5e:00:00:01 8", "not an Ethernet port"},
             {"0 firmware-join 3 01:00:5e:00:00:01 8", "no such port"},
             {"0 firmware-join 1 01:00:5e:00:00:01 64", "below 64"},
             {"0 firmware-leave 1 01:00:5e:00:00:011 8", "MAC must be like"},
             {"0 firmware-leave 1 1:00:5e:00:00:011 8", "MAC must be like"},
             {"0 set multicast_filter=off", "inert or exact"},
             {"0 dance", "unknown request 'dance'"},
             {"0 set dmfs=1,colour=red", "no card setting is named 'colour'"},
             {"0 set dmfs=1,max_mcgs=100", "power of two"},
             {"0 set max_qp_per_mcg=1", "power of two from 2"},
             {"0 set dmfs=yes", "dmfs must be 1 or 0"},
             {"0 set dmfs", "not KEY=VALUE"},
             {"0 set hash=0", "random, collide or a number"},
             {"0 set alter_entry=-1", "whole number"},
             {"0 set alter_entry=18446744073709551616", "whole number"},
             {"0 set fail_cmd=NOP", "NAME:N[:COUNT]"},
             {"0 set fail_cmd=\x1b[2J:1", "no command is named '\\x1b[2J'"},
             {"0 set " + std::string(100'000, 'x'), "at most 4096"},
         }) {
        const std::string reply = control.feed(request + "\n");
        EXPECT_TRUE(reply.starts_with("error: ") && reply.find(cause) != std::string::npos)
            << reply;
        EXPECT_EQ(std::ranges::count(reply, '\n'), 1);
    }
    EXPECT_FALSE(a.settings().dmfs);
}

TEST_F(ControlChannel, PrintsTheTable) {
    control.feed("0 set hash=collide\n");
    a.must({Op::kWriteMcg, 0, mcg_entry(numbered_gid(1), {72, 73 | 1 << 30}, 40)});
    a.must({Op::kWriteMcg, 40, mcg_entry(numbered_gid(2), {74})});
    a.must({Op::kWriteMcg, 41, mcg_entry(numbered_gid(3), {75})});  // in no chain
    EXPECT_EQ(control.feed("0 table\n"),
              "entries 64 entry_size 256\n"
              "0 ff120000000000000000000000000001 0 72,73\n"
              "40 ff120000000000000000000000000002 0 74\n"
              "ok\n");
    a.must({Op::kWriteMcg, 40, mcg_entry(numbered_gid(2), {74}, 40)});
    EXPECT_TRUE(control.feed("0 table\n").starts_with("error: a cycle"));
}

TEST_F(ControlChannel, CountsCommandsAcrossAFatalError) {
    a.must({Op::kReadMcg, 0});
    EXPECT_EQ(control.feed("0 fatal\n"), "ok\n");
    EXPECT_TRUE(control.feed("0 table\n").starts_with("error: there is no table"));
    EXPECT_NE(control.feed("0 counters\n").find("\ncmd.READ_MCG 1\n"), std::string::npos);
}

TEST_F(ControlChannel, FailsTheNthCommandOfAnyName) {
    EXPECT_EQ(control.feed("0 set fail_cmd=ANY:3\n"), "ok\n");
    Ints statuses;
    for (const Op op : {Op::kNop, Op::kQueryFw, Op::kReadMcg, Op::kReadMcg}) {
        statuses.push_back(a.command({op}));
    }
    EXPECT_EQ(statuses, (Ints{0, 0, status::kInternalError, 0}));
    EXPECT_NE(control.feed("0 counters\n").find("\nfailed.READ_MCG 1\n"), std::string::npos);
}

TEST_F(ControlChannel, PrintsWhatTheCardHolds) {
    a.qp();
    a.must(Driver::mapping(Op::kMapIcmAux, 0, a.allocate(2 * Host::kPage), 2));
    EXPECT_EQ(
        control.feed("0 held\n"),
        "firmware_pages 1\nauxiliary_pages 2\nicm_pages 13\nopen 1\nqps 1\ncqs 1\nsrqs 0\nok\n");
    a.must({Op::kCloseHca});
    a.must({Op::kUnmapIcmAux});
    a.must({Op::kUnmapIcm, 12});
    a.must({Op::kUnmapFa});
    EXPECT_EQ(
        control.feed("0 held\n"),
        "firmware_pages 0\nauxiliary_pages 0\nicm_pages 1\nopen 0\nqps 0\ncqs 0\nsrqs 0\nok\n");
}

TEST(CommandLine, NeedsQtestAndACard) {
    using Arguments = std::vector<std::string_view>;
    const Options options =
        Options::parse(Arguments{"--qtest-fd", "3", "--card", "fd=4", "--card", "fd=5,dmfs=1"});
    ASSERT_EQ(options.cards.size(), 2U);
    EXPECT_EQ(options.cards[1].fd, 5);
    EXPECT_TRUE(options.cards[1].settings.dmfs);

    for (const Arguments& bad :
         {Arguments{}, Arguments{"--qtest-fd", "3"}, Arguments{"--card", "fd=4"},
          Arguments{"--qtest-fd"}, Arguments{"--qtest-fd", "3", "--card", "dmfs=1"},
          Arguments{"--qtest-fd", "4294967299", "--card", "fd=4"}, Arguments{"--verbose", "1"}}) {
        EXPECT_THROW(Options::parse(bad), BadRequest);
    }
}

}  // namespace
}  // namespace cx3::test
