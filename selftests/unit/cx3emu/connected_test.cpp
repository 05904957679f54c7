// SPDX-License-Identifier: GPL-2.0-only
#include "unit/cx3emu/fixture.hpp"

namespace cx3::test {
namespace {

struct Connected : TwoCards {
    Wqe send() const { return Wqe(Wqe::kSend).text("hello"); }

    // Returns the word before and after.
    std::pair<uint64_t, uint64_t> atomic(uint64_t word, Wqe wqe) {
        std::memcpy(b.bytes(there).data(), &word, 8);
        requester.post(wqe.data(here.part(0, 8)));
        EXPECT_EQ(requester.cq.syndromes(), Ints{0});
        std::pair<uint64_t, uint64_t> words;
        std::memcpy(&words.first, a.bytes(here).data(), 8);
        std::memcpy(&words.second, b.bytes(there).data(), 8);
        return words;
    }

    // Cuts a region into up to three pieces, with gaps between them, of `total` bytes together.
    static std::vector<Sge> random_list(Dice& dice, const Sge& region, uint32_t total) {
        std::vector<Sge> list;
        for (uint32_t offset = 0; list.size() < 3;) {
            const uint32_t size = list.size() == 2 ? total : dice.below(total + 1);
            offset += dice.below(1000);
            list.push_back(region.part(offset, size));
            offset += size;
            total -= size;
        }
        return list;
    }
    static std::string joined(Verbs& host, const std::vector<Sge>& list) {
        return host.text(list[0]) + host.text(list[1]) + host.text(list[2]);
    }

    Connection connection{a, b};
    Qp& requester = connection.requester;
    Qp& responder = connection.responder;
};

TEST_F(Connected, RandomListsMoveExactlyTheirBytes) {
    Dice dice(1);
    for (int round = 0; round < 100; ++round) {
        SCOPED_TRACE(round);
        dice.fill(a.bytes(here));
        const uint32_t size = dice.below(13000);
        const auto local = random_list(dice, here, size);
        const auto opcode = std::array{Wqe::kSend, Wqe::kWrite, Wqe::kRead}[dice.below(3)];
        auto remote = random_list(dice, there, size);
        Wqe wqe(opcode);
        if (opcode == Wqe::kSend) {
            responder.receives.post(remote);
        } else {
            remote = {there.part(dice.below(3000), size), there.part(0, 0), there.part(0, 0)};
            wqe.remote(remote[0]);
        }
        const std::string source = opcode == Wqe::kRead ? joined(b, remote) : joined(a, local);
        const Sge& last = remote[opcode == Wqe::kSend ? 2 : 0];
        const Sge after = last.part(last.length, 64);
        const std::string untouched = b.text(after);

        requester.post(wqe.data(local[0]).data(local[1]).data(local[2]));
        ASSERT_EQ(requester.cq.syndromes(), Ints{0});
        ASSERT_EQ(responder.cq.poll().size(), opcode == Wqe::kSend ? 1U : 0U);
        ASSERT_TRUE(joined(a, local) == source && joined(b, remote) == source);
        ASSERT_EQ(b.text(after), untouched);
    }
}

TEST_F(Connected, FollowsAPageListThatIsNotContiguous) {
    const Pages next = b.translated(1);
    const Bytes list = b.icm(Driver::kMtts + next.list, 8);
    const Sge region = b.region(2 * Host::kPage);
    Be64(0).copy(b.icm(Driver::kMtts + next.list + 16, 8), list);
    requester.post(Wqe(Wqe::kWrite).remote(region.part(4094, 0)).text("hello"));
    EXPECT_EQ(b.text(region.part(4094, 3)), std::string("he\0", 3));
    EXPECT_EQ(b.text({next.address, 3, 0}), "llo");
}

TEST_F(Connected, WriteWithImmediateUsesUpAReceive) {
    responder.receives.post({});
    requester.post(Wqe(Wqe::kWriteImmediate, 77).remote(there).text("hello"));
    const Cqe cqe = only_completion(responder);
    EXPECT_EQ(cqe.opcode(), 0);
    EXPECT_EQ(cqe.immediate(), 77U);
    EXPECT_EQ(cqe.length(), 5U);
    EXPECT_EQ(b.text(there.part(0, 5)), "hello");
}

TEST_F(Connected, AtomicsReturnTheOldWord) {
    using Words = std::pair<uint64_t, uint64_t>;
    const auto on_word = [&](Wqe::Opcode opcode) { return Wqe(opcode).remote(there); };
    EXPECT_EQ(atomic(0xff, on_word(Wqe::kFetchAdd).operands(1, 0)), Words(0xff, 0x100));
    EXPECT_EQ(atomic(5, on_word(Wqe::kCompareSwap).operands(9, 5)), Words(5, 9));
    EXPECT_EQ(atomic(6, on_word(Wqe::kCompareSwap).operands(9, 5)), Words(6, 6));
    EXPECT_EQ(atomic(0x01ff, on_word(Wqe::kMaskedFetchAdd).operands(0x0101, 0x80)),
              Words(0x01ff, 0x0200));
    EXPECT_EQ(
        atomic(0x1234,
               on_word(Wqe::kMaskedCompareSwap).operands(0xabcd, 0x34).operands(0xff00, 0xff)),
        Words(0x1234, 0xab34));
}

TEST_F(Connected, RefusesEachKindOfBadRemoteAccess) {
    struct Case {
        Wqe wqe;
        int syndrome;
        uint32_t qp_rights = 0xe000;
    };
    const Sge local_only = b.region(8, Verbs::kLocalWrite);
    const Sge foreign = b.region(8, Verbs::kEveryRight, kPd + 1);
    const Sge freed = b.region(8);
    b.must({Op::kHw2SwMpt, freed.key >> 8 & 63, {}, 1});
    const Sge word = here.part(0, 8);
    const auto write = [&](const Sge& target) {
        return Wqe(Wqe::kWrite).remote(target).data(word);
    };
    const auto add = [&](const Sge& target) {
        return Wqe(Wqe::kFetchAdd).remote(target).operands(1, 0).data(word);
    };

    for (const Case& bad : std::vector<Case>{
             {write({there.address, 8, there.key + 1}), syndrome::kRemoteAccess},
             {write({there.address - 1, 8, there.key}), syndrome::kRemoteAccess},
             {write({~uint64_t{3}, 8, there.key}), syndrome::kRemoteAccess},
             {write({there.address, 8, 0x500}), syndrome::kRemoteAccess},
             {write(there.part(there.length - 7, 8)), syndrome::kRemoteAccess},
             {write(local_only), syndrome::kRemoteAccess},
             {write(foreign), syndrome::kRemoteAccess},
             {write(freed), syndrome::kRemoteAccess},
             {Wqe(Wqe::kRead).remote(local_only).data(word), syndrome::kRemoteAccess},
             {add(local_only), syndrome::kRemoteAccess},
             {add(there.part(4, 8)), syndrome::kRemoteInvalid},
             {write(there), syndrome::kRemoteInvalid, 0xa000},
         }) {
        const Connection fresh(a, b, {}, {.kernel = true, .remote_rights = bad.qp_rights});
        SCOPED_TRACE(fresh.requester.qpn);
        fresh.requester.post(bad.wqe);
        EXPECT_EQ(fresh.requester.cq.syndromes(), Ints{bad.syndrome});
        EXPECT_EQ(fresh.requester.state(), state::kError);
        EXPECT_EQ(fresh.responder.state(), state::kError);
        EXPECT_EQ(b.event_types(),
                  Ints{bad.syndrome == syndrome::kRemoteAccess ? event::kAccessViolation
                                                               : event::kInvalidRequest});
    }
}

TEST_F(Connected, RefusesEachKindOfBadLocalAccess) {
    const Sge read_only = a.region(8, 0);
    for (const Wqe& wqe : {Wqe(Wqe::kSend).data(here.part(1, here.length)),
                           Wqe(Wqe::kSend).data({here.address, 8, 0x500}),
                           Wqe(Wqe::kRead).remote(there).data(read_only)}) {
        const Connection fresh(a, b);
        fresh.requester.post(wqe);
        EXPECT_EQ(fresh.requester.cq.syndromes(), Ints{syndrome::kProtection});
        EXPECT_EQ(fresh.responder.state(), state::kRts);
    }
}

TEST_F(Connected, AShortReceiveFailsBothEnds) {
    responder.receives.post({there.part(0, 4)});
    responder.receives.post({there});
    requester.post(send());
    EXPECT_EQ(requester.cq.syndromes(), Ints{syndrome::kRemoteInvalid});
    EXPECT_EQ(responder.cq.syndromes(), (Ints{syndrome::kLength, syndrome::kFlushed}));
}

TEST_F(Connected, AReceiveWithABadKeyFailsBothEnds) {
    responder.receives.post({{there.address, 8, there.key + 1}});
    requester.post(send());
    EXPECT_EQ(requester.cq.syndromes(), Ints{syndrome::kRemoteOperation});
    EXPECT_EQ(responder.cq.syndromes(), Ints{syndrome::kProtection});
}

TEST_F(Connected, WaitsAsLongAsAnRnrNakAsks) {
    requester.post(send());
    responder.receives.post({there});
    world.wait(10230us);
    EXPECT_EQ(requester.cq.syndromes(), Ints{});
    world.wait(10us);
    EXPECT_EQ(requester.cq.syndromes(), Ints{0});
}

TEST_F(Connected, RunsOutOfRnrRetriesUnlessTheyAreSeven) {
    const Connection patient(a, b, {.rnr_retries = 7});
    requester.post(send());
    patient.requester.post(send());
    world.wait(10s);
    EXPECT_EQ(requester.cq.syndromes(), Ints{syndrome::kRnrRetries});
    patient.responder.receives.post({there});
    world.wait(100ms);
    EXPECT_EQ(patient.requester.cq.syndromes(), Ints{0});
}

TEST_F(Connected, GivesUpOnASilentPeerAfterItsRetries) {
    responder.move(Op::kToReset);
    requester.post(send());
    requester.post(send());
    world.wait(200ms);
    EXPECT_EQ(requester.cq.syndromes(), Ints{});
    world.wait(2ms);
    EXPECT_EQ(requester.cq.syndromes(), (Ints{syndrome::kRetries, syndrome::kFlushed}));
    EXPECT_EQ(a.count(Statistic::retransmissions), 2U);
}

TEST_F(Connected, ReachesAPeerThatComesUpLate) {
    Qp& early = a.qp();
    Qp& late = b.qp();
    early.connect(b.lid, late.qpn);
    early.post(send());
    late.receives.post({there});
    late.connect(a.lid, early.qpn, false);
    world.wait(70ms);
    EXPECT_EQ(early.cq.syndromes(), Ints{0});
    EXPECT_EQ(b.event_types(), Ints{event::kEstablished});
}

TEST_F(Connected, FlushesWhatIsPostedBeforeAndAfterAnError) {
    responder.receives.post({there});
    responder.move(Op::kToError);
    responder.post(send().unsignalled());
    responder.receives.post({there});
    world.wait(10ms);
    EXPECT_EQ(responder.cq.syndromes(), Ints(3, syndrome::kFlushed));
}

TEST_F(Connected, LeavesNoTimerRunningWhenIdle) {
    requester.post(send());
    responder.move(Op::kToError);
    requester.move(Op::kToReset);
    responder.move(Op::kToReset);
    world.wait(1s);
    EXPECT_FALSE(world.timers.next_deadline());
}

TEST_F(Connected, HoldsSendsWhileDrained) {
    a.must({Op::kRts2Sqd, requester.qpn | 1U << 31, requester.mailbox});
    EXPECT_EQ(a.event_types(), Ints{event::kDrained});
    requester.post(Wqe(Wqe::kWrite).remote(there));
    EXPECT_EQ(requester.cq.syndromes(), Ints{});
    requester.move(Op::kSqd2Rts);
    EXPECT_EQ(requester.cq.syndromes(), Ints{0});
}

TEST_F(Connected, IgnoresADoorbellFromAnotherProcessesPage) {
    requester.enqueue(Wqe(Wqe::kWrite).remote(there));
    a.write_be32(kUserDoorbells + Host::kPage + 0x14, requester.qpn << 8);
    EXPECT_EQ(requester.cq.syndromes(), Ints{});
    EXPECT_EQ(a.count(Mistake::bad_doorbell), 1U);
}

TEST_F(Connected, UnreliableOnesDropQuietlyAndCannotRead) {
    const Connection uc(a, b, {Type::kUc}, {Type::kUc});
    uc.requester.post(send());
    uc.requester.post(Wqe(Wqe::kWrite).remote({0, 0, 1}).text("lost"));
    uc.requester.post(Wqe(Wqe::kWrite).remote(there).text("hello"));
    uc.requester.post(Wqe(Wqe::kRead).remote(there).data(here));
    EXPECT_EQ(uc.requester.cq.syndromes(), (Ints{0, 0, 0, syndrome::kOperation}));
    EXPECT_EQ(uc.responder.state(), state::kRts);
    EXPECT_EQ(b.text(there.part(0, 5)), "hello");
    b.must({Op::kDiagRprt, 0, {}, 2});
    EXPECT_EQ(Be32(0x68).get(b.outbox()), 0U) << "RNR NAKs sent";
}

struct FastRegistration : TwoCards {
    FastRegistration() {
        Be64(0).set(b.ram(page_list, 16), (there.address + Host::kPage) | 1);
        Be64(8).set(b.ram(page_list, 16), there.address | 1);
    }
    Ints register_on(Qp& qp, const Sge& region) const {
        qp.post(Wqe(Wqe::kFastRegister).registration(region, page_list));
        return qp.cq.syndromes();
    }
    Ints write_to_window() {
        link.requester.post(Wqe(Wqe::kWrite).remote(window).text("hello"));
        return link.requester.cq.syndromes();
    }

    Connection link{a, b, {}, {.kernel = true}};
    uint64_t page_list = b.allocate(16);
    Sge window{0x7000'0ffe, 5, b.fast_registration_key() | 0x42};
};

TEST_F(FastRegistration, MapsItsPagesUntilInvalidated) {
    EXPECT_EQ(register_on(link.responder, window), Ints{0});
    EXPECT_EQ(write_to_window(), Ints{0});
    EXPECT_EQ(b.text(there.part(8190, 2)) + b.text(there.part(0, 3)), "hello");
    link.responder.post(Wqe(Wqe::kLocalInvalidate).invalidation(window.key));
    EXPECT_EQ(write_to_window(), Ints{syndrome::kRemoteAccess});
}

TEST_F(FastRegistration, EndsWithThePeersSend) {
    register_on(link.responder, window);
    link.responder.receives.post({there});
    link.requester.post(Wqe(Wqe::kSendInvalidate, window.key).unsignalled());
    EXPECT_EQ(only_completion(link.responder).immediate(), window.key);
    EXPECT_EQ(write_to_window(), Ints{syndrome::kRemoteAccess});
}

TEST_F(FastRegistration, NeedsAKernelQpAFreeKeyAndRoom) {
    const auto fresh = [&](bool kernel) -> Qp& {
        return Connection(b, a, {.kernel = kernel}).requester;
    };
    EXPECT_EQ(register_on(fresh(false), window), Ints{syndrome::kOperation});
    EXPECT_EQ(register_on(fresh(true), window.part(0, 4099)), Ints{syndrome::kBind});
    EXPECT_EQ(register_on(link.responder, window.part(0, 4098)), Ints{0});
    EXPECT_EQ(register_on(link.responder, window), Ints{syndrome::kBind});
}

}  // namespace
}  // namespace cx3::test
