// SPDX-License-Identifier: GPL-2.0-only
#include <algorithm>

#include "unit/cx3emu/fixture.hpp"

namespace cx3::test {
namespace {

struct Queues : TwoCards {
    void complete(Qp& qp, int count) const {
        for (int i = 0; i < count; ++i) {
            qp.post(Wqe(Wqe::kWrite).remote(there));
        }
    }

    Connection connection{a, b, {.log_cq_size = 3}};
    Qp& requester = connection.requester;
    Cq& cq = requester.cq;
};

TEST_F(Queues, AnArmedCqRaisesOneEvent) {
    complete(requester, 1);
    cq.poll();
    EXPECT_EQ(a.event_types(), Ints{});
    cq.arm(1);
    complete(requester, 2);
    EXPECT_EQ(a.event_types(), Ints{event::kCompletion});
}

TEST_F(Queues, ArmingCatchesACompletionThatWasNotPolled) {
    complete(requester, 1);
    cq.arm(1);
    cq.arm(1);
    EXPECT_EQ(a.event_types(), Ints{event::kCompletion});
    world.wait(1ms);
    EXPECT_EQ(a.event_types(), Ints{});
}

TEST_F(Queues, AHandlerThatOnlyArmsAgainGetsToReturn) {
    complete(requester, 1);
    cq.arm(1);
    EXPECT_EQ(a.event_types(), Ints{event::kCompletion});
    cq.arm(2);
    EXPECT_EQ(a.event_types(), Ints{});
    world.wait(1ms);
    EXPECT_EQ(a.event_types(), Ints{event::kCompletion});

    cq.poll();
    complete(requester, 1);
    cq.arm(3);
    EXPECT_EQ(a.event_types(), Ints{event::kCompletion});
}

TEST_F(Queues, ACqCanWaitForASolicitedMessage) {
    Qp& responder = connection.responder;
    responder.receives.post({there});
    responder.receives.post({there});
    responder.cq.arm(1, true);
    requester.post(Wqe(Wqe::kSend));
    EXPECT_EQ(b.event_types(), Ints{});
    requester.post(Wqe(Wqe::kSend).solicited());
    EXPECT_EQ(b.event_types(), Ints{event::kCompletion});
}

TEST_F(Queues, ModerationHoldsAnEventForACountOrAPeriod) {
    Buffer context(64);
    Be16(0x10).set(context, 100);
    Be16(0x12).set(context, 3);
    a.must({Op::kModifyCq, cq.cqn, context, 1});
    cq.arm(1);
    complete(requester, 2);
    EXPECT_EQ(a.event_types(), Ints{});
    complete(requester, 1);
    EXPECT_EQ(a.event_types(), Ints{event::kCompletion});

    cq.poll();
    cq.arm(2);
    complete(requester, 1);
    world.wait(99us);
    EXPECT_EQ(a.event_types(), Ints{});
    world.wait(1us);
    EXPECT_EQ(a.event_types(), Ints{event::kCompletion});
}

TEST_F(Queues, AnOverrunFailsTheCqAndItsQp) {
    complete(requester, 9);
    EXPECT_EQ(a.event_types(), (Ints{event::kCqError, event::kQpFatal}));
    EXPECT_EQ(cq.syndromes(), Ints(8));
    EXPECT_EQ(requester.state(), state::kError);
}

TEST_F(Queues, ResizingLosesNoCompletion) {
    Dice dice(1);
    uint16_t expected = 0;
    for (int round = 0; round < 50; ++round) {
        SCOPED_TRACE(round);
        complete(requester, static_cast<int>(dice.below(4)));
        auto [context, ring] = a.cq_ring(2 + dice.below(4));
        a.must({Op::kModifyCq, cq.cqn, context});
        std::vector<Cqe> found = cq.poll();
        ASSERT_EQ(found.back().opcode(), 0x16);
        found.pop_back();

        cq.ring.bytes = ring.bytes;
        complete(requester, static_cast<int>(dice.below(4)));
        std::ranges::copy(cq.poll(), std::back_inserter(found));
        for (const Cqe& cqe : found) {
            ASSERT_EQ(cqe.index(), expected++);
        }
        ASSERT_EQ(expected, requester.head);
    }
}

TEST_F(Queues, ACqCannotShrinkBelowItsContents) {
    complete(requester, 4);
    EXPECT_EQ(a.command({Op::kModifyCq, cq.cqn, a.cq_ring(2).first}), status::kBadSize);
    EXPECT_EQ(cq.syndromes(), Ints(4));
}

TEST_F(Queues, QpsShareAnSrqAndItsLimit) {
    Receives& srq = b.srq();
    const Connection first(a, b, {}, {.srqn = srq.srqn});
    const Connection second(a, b, {}, {.srqn = srq.srqn});
    for (uint32_t i = 0; i < 3; ++i) {
        srq.post({there.part(i, 1)});
    }
    b.must({.op = Op::kArmSrq, .modifier = srq.srqn.value_or(0), .value = 2});
    first.requester.post(Wqe(Wqe::kSend).text("a"));
    EXPECT_EQ(b.event_types(), Ints{});
    second.requester.post(Wqe(Wqe::kSend).text("b"));
    first.requester.post(Wqe(Wqe::kSend).text("c"));
    EXPECT_EQ(b.event_types(), Ints{event::kSrqLimit});
    EXPECT_EQ(b.text(there.part(0, 3)), "abc");
    EXPECT_EQ(only_completion(second.responder).index(), 1);
}

TEST_F(Queues, AFailedQpLeavesItsSrqAlone) {
    Receives& srq = b.srq();
    const Connection link(a, b, {}, {.srqn = srq.srqn});
    srq.post({there});
    link.responder.move(Op::kToError);
    EXPECT_EQ(b.event_types(), Ints{event::kLastWqe});
    EXPECT_EQ(link.responder.cq.syndromes(), Ints{});
}

TEST_F(Queues, AReceiveCountBeyondTheRingFailsTheQp) {
    Be32(0).set(connection.responder.receives.record, Receives::kDepth + 1);
    requester.post(Wqe(Wqe::kSend));
    EXPECT_EQ(b.event_types(), Ints{event::kQpFatal});
    EXPECT_EQ(cq.syndromes(), Ints{syndrome::kRemoteOperation});
}

}  // namespace
}  // namespace cx3::test
