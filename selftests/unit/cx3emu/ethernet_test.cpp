// SPDX-License-Identifier: GPL-2.0-only
// Ethernet ports: frames and their steering, the offloads that mlx4_en counts on, and RoCE.
#include "unit/cx3emu/ethernet.hpp"

#include "cx3emu/transport/control.hpp"

namespace cx3::test {
namespace {

uint64_t add_words(ConstBytes bytes) {
    uint64_t sum = 0;
    for (size_t i = 0; i < bytes.size(); ++i) {
        sum += i % 2 == 0 ? bytes[i] * 256U : bytes[i];
    }
    return sum;
}

TEST_F(Ethernet, OpeningAPortBringsItsLinkUp) {
    EXPECT_EQ(b.event_types(), Ints{0x09});
    for (const uint32_t port : {1, 2}) {
        b.must({Op::kQueryPort, port});
        EXPECT_EQ(b.outbox()[0], port == 1 ? 0x82 : 0x02);
        EXPECT_EQ(Be64(0x10).get(b.outbox()), 0x0002'c9c3'0010U + port);
    }
}

TEST_F(Ethernet, DefaultEntryGetsOnlyWhatHasNoEntry) {
    Qp& listener = b.raw_qp();
    for (const Mac& mac : {kGroupMac, kHostMac}) {
        const Buffer frame = frame_to(mac);
        send(frame);
        EXPECT_EQ(b.take(listener), Buffer{});
        const uint32_t unicast = mac == kHostMac ? 1 : 0;
        b.must({Op::kWriteMcg, 1 << 16 | unicast << 1, mcg_entry({}, {listener.qpn}), 1});
        send(frame);
        EXPECT_EQ(b.take(listener), frame);
        EXPECT_EQ(b.take(receiver), Buffer{});
        b.steer(mac, {receiver.qpn});
        send(frame);
        EXPECT_EQ(b.take(listener), Buffer{});
        EXPECT_EQ(b.take(receiver), frame);
    }
}

constexpr uint8_t kAdd = 0;
constexpr uint8_t kDisable = 1;
constexpr uint64_t kClear = uint64_t{1} << 63;

TEST_F(Ethernet, MulticastFilterPassesOnlyItsAddresses) {
    constexpr Mac kBroadcast{0xff, 0xff, 0xff, 0xff, 0xff, 0xff};
    for (const Mac& mac : {kGroupMac, kHostMac, kBroadcast}) {
        b.steer(mac, {receiver.qpn});
    }
    b.filter(kAdd, kClear | 0xffff'ffff'ffff);
    EXPECT_TRUE(arrives(kGroupMac));
    b.filter(kEnable);
    EXPECT_FALSE(arrives(kGroupMac));
    EXPECT_TRUE(arrives(kBroadcast) && arrives(kHostMac));
    b.filter(kAdd, 0x0100'5e00'0007);
    EXPECT_TRUE(arrives(kGroupMac));
    b.filter(kAdd, kClear);
    EXPECT_FALSE(arrives(kGroupMac) || arrives(kBroadcast));
    EXPECT_EQ(b.count(Statistic::multicast_filtered), 3U);
}

TEST_F(Ethernet, InertMulticastFilterPassesEverything) {
    b.must({Op::kWriteMcg, 1 << 16, mcg_entry({}, {receiver.qpn}), 1});
    b.filter(kEnable);
    EXPECT_FALSE(arrives(kGroupMac));
    b.settings().inert_multicast_filter = true;
    EXPECT_TRUE(arrives(kGroupMac));
}

TEST_F(Ethernet, FirmwareAsksTheDriverToJoinAndLeaveInOrder) {
    Control control;
    control.add(b.card);
    b.event_types();
    EXPECT_EQ(control.feed("0 firmware-join 2 02:00:00:00:00:0B 8\n"
                           "0 firmware-leave 1 01:00:5e:00:00:07 9\n"),
              "ok\nok\n");
    EXPECT_EQ(b.event_types(), (Ints{0x1a, 0x1a}));
    const auto fetch = [&] {
        b.must({Op::kGetOpReq});
        const Bytes box = b.outbox();
        return std::vector<uint64_t>{Be16(0x1a).get(box), Be32(0x24).get(box), Be64(0x30).get(box),
                                     Be64(0x38).get(box), Be32(0x40).get(box)};
    };
    EXPECT_EQ(fetch(), (std::vector<uint64_t>{0x26, 0x4000'0001, 0x2'0002, 0x0200'0000'000b, 8}));
    b.must({.op = Op::kGetOpReq, .modifier = static_cast<uint32_t>(-12), .op_modifier = 1});
    EXPECT_EQ(control.feed("0 firmware\n"),
              "pending 1\nanswered 1\nanswer -12\nframes.8 0\nframes.9 0\nok\n");
    EXPECT_EQ(fetch(), (std::vector<uint64_t>{0x26, 0x4100'0001, 0x1'0000, 0x0100'5e00'0007, 9}));
    b.must({.op = Op::kGetOpReq, .op_modifier = 1});
    EXPECT_EQ(b.command({Op::kGetOpReq}), status::kBadSystemState);
}

TEST_F(Ethernet, FirmwaresQpHearsOnlyThroughTheTableAndPastTheFilter) {
    Control control;
    control.add(b.card);
    control.feed("0 firmware-join 1 01:00:5e:00:00:07 60\n");
    EXPECT_FALSE(arrives(kGroupMac));
    b.steer(kGroupMac, {60, receiver.qpn});
    EXPECT_TRUE(arrives(kGroupMac));
    b.filter(kEnable);
    EXPECT_FALSE(arrives(kGroupMac));
    EXPECT_EQ(control.feed("0 firmware\n"),
              "pending 1\nanswered 0\nanswer none\nframes.60 2\nok\n");
    EXPECT_EQ(b.count(Statistic::no_such_qp), 0U);
}

TEST_F(Ethernet, MulticastFilterStandsBeforeTheDefaultEntryAndForgetsWhenDisabled) {
    b.must({Op::kWriteMcg, 1 << 16, mcg_entry({}, {receiver.qpn}), 1});
    b.filter(kAdd, 0x0100'5e00'0007);
    b.filter(kDisable);
    EXPECT_TRUE(arrives(kGroupMac));
    b.filter(kEnable);
    EXPECT_FALSE(arrives(kGroupMac));
}

TEST_F(Ethernet, VlanFilterPassesItsVlansUnlessThePortIsPromiscuous) {
    b.steer(kHostMac, {receiver.qpn});
    EXPECT_TRUE(arrives(kHostMac, 8));
    Buffer vlans(512);
    Be32(508).set(vlans, 1 << 7);
    Be32(0).set(vlans, 1 << 30);
    b.must({Op::kSetVlanFilter, 1, vlans});
    for (const uint16_t tag : std::array<uint16_t, 4>{7, 0xe007, 4094, 0x2000}) {
        EXPECT_TRUE(arrives(kHostMac, tag)) << tag;
    }
    EXPECT_TRUE(arrives(kHostMac));
    EXPECT_FALSE(arrives(kHostMac, 8));
    EXPECT_EQ(b.count(Statistic::vlan_filtered), 1U);
    b.must({Op::kWriteMcg, 1 << 16 | 1 << 1, mcg_entry({}, {receiver.qpn}), 1});
    EXPECT_TRUE(arrives(kHostMac, 8));
}

TEST_F(Ethernet, RoceMulticastPassesTheFilter) {
    Qp& member = b.datagram_qp();
    member.receives.post({b.inbox});
    b.set_group(numbered_gid(1), {member.qpn});
    b.filter(kEnable);
    Wqe wqe = Wqe(Wqe::kSend).to_group(numbered_gid(1)).text("x");
    write_bytes(wqe.bytes, 16 + 0x2a, kGroupMac);
    a.datagram_qp().post(wqe);
    EXPECT_EQ(member.cq.syndromes(), Ints{0});
}

TEST_F(Ethernet, ControlPrintsFiltersAndDefaultEntries) {
    Control control;
    control.add(b.card);
    b.filter(kAdd, 0x0100'5e00'0007);
    b.filter(kEnable);
    b.must({Op::kSetVlanFilter, 1, Buffer{0x41}});
    b.must({Op::kWriteMcg, 1 << 16, mcg_entry({}, {72, 73}), 1});
    EXPECT_EQ(control.feed("0 port 1\n"),
              "multicast_filter on\nmulticast_addresses 01:00:5e:00:00:07\n"
              "vlan_filter on\nvlans 4088,4094\n"
              "default_unicast none\ndefault_multicast 72,73\nok\n");
    EXPECT_TRUE(control.feed("0 port 2\n").starts_with("multicast_filter off\n"));
}

TEST_F(Ethernet, A0SteersByTheMacTable) {
    EthernetCard old(world, {}, {.ethernet = true, .a0_steering = true});
    old.must({Op::kQueryDevCap});
    EXPECT_EQ(Be64(0x40).bits(42, 41).get(old.outbox()), 0U);
    Qp& first = old.raw_qp();
    Qp& second = old.raw_qp();
    Buffer macs(16);
    Be64(8).set(macs, 0x8000'0200'0000'000b);
    old.set_port(2, macs);
    Buffer qps(0x1c);
    Be32(0).set(qps, first.qpn);
    Be32(0x18).set(qps, 2U << 30 | first.qpn);
    constexpr Mac kStranger{2, 0, 0, 0, 0, 0x77};
    for (const uint32_t promiscuous : {0, 1}) {
        Be32(0x14).set(qps, promiscuous << 31 | first.qpn);
        old.set_port(1, qps);
        send(frame_to(kHostMac));
        EXPECT_EQ(old.take(second), frame_to(kHostMac));
        send(frame_to(kGroupMac));
        EXPECT_EQ(old.take(first), frame_to(kGroupMac));
        send(frame_to(kStranger));
        EXPECT_EQ(old.take(first).empty(), promiscuous == 0);
    }
    EXPECT_EQ(b.command({Op::kSetPort, 1 << 8 | 1, qps, 1}), status::kBadSystemState);
}

TEST_F(Ethernet, FlowRuleForAllFramesCatchesMulticastToo) {
    EthernetCard managed(world, {.device_managed = true});
    Qp& listener = managed.raw_qp();
    Buffer rule{0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, static_cast<uint8_t>(listener.qpn)};
    managed.must({Op::kFlowAttach, 4, rule});
    for (const Mac& mac : {kGroupMac, kHostMac}) {
        send(frame_to(mac));
        EXPECT_EQ(managed.take(listener), frame_to(mac));
    }
}

TEST_F(Ethernet, MulticastReachesAnotherDomainOnItsOwnPort) {
    Qp& stranger = a.qp({.type = Type::kMlx, .pd = kPd + 1});
    stranger.connect(0, 0);
    stranger.receives.post({a.region(Host::kPage, Verbs::kLocalWrite, kPd + 1)});
    for (const Mac& mac : {kHostMac, kGroupMac}) {
        a.steer(mac, {stranger.qpn});
        send(frame_to(mac));
        EXPECT_EQ(stranger.cq.syndromes(), mac == kGroupMac ? Ints{0} : Ints{});
    }
}

TEST_F(Ethernet, FrameComesBackOnlyWhenForced) {
    Qp& neighbour = a.raw_qp();
    a.steer(kGroupMac, {neighbour.qpn});
    send(frame_to(kGroupMac));
    EXPECT_EQ(a.take(neighbour), Buffer{});
    Wqe forced(Wqe::kSend);
    forced.bytes[11] |= 1;
    send(frame_to(kGroupMac), forced);
    EXPECT_EQ(a.take(neighbour), frame_to(kGroupMac));
}

TEST_F(Ethernet, FrameLongerThanThePortAllowsIsDropped) {
    b.steer(kHostMac, {receiver.qpn});
    b.set_port(0, {0, 0, 0, 1, 0, 0, 0, 204});
    send(frame_to(kHostMac, 201));
    EXPECT_EQ(b.take(receiver), Buffer{});
    send(frame_to(kHostMac, 200));
    EXPECT_EQ(b.take(receiver).size(), 200U);
    send(frame_to(kHostMac, 13));
    EXPECT_EQ(syndromes, Ints{syndrome::kLength});
}

TEST_F(Ethernet, VlanTagIsInsertedAtEveryLength) {
    b.steer(kHostMac, {receiver.qpn});
    Wqe tagged(Wqe::kSend);
    Be16(4).set(tagged.bytes, 0x2007);
    tagged.bytes[6] = 1 << 6;
    for (size_t size = 14; size < 140; ++size) {
        Buffer frame = frame_to(kHostMac, size);
        send(frame, tagged);
        frame.insert(frame.begin() + 12, {0x81, 0x00, 0x20, 0x07});
        ASSERT_EQ(b.take(receiver), frame);
    }
}

TEST_F(Ethernet, TransportChecksumsVerify) {
    b.steer(kHostMac, {receiver.qpn});
    Wqe summed(Wqe::kSend);
    summed.bytes[11] |= 0x30;
    Dice dice(3);
    for (int round = 0; round < 200; ++round) {
        const bool v4 = dice.below(2) == 0;
        const uint8_t protocol = dice.below(2) == 0 ? 6 : 17;
        const size_t header = v4 ? 4 * (5 + dice.below(11)) : 40;
        const size_t length = 20 + dice.below(300);
        Buffer frame = frame_to(kHostMac, 14 + header + length + dice.below(3));
        Be16(12).set(frame, v4 ? 0x0800 : 0x86dd);
        frame[14] = static_cast<uint8_t>(v4 ? 0x40 | header / 4 : 0x60);
        Be16(v4 ? 16 : 18).set(frame, v4 ? header + length : length);
        frame[v4 ? 23 : 20] = protocol;

        send(frame, summed);
        const Buffer got = b.take(receiver);
        ASSERT_EQ(got.size(), frame.size());
        const uint64_t sum = add_words(ConstBytes(got).subspan(v4 ? 26 : 22, v4 ? 8 : 32)) +
                             protocol + length +
                             add_words(ConstBytes(got).subspan(14 + header, length));
        EXPECT_EQ(sum % 0xffff, 0U) << "round " << round;
        Be16(14 + header + (protocol == 6 ? 16 : 6)).copy(frame, got);
        EXPECT_EQ(got, frame);
    }
}

TEST_F(Ethernet, HeadersThatLieDoNotChangeAFramesLength) {
    b.steer(kHostMac, {receiver.qpn});
    Wqe summed(Wqe::kSend);
    summed.bytes[11] |= 0x30;
    for (size_t size = 24; size < 300; ++size) {
        Buffer frame = frame_to(kHostMac, size);
        Be16(12).set(frame, size % 2 == 0 ? 0x0800 : 0x86dd);
        frame[20] = frame[23] = 6;
        send(frame, summed);
        ASSERT_EQ(b.take(receiver).size(), size);
    }
}

TEST_F(Ethernet, RoceNeedsTheMacAndTheGidOfAPort) {
    const Gid gid{0xfe, 0x80, 0, 0, 0, 0, 0, 0, 9};
    Buffer macs{0x80, 0, 2, 0, 0, 0, 0, 0x0a};
    a.set_port(2, macs);
    Qp& from = a.datagram_qp();
    Qp& to = b.datagram_qp();
    to.receives.post({b.inbox});
    Wqe wqe = Wqe(Wqe::kSend).to(0, to.qpn).text("hello");
    write_bytes(wqe.bytes, 16 + 0x10, gid);
    write_bytes(wqe.bytes, 16 + 0x2a, kHostMac);

    write_bytes(macs, 2, kHostMac);
    b.set_port(2, macs);
    from.post(wqe);
    b.set_port(2, Buffer(8));
    b.set_port(5, Buffer(gid.begin(), gid.end()));
    from.post(wqe);
    EXPECT_TRUE(to.cq.poll().empty());

    b.set_port(2, macs);
    from.post(wqe);
    const Cqe cqe = only_completion(to);
    EXPECT_TRUE(cqe.has_grh());
    EXPECT_EQ(read_array<Mac>(cqe.entry, 0x0e), (Mac{2, 0, 0, 0, 0, 0x0a}));
    EXPECT_EQ(b.text(b.inbox.part(40, 5)), "hello");
}

TEST_F(Ethernet, InfiniBandPortsAreOnAnotherNetwork) {
    Verbs other(world);
    EXPECT_EQ(other.command({Op::kSetPort, 2 << 8 | 1, Buffer(8), 1}), status::kBadParameter);
    Qp& raw = other.qp({.type = Type::kMlx});
    raw.connect(0, 0);
    raw.post(Wqe(Wqe::kSend).text("twenty bytes of text"));
    EXPECT_EQ(raw.cq.syndromes(), Ints{syndrome::kOperation});

    Qp& member = b.datagram_qp();
    member.receives.post({b.inbox});
    b.set_group(numbered_gid(1), {member.qpn});
    other.datagram_qp().post(Wqe(Wqe::kSend).to_group(numbered_gid(1)).text("x"));
    EXPECT_TRUE(member.cq.poll().empty());
}

}  // namespace
}  // namespace cx3::test
