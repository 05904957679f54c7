// SPDX-License-Identifier: GPL-2.0-only
// A forced VLAN and the check of the source address, with the values that mlx4_core writes.
#include "unit/cx3emu/ethernet.hpp"

namespace cx3::test {
namespace {

using Tag = std::optional<uint16_t>;

constexpr uint64_t kVlanFields = 0x41'7ff8ULL << 32;
constexpr uint8_t kOnlyItsVlan = 0x43;
constexpr uint8_t kNothing = 0x77;

Buffer frame_with(Tag tag, const Mac& source = {}) {
    Buffer frame = frame_to(kGroupMac);
    write_bytes(frame, 6, source);
    Be16(12).set(frame, 0x0800);
    if (tag) {
        frame.insert(frame.begin() + 12, 4, 0);
        Be32(12).set(frame, 0x8100'0000 | *tag);
    }
    return frame;
}

// Of the VLAN at index 2, with priority 5.
Request force_vlan(const Qp& qp, uint8_t blocked, uint64_t fields = kVlanFields) {
    Buffer box(0x120);
    Be64(0x00).set(box, uint64_t{1} << 33);
    Be64(0x08).set(box, fields);
    Be16(0x38).set(box, 0x4400 | blocked);
    Be32(0x58).set(box, 0xab'02'48'01);
    return {Op::kUpdateQp, qp.qpn, box};
}

struct FramePolicy : Ethernet {
    FramePolicy() {
        Buffer vlans(512);
        Be32(8).set(vlans, 0x8000'000a);
        a.set_port(3, vlans);
        b.set_port(3, vlans);
        b.must({Op::kWriteMcg, 1 << 16, mcg_entry({}, {receiver.qpn}), 1});
    }

    Buffer carried(const Buffer& frame, const Wqe& wqe = Wqe(Wqe::kSend)) {
        send(frame, wqe);
        EXPECT_EQ(syndromes, Ints{0});
        return b.take(receiver);
    }
};

TEST_F(FramePolicy, SenderGetsTheForcedTagAndCannotChooseAnother) {
    a.must(force_vlan(sender, kOnlyItsVlan));
    EXPECT_EQ(carried(frame_with({})), frame_with(0xa00a));
    EXPECT_EQ(carried(frame_with(0xe000)), frame_with(0xa00a));
    EXPECT_EQ(carried(frame_with(20)), Buffer{});
    Wqe tagging(Wqe::kSend);
    Be16(4).set(tagging.bytes, 20);
    tagging.bytes[6] = 1 << 6;
    EXPECT_EQ(carried(frame_with({}), tagging), Buffer{});
    EXPECT_EQ(a.count(Statistic::vlan_blocked), 2U);
}

TEST_F(FramePolicy, ReceiverHearsOnlyItsVlanAndSeesNoTag) {
    Qp& unconfined = b.raw_qp();
    b.must(force_vlan(receiver, kOnlyItsVlan));
    for (const bool has_entry : {false, true}) {
        if (has_entry) {
            b.steer(kGroupMac, {receiver.qpn});
        }
        EXPECT_EQ(carried(frame_with(0x200a)), frame_with({}));
        for (const Tag other : {Tag(), Tag(0x2000), Tag(20)}) {
            EXPECT_EQ(carried(frame_with(other)), Buffer{});
        }
    }
    b.steer(kGroupMac, {receiver.qpn, unconfined.qpn});
    send(frame_with(10));
    EXPECT_EQ(b.take(unconfined), frame_with(10));
}

TEST_F(FramePolicy, DisabledLinkPassesNothingUntilThePolicyIsLifted) {
    for (const auto& [card, qp] : {std::pair(&a, &sender), std::pair(&b, &receiver)}) {
        card->must(force_vlan(*qp, kNothing));
        for (const Tag tag : {Tag(), Tag(0x2000), Tag(10)}) {
            EXPECT_EQ(carried(frame_with(tag)), Buffer{});
        }
        Request lift = force_vlan(*qp, 0);
        std::fill(lift.inbox.begin() + 0x20, lift.inbox.end(), 0);
        card->must(lift);
        EXPECT_EQ(carried(frame_with(20)), frame_with(20));
    }
}

TEST_F(FramePolicy, UpdateOfAnUnknownFieldChangesNothing) {
    EXPECT_EQ(a.command(force_vlan(sender, kNothing, kVlanFields | 1)), status::kBadParameter);
    EXPECT_EQ(carried(frame_with({})), frame_with({}));
}

TEST_F(FramePolicy, FrameFromAnotherSourceIsDropped) {
    Buffer macs(1024);
    Be64(8 * 3).set(macs, 0x8000'0200'0000'000b);
    a.set_port(2, macs);
    Qp& checked = a.qp({.type = Type::kMlx});
    checked.mailbox[8 + 0x1d] = 3;
    checked.mailbox[8 + 0x3a] = 0x20;
    checked.connect(0, 0);
    for (const Mac& source : {kHostMac, Mac{2, 0, 0, 0, 0, 0x0c}}) {
        const Buffer frame = frame_with({}, source);
        write_bytes(a.bytes(staging), 0, frame);
        checked.post(Wqe(Wqe::kSend).data(staging.part(0, 200)));
        EXPECT_EQ(b.take(receiver), source == kHostMac ? frame : Buffer{});
    }
    EXPECT_EQ(a.count(Statistic::source_blocked), 1U);
}

}  // namespace
}  // namespace cx3::test
