// SPDX-License-Identifier: GPL-2.0-only
#include "unit/cx3emu/fixture.hpp"

namespace cx3::test {
namespace {

struct Datagrams : TwoCards {
    Wqe unicast(uint32_t qkey = kQkey) const {
        return Wqe(Wqe::kSend).to(b.lid, receiver.qpn, qkey);
    }
    // Sends "hello" three times, and returns what arrives.
    std::vector<Cqe> send_three() {
        for (uint32_t i = 0; i < 3; ++i) {
            receiver.receives.post({there.part(100 * i, 100)});
            sender.post(unicast().text("hello"));
        }
        return receiver.cq.poll();
    }

    Qp& sender = a.datagram_qp();
    Qp& receiver = b.datagram_qp();
    const Gid group = numbered_gid(1);
};

TEST_F(Datagrams, ArriveAfterRoomForAGrh) {
    receiver.receives.post({there});
    sender.post(Wqe(Wqe::kSendImmediate, 77).to(b.lid, receiver.qpn).text("hello"));
    EXPECT_TRUE(only_completion(sender).is_send());
    const Cqe cqe = only_completion(receiver);
    EXPECT_EQ(cqe.length(), 45U);
    EXPECT_EQ(cqe.immediate(), 77U);
    EXPECT_EQ(cqe.source_qpn(), sender.qpn);
    EXPECT_EQ(cqe.source_lid(), a.lid);
    EXPECT_FALSE(cqe.has_grh());
    EXPECT_EQ(b.text(there.part(40, 5)), "hello");
    EXPECT_EQ(a.count(Statistic::tx_bytes), 5U);
    EXPECT_EQ(b.count(Statistic::rx_bytes), 5U);
}

TEST_F(Datagrams, NeedTheRightQkey) {
    receiver.receives.post({there});
    sender.post(unicast(kQkey + 1));
    EXPECT_EQ(receiver.cq.syndromes(), Ints{});
    EXPECT_EQ(b.count(Mistake::bad_qkey), 1U);
    sender.post(unicast(0x8000'0000));  // stands for the sender's own
    EXPECT_EQ(receiver.cq.syndromes(), Ints{0});
}

TEST_F(Datagrams, AreDroppedWithoutAReceive) {
    sender.post(unicast());
    EXPECT_EQ(sender.cq.syndromes(), Ints{0});
    EXPECT_EQ(b.count(Statistic::no_receive_posted), 1U);
    b.must({Op::kDiagRprt, 0, {}, 2});
    EXPECT_EQ(Be32(0x118).get(b.outbox()), 1U);
}

TEST_F(Datagrams, AboveTheMtuStopOnlyTheSendQueue) {
    sender.post(unicast().data(here.part(0, 4096)));
    sender.post(unicast().data(here.part(0, 4097)));
    sender.post(unicast());
    EXPECT_EQ(sender.cq.syndromes(), (Ints{0, syndrome::kLength, syndrome::kFlushed}));
    EXPECT_EQ(sender.state(), state::kSendError);
    sender.move(Op::kSqerr2Rts);
    sender.post(unicast());
    EXPECT_EQ(sender.cq.syndromes(), Ints{0});
}

TEST_F(Datagrams, NeverOverrunAShortBuffer) {
    receiver.receives.post({there.part(0, 44)});
    sender.post(unicast().text("hello"));
    EXPECT_EQ(receiver.cq.syndromes(), Ints{syndrome::kLength});
    EXPECT_EQ(b.bytes(there)[44], 0);
}

TEST_F(Datagrams, CannotCarryRdma) {
    sender.post(Wqe(Wqe::kWrite).to(b.lid, receiver.qpn).remote(there).text("x"));
    EXPECT_EQ(sender.cq.syndromes(), Ints{syndrome::kOperation});
}

TEST_F(Datagrams, ReachEachMemberOnBothCardsOnce) {
    Qp& second = b.datagram_qp();
    Qp& outsider = b.datagram_qp();
    a.set_group(group, {sender.qpn});
    b.set_group(group, {receiver.qpn, 63, second.qpn});
    sender.receives.post({here});
    for (Qp* qp : {&receiver, &receiver, &second, &outsider}) {
        qp->receives.post({there});
    }
    sender.post(Wqe(Wqe::kSend).unsignalled().to_group(group).text("hello"));

    for (Qp* member : {&sender, &receiver, &second}) {
        EXPECT_TRUE(only_completion(*member).has_grh());
    }
    EXPECT_EQ(outsider.cq.syndromes(), Ints{});
    EXPECT_EQ(read_array<Gid>(b.bytes(there), 24), group);
    EXPECT_EQ(b.text(there.part(40, 5)), "hello");
    EXPECT_EQ(b.count(Statistic::no_such_qp), 2U);  // once through each port
}

TEST_F(Datagrams, DoNotLoopBackToAMemberThatBlocksIt) {
    a.set_group(group, {sender.qpn | 1 << 30});
    b.set_group(group, {receiver.qpn | 1 << 30});
    sender.receives.post({here});
    receiver.receives.post({there});
    sender.post(Wqe(Wqe::kSend).unsignalled().to_group(group));
    EXPECT_EQ(sender.cq.syndromes(), Ints{});
    EXPECT_EQ(receiver.cq.syndromes(), Ints{0});
}

TEST_F(Datagrams, DropDeliveriesSilencesAGroup) {
    b.set_group(group, {receiver.qpn});
    receiver.receives.post({there});
    for (const bool drop : {true, false}) {
        b.settings().drop_deliveries = drop;
        sender.post(Wqe(Wqe::kSend).to_group(group));
        EXPECT_EQ(receiver.cq.poll().size(), drop ? 0U : 1U);
    }
}

TEST_F(Datagrams, DropCompletionLosesOne) {
    b.settings().faults.drop_completion = Trigger::nth(2);
    const auto found = send_three();
    ASSERT_EQ(found.size(), 2U);
    EXPECT_EQ(found[1].index(), 2);
}

TEST_F(Datagrams, DuplicateCompletionRepeatsOne) {
    b.settings().faults.duplicate_completion = Trigger::nth(2);
    const auto found = send_three();
    ASSERT_EQ(found.size(), 4U);
    EXPECT_EQ(found[2].index(), 1);
}

TEST_F(Datagrams, CorruptCompletionSpoilsOne) {
    Faults& faults = b.settings().faults;
    faults.corrupt_completion = Trigger::nth(2);
    send_three();
    EXPECT_EQ(b.text(there.part(140, 5)), "hell\x90");
    EXPECT_EQ(b.text(there.part(240, 5)), "hello");

    faults.corrupt_completion = Trigger::nth(1);
    faults.corruption = Corruption::kLength;
    EXPECT_EQ(send_three().at(0).length(), 44U);
}

TEST_F(Datagrams, CompletionSwitchesSpareTheKernel) {
    Qp& kernel = b.datagram_qp({.kernel = true});
    b.settings().faults.drop_completion = Trigger::nth(1);
    kernel.receives.post({there});
    sender.post(Wqe(Wqe::kSend).to(b.lid, kernel.qpn));
    EXPECT_EQ(kernel.cq.syndromes(), Ints{0});
}

}  // namespace
}  // namespace cx3::test
