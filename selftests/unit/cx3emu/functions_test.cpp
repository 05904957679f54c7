// SPDX-License-Identifier: GPL-2.0-only
// SR-IOV: the bridge, the channel, and what keeps the functions apart.
#include <algorithm>

#include "unit/cx3emu/ethernet.hpp"

namespace cx3::test {
namespace {

struct Functions : testing::Test {
    Functions() { host.event_types(); }

    bool is_offline(unsigned function) {
        return (host.read_be32(Host::bar_of(function) + 0xc) & 1 << 9) != 0;
    }

    Qp& datagram_qp_of(uint8_t function, const QpOptions& options = {}) {
        host.function = function;
        return host.datagram_qp(options);
    }

    World world;
    Verbs host{world, {.vfs = 40}};
    Ring first_events = host.start_vf(1);
    Ring second_events = host.start_vf(2);
};

TEST_F(Functions, DomainHasARootPortAndTheEnabledFunctions) {
    EXPECT_EQ(host.card.read_config(0, 4), 0x28c0'8086U);
    EXPECT_EQ(host.card.read(Host::kDomain + 0x0a, 2), 0x0604U);
    EXPECT_EQ(host.card.read(Host::config_of(0), 4), 0x1003'15b3U);
    EXPECT_EQ(host.card.read(Host::config_of(0) + 0x16e, 2), 40U);
    EXPECT_EQ(host.card.read(Host::config_of(40) + 0x0a, 2), 0x0280U);
    EXPECT_EQ(host.card.read(Host::config_of(41) + 0x08, 4), 0xffff'ffffU);
    host.configure(0x168, 0, 2);
    EXPECT_EQ(host.card.read(Host::config_of(1) + 0x08, 4), 0xffff'ffffU);
    EXPECT_EQ(host.read_be32(Host::bar_of(1)), 0xffff'ffffU);
}

TEST_F(Functions, ChannelTellsTheHostOnceForEachArming) {
    host.must({Op::kQueryFw});
    const uint64_t channel = Host::kRegisters + Be64(0x40).get(host.outbox());
    EXPECT_TRUE(is_offline(1));
    host.write_be32(Host::bar_of(1), 0x11);
    host.write_be32(Host::bar_of(33), 0x33);
    EXPECT_EQ(host.event_types(), Ints{});
    host.must({Op::kArmChannel});
    EXPECT_FALSE(is_offline(1));
    EXPECT_EQ(Be64(8).get(host.next_event().value_or(Ring::Entry{})), 0x2'0000'0002U);
    EXPECT_EQ(host.read_be32(channel + uint64_t{8} * 33), 0x33U);
    host.write_be32(channel + 8 + 4, 0x77);
    EXPECT_EQ(host.read_be32(Host::bar_of(1) + 4), 0x77U);

    host.write_be32(Host::bar_of(2), 1);
    EXPECT_EQ(host.event_types(), Ints{});
    host.must({Op::kArmChannel});
    EXPECT_EQ(host.event_types(), Ints{event::kChannel});
}

TEST_F(Functions, HostCopiesAVfsMemoryAndSendsItEvents) {
    host.must({.op = Op::kAccessMem, .modifier = 256, .inbox = Buffer(300, 7), .function = 2});
    EXPECT_EQ(std::ranges::count(host.outbox(), 7), 256);
    EXPECT_EQ(host.command({.op = Op::kAccessMem, .modifier = 256, .inbox = {1}, .function = 41}),
              status::kBadParameter);
    EXPECT_EQ(host.command({Op::kAccessMem, 8192, {1}}), status::kBadParameter);

    host.interrupts.clear();
    host.must({Op::kGenEqe, Driver::kEqn << 16 | 2, {0, event::kCommand}});
    EXPECT_EQ(second_events.next().value_or(Ring::Entry{})[1], event::kCommand);
    EXPECT_FALSE(first_events.next());
    EXPECT_EQ(host.interrupts, std::vector{Driver::kMessageData + 2});
    EXPECT_EQ(host.command({Op::kGenEqe, Driver::kEqn << 16 | 3, {0}}), status::kBadResourceState);
}

TEST_F(Functions, BridgeSendsItsOwnVectorOnceThoseAreEnabled) {
    constexpr uint32_t kTable = 0xb000'0000;
    constexpr uint32_t kEntry = kTable + 3 * 16;
    constexpr uint32_t kData = 0x4055;
    host.card.write_config(0x20, kTable, 4);
    host.card.write(kEntry + 8, kData, 4);
    host.card.write_config(0x9e, 0x8000, 2);
    host.card.write(Host::bar_of(2) + 0x2000 + uint64_t{16} * Driver::kVector, 0xfee0'3000, 4);
    host.interrupts.clear();
    host.must({Op::kGenEqe, Driver::kEqn << 16 | 2, {0, event::kCommand}});
    EXPECT_EQ(host.card.read(kTable + 0x1000, 4), 1U << 3) << "pending while masked";
    EXPECT_TRUE(host.interrupts.empty());
    host.card.write(kEntry + 12, 0, 4);
    EXPECT_EQ(host.interrupts, std::vector{kData});
}

TEST_F(Functions, CompletionInterruptsItsOwnerAndIsCounted) {
    Qp& from = datagram_qp_of(1);
    Qp& to = datagram_qp_of(2);
    to.receives.post({host.region(Host::kPage)});
    to.cq.arm(0);
    host.interrupts.clear();
    from.post(Wqe(Wqe::kSend).to(host.lid, to.qpn).text("hello"));
    EXPECT_EQ(to.cq.syndromes(), Ints{0});
    EXPECT_EQ(host.interrupts, std::vector{Driver::kMessageData + 2});
    for (const uint64_t bytes : {5, 0}) {
        host.must({Op::kQueryIfStat, 1U << 31});
        EXPECT_EQ(Be64(0x18).get(host.outbox()), bytes);
        EXPECT_EQ(Be64(0x28).get(host.outbox()), bytes);
    }
}

TEST_F(Functions, OneCannotUseAnothersDoorbellsOrKeys) {
    const Sge hosts = host.region(Host::kPage);
    Qp& qp = datagram_qp_of(1);
    qp.enqueue(Wqe(Wqe::kSend).to(9, 9).data(hosts.part(0, 8)));
    host.write_be32(Host::bar_of(2) + kUserPage * Host::kPage + 0x14, qp.qpn << 8);
    EXPECT_EQ(host.count(Mistake::bad_doorbell), 1U);
    host.write_be32(qp.cq.doorbells + 0x14, qp.qpn << 8);
    EXPECT_EQ(qp.cq.syndromes(), Ints{syndrome::kProtection});

    Qp& kernel = datagram_qp_of(2, {.kernel = true});
    for (const uint32_t reserved_lkey : {0x700, 0x500}) {
        kernel.post(Wqe(Wqe::kSend).to(9, 9).data({hosts.address, 8, reserved_lkey}));
    }
    EXPECT_EQ(kernel.cq.syndromes(), (Ints{0, syndrome::kProtection}));
}

TEST_F(Functions, ResetStopsOneFunctionUntilTheHostHasClearedUp) {
    host.must({Op::kArmChannel});
    const Qp& lost = datagram_qp_of(1);
    const Qp& kept = datagram_qp_of(2);
    host.card.write(Host::config_of(1) + 0x68, 0x8000, 2);
    const Ring::Entry event = host.next_event().value_or(Ring::Entry{});
    EXPECT_EQ(event[1], event::kFunctionReset);
    EXPECT_EQ(Be32(4).get(event), 1U);
    EXPECT_EQ(lost.state(), state::kReset);
    EXPECT_EQ(kept.state(), state::kRts);
    EXPECT_TRUE(is_offline(1) && !is_offline(2));
    host.write_be32(Host::bar_of(1), 1);
    EXPECT_EQ(host.event_types(), Ints{});
    host.must({Op::kFlrDone, 1});
    EXPECT_EQ(host.event_types(), Ints{event::kChannel});

    host.write_be32(Host::bar_of(2) + 0xc, 1 << 16);
    EXPECT_EQ(host.read_be32(Host::bar_of(2) + 0xc), 0x1'0300U);
    EXPECT_EQ(host.event_types(), Ints{event::kFunctionReset});
}

TEST_F(Functions, CrashCutsTheVfsOffUntilTheHostIsBackAndTheyHaveHadTimeToNotice) {
    host.must({Op::kArmChannel});
    host.card.firmware().crash();
    host.write_be32(Host::kRegisters + 0xf0010, 1);
    host.open();
    host.must({Op::kArmChannel});
    world.wait(5s);
    EXPECT_EQ(host.read_be32(Host::bar_of(1) + 4), 0xffff'ffffU);
    world.wait(1s);
    EXPECT_EQ(host.read_be32(Host::bar_of(1) + 4), 0U);
}

TEST_F(Functions, TunnelWorksWhileThePortIsDownAndOnlyBetweenItsEnds) {
    const auto tunnel_end = [&](uint8_t function) -> Qp& {
        host.function = function;
        Qp& qp = host.qp({.type = Type::kUd});
        qp.mailbox[8 + 0x18] = 0x80;
        qp.connect(0, 0);
        qp.receives.post({host.region(Host::kPage)});
        return qp;
    };
    Qp& near = tunnel_end(1);
    Qp& far = tunnel_end(0);
    datagram_qp_of(2).post(Wqe(Wqe::kSend).to(host.lid, far.qpn).text("x"));
    EXPECT_EQ(far.cq.syndromes(), Ints{});
    host.card.board().node.port(1).set_state(PortState::kDown);
    near.post(Wqe(Wqe::kSend).to(0, far.qpn).text("x"));
    EXPECT_EQ(only_completion(far).source_qpn(), near.qpn);
}

TEST_F(Functions, PciErrorReachesTheRootPortAndABusResetTheCard) {
    host.card.write(Host::kDomain + 0x48, 0x55, 2);  // MSI: data,
    host.card.write(Host::kDomain + 0x42, 1, 2);     // and enable
    host.card.write(Host::kDomain + 0x12c, 7, 4);
    host.interrupts.clear();
    EXPECT_TRUE(host.card.raise_pci_error(true));
    EXPECT_EQ(host.interrupts, std::vector{0x55U});
    EXPECT_EQ(host.card.read(Host::kDomain + 0x130, 4), 0x54U);
    EXPECT_EQ(host.card.read(Host::kDomain + 0x136, 2), 0x0100U);
    host.card.write(Host::kDomain + 0x130, 0x14, 4);
    EXPECT_EQ(host.card.read(Host::kDomain + 0x130, 4), 0x40U);
    host.card.write(Host::kDomain + 0x3e, 0x40, 2);
    EXPECT_EQ(host.card.firmware().hca(), nullptr);
    EXPECT_EQ(host.card.read(Host::config_of(0) + 0x10, 4), 0U);
}

TEST_F(Ethernet, FrameForAnotherFunctionStaysOnTheCard) {
    EthernetCard shared(world, {}, {.ethernet = true, .vfs = 1});
    Qp& hosts = shared.raw_qp();
    shared.start_vf(1);
    shared.function = 1;
    Qp& vfs = shared.raw_qp();
    for (const Mac& mac : {kHostMac, kGroupMac}) {
        const Buffer frame = frame_to(mac, 60);
        Wqe wqe = Wqe(Wqe::kSend, Be32(2).get(mac)).text(std::string(frame.begin(), frame.end()));
        Be16(8).set(wqe.bytes, Be16(0).get(mac));
        b.steer(mac, {receiver.qpn});
        vfs.post(wqe);
        EXPECT_EQ(b.take(receiver), frame);
        shared.steer(mac, {hosts.qpn});
        vfs.post(wqe);
        EXPECT_EQ(shared.take(hosts), frame);
        EXPECT_EQ(b.take(receiver), mac == kGroupMac ? frame : Buffer{});
    }
}

}  // namespace
}  // namespace cx3::test
