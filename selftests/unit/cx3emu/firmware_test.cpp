// SPDX-License-Identifier: GPL-2.0-only
#include "cx3emu/transport/settings_text.hpp"
#include "unit/cx3emu/fixture.hpp"

namespace cx3::test {
namespace {

struct Commands : testing::Test {
    void set(std::string_view list) { driver.settings() = with_settings(driver.settings(), list); }
    Ints statuses(Op op, size_t count) {
        Ints found(count);
        std::generate(found.begin(), found.end(), [&] { return driver.command({op}); });
        return found;
    }

    World world;
    Driver driver{world};
};

TEST_F(Commands, NamesAnUnknownOpcodeInTheLog) {
    EXPECT_EQ(driver.command({Op{0x7ab}}), status::kBadOpcode);
    EXPECT_EQ(driver.log, std::vector<std::string>{"command: unknown_command: opcode (0x7ab)"});
}

TEST_F(Commands, MustComeInOrder) {
    EXPECT_EQ(driver.command({Op::kRunFw}), status::kBadSystemState);
    driver.run_firmware();
    EXPECT_EQ(driver.command({Op::kReadMcg}), status::kBadSystemState);
    const Request init = driver.lay_out();
    EXPECT_EQ(driver.command(init), status::kOk);
    EXPECT_EQ(driver.command(init), status::kBadSystemState);
    EXPECT_EQ(statuses(Op::kCloseHca, 2), (Ints{status::kOk, status::kBadSystemState}));
}

TEST_F(Commands, ReportTheFirmwaresLimitsAsLogarithms) {
    const auto limits = [&] {
        driver.must({Op::kQueryDevCap});
        return Ints{driver.outbox()[0x61], driver.outbox()[0x63], driver.outbox()[0x76] >> 7};
    };
    EXPECT_EQ(limits(), (Ints{10, 17, 0}));
    set("max_qp_per_mcg=128,max_mcgs=0,dmfs=1");
    EXPECT_EQ(limits(), (Ints{7, 0, 1}));
}

TEST_F(Commands, AnswerByEventLapAfterLap) {
    driver.open();
    driver.event_types();
    for (uint32_t i = 0; i < 300; ++i) {
        driver.command({.op = Op::kReadMcg, .modifier = i, .by_event = true});
        const Ring::Entry answer = driver.next_event().value_or(Ring::Entry{});
        ASSERT_EQ(answer[1], event::kCommand) << i;
        ASSERT_EQ(Be16(6).get(answer), Host::kToken);
        ASSERT_EQ(answer[0x0f], i < 64 ? status::kOk : status::kBadIndex);
        ASSERT_FALSE(driver.next_event());
    }
}

TEST_F(Commands, NeverOverwriteAnUnreadEvent) {
    driver.open();
    driver.event_types();
    for (int i = 0; i < 130; ++i) {
        driver.command({.op = Op::kNop, .by_event = true});
    }
    EXPECT_EQ(driver.event_types().size(), 128U);
    EXPECT_EQ(driver.count(Mistake::eq_overrun), 2U);
}

TEST_F(Commands, RefuseAMailboxOrAChunkOutsideRam) {
    driver.open();
    EXPECT_EQ(driver.command({.op = Op::kWriteMcg, .value = 0x10}), status::kInternalError);
    EXPECT_EQ(driver.command(Driver::mapping(Op::kMapIcm, 1 << 30, Host::kRam + Host::kRamSize, 1)),
              status::kInternalError);
    EXPECT_EQ(driver.count(Mistake::bad_dma_address), 2U);
}

TEST_F(Commands, InitHcaNeedsTheWholeTableMapped) {
    driver.run_firmware();
    const Request init = driver.lay_out();
    driver.must({.op = Op::kUnmapIcm, .modifier = 1, .value = Driver::kGroups + 3 * Host::kPage});
    EXPECT_EQ(driver.command(init), status::kIcmError);
}

TEST_F(Commands, InitHcaHonoursTheTableLimit) {
    driver.run_firmware();
    const Request init = driver.lay_out();
    set("max_mcg_table_bytes=16383");
    EXPECT_EQ(driver.command(init), status::kExceedsLimit);
    set("max_mcg_table_bytes=16384");
    EXPECT_EQ(driver.command(init), status::kOk);
}

TEST_F(Commands, MapIcmIsAllOrNothing) {
    driver.run_firmware();
    set("max_icm_bytes=8192");
    const uint64_t pages = driver.allocate(3 * Host::kPage);
    EXPECT_EQ(driver.command(Driver::mapping(Op::kMapIcm, 0, pages, 3)), status::kExceedsLimit);
    EXPECT_EQ(driver.card.board().icm.mapped_bytes(), 0U);
    EXPECT_EQ(driver.command(Driver::mapping(Op::kMapIcm, 0, pages, 2)), status::kOk);
}

TEST_F(Commands, FailWhenTheirSwitchSaysSo) {
    set("fail_cmd=NOP:2:2,fail_every=QUERY_FW:3");
    EXPECT_EQ(statuses(Op::kNop, 5), (Ints{0, 1, 1, 0, 0}));
    EXPECT_EQ(statuses(Op::kQueryFw, 7), (Ints{0, 0, 1, 0, 0, 1, 0}));
    set("fail_every=QUERY_FW:0");
    EXPECT_EQ(statuses(Op::kQueryFw, 4), Ints(4));
    EXPECT_EQ(driver.count(Statistic::faults_injected), 4U);
}

TEST_F(Commands, TimeOutWhenTheirSwitchSaysSo) {
    driver.open();
    driver.event_types();
    set("timeout_cmd=NOP:2");
    EXPECT_EQ(statuses(Op::kNop, 3), (Ints{0, status::kStillRunning, 0}));
    set("timeout_cmd=NOP:1");
    driver.command({.op = Op::kNop, .by_event = true});
    EXPECT_EQ(driver.event_types(), Ints{});
}

TEST(QpStates, FollowTheStateMachine) {
    World world;
    Verbs verbs(world);
    Qp& qp = verbs.qp();
    EXPECT_EQ(qp.state(), state::kInit);
    EXPECT_EQ(verbs.command({Op::kRst2Init, qp.qpn, qp.mailbox}), status::kBadQpState);
    EXPECT_EQ(verbs.command({Op::kRtr2Rts, qp.qpn, qp.mailbox}), status::kBadQpState);
    qp.connect(verbs.lid, qp.qpn);
    EXPECT_EQ(qp.state(), state::kRts);
    qp.move(Op::kToError);
    EXPECT_EQ(qp.state(), state::kError);
    qp.move(Op::kToReset);
    EXPECT_EQ(qp.state(), state::kReset);

    verbs.must({Op::kHw2SwCq, qp.cq.cqn});
    EXPECT_EQ(verbs.command({Op::kRst2Init, qp.qpn, qp.mailbox}), status::kBadResourceState);
}

}  // namespace
}  // namespace cx3::test
