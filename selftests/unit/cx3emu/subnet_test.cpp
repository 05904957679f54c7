// SPDX-License-Identifier: GPL-2.0-only
// QP0, QP1, the ports' states and the switch, as a subnet manager on card `a` sees them.
#include "unit/cx3emu/fixture.hpp"

namespace cx3::test {
namespace {

constexpr uint16_t kNodeInfo = 0x11;
constexpr uint16_t kSwitchInfo = 0x12;
constexpr uint16_t kPortInfo = 0x15;
constexpr uint16_t kPkeyTable = 0x16;
constexpr uint16_t kUnicastTable = 0x19;
constexpr uint16_t kMulticastTable = 0x1b;
constexpr int kInvalidValue = 0x1c;
enum LinkState { kDown = 1, kInit, kArmed, kActive };

// A Get, or a Set if there is data.
Buffer smp(uint16_t attribute, uint32_t modifier = 0, const Buffer& data = {}) {
    Buffer mad(256);
    Be32(0).set(mad, data.empty() ? 0x0101'0101 : 0x0101'0102);
    Be16(16).set(mad, attribute);
    Be32(20).set(mad, modifier);
    std::copy(data.begin(), data.end(), mad.begin() + 64);
    return mad;
}

// As it leaves the sender, whose own port is the first hop.
Buffer directed(Buffer mad, const Buffer& path = {1}) {
    mad[1] = 0x81;
    mad[6] = 1;
    mad[7] = static_cast<uint8_t>(path.size());
    Be32(32).set(mad, 0xffff'ffff);
    write_bytes(mad, 129, path);
    return mad;
}

int status_of(const Buffer& mad) {
    return Be16(4).get(mad) & 0x7fff;
}

Buffer data_of(const Buffer& mad) {
    return {mad.begin() + 64, mad.begin() + 128};
}

struct Envelope {
    uint16_t lid = 0xffff;
    uint32_t qpn = 0;
    uint16_t pkey = 0xffff;
    uint8_t lane = qpn == 0 ? 15 : 0;
};

struct ManagedCard : Verbs {
    explicit ManagedCard(World& world, const Settings& initial = {}) : Verbs(world, initial) {
        must({Op::kConfSpecialQp, kFirstQpn});
        for (Qp*& each : special) {
            each = &qp({.type = Type::kMlx});
            each->connect(0, 0);
        }
        special[0]->receives.post({inbox});
        special[2]->receives.post({inbox});
    }

    void send(const Buffer& mad, Envelope to = {}) {
        const Sge message = staging.part(0, static_cast<uint32_t>(28 + mad.size() + 4));
        const Bytes wire = bytes(message);
        Be16(0).set(wire, to.lane << 12 | 2);
        Be16(2).set(wire, to.lid);
        Be32(8).set(wire, 0x64 << 24 | to.pkey);
        Be32(12).set(wire, to.qpn);
        Be32(20).set(wire, kQkey);
        Be32(24).set(wire, to.qpn);
        write_bytes(wire, 28, mad);
        special[to.qpn == 0 ? 0 : 2]->post(Wqe(Wqe::kSend).unsignalled().data(message));
    }

    // Empty if nothing has come to QP0 or QP1.
    Buffer take(size_t qpn = 0) {
        Qp& receiver = *special[2 * qpn];
        const std::vector<Cqe> found = receiver.cq.poll();
        if (found.empty()) {
            return {};
        }
        last = found.back();
        receiver.receives.post({inbox});
        return {bytes(inbox).begin() + 40, bytes(inbox).begin() + last.length()};
    }

    Buffer ask_switch(const Buffer& mad) {
        send(directed(mad));
        return take();
    }
    Buffer ask_port(const Buffer& mad) {
        must({Op::kMadIfc, 1, mad, 3});
        return {outbox().begin(), outbox().begin() + 256};
    }
    int port_state() { return data_of(ask_port(smp(kPortInfo)))[32] & 0xf; }
    int move_port(int state) {
        Buffer info = data_of(ask_port(smp(kPortInfo)));
        info[32] = static_cast<uint8_t>(state);
        info[33] = 0;
        return status_of(ask_port(smp(kPortInfo, 0, info)));
    }
    // 1 for a port that went down and 4 for one that became active.
    Ints port_events() {
        Ints subtypes;
        while (const auto event = next_event()) {
            if ((*event)[1] == 0x09 && (*event)[12] >> 4 == 1) {
                subtypes.push_back((*event)[3]);
            }
        }
        return subtypes;
    }

    std::array<Qp*, 4> special{};
    Sge inbox = region(kPage);
    Sge staging = region(kPage);
    Cqe last{};
};

// `a` is on the switch's port 1 and `b` on its port 3.
struct Subnet : testing::Test {
    bool reaches_b() {
        a.send(Buffer(256), {b.lid, 1});
        return !b.take(1).empty();
    }
    Buffer switch_port(uint32_t number) { return data_of(a.ask_switch(smp(kPortInfo, number))); }

    World world;
    ManagedCard a{world};
    ManagedCard b{world};
};

TEST_F(Subnet, SwitchAnswersByDirectedRouteAndByLid) {
    const Buffer response = b.ask_switch(smp(kNodeInfo));
    ASSERT_EQ(response.size(), 256U);
    EXPECT_EQ(response[3], 0x81);
    EXPECT_EQ(Be16(4).get(response), 0x8000);
    const Buffer info = data_of(response);
    EXPECT_EQ((Ints{info[2], info[3], info[36]}), (Ints{2, 4, 3}));  // type, ports, arrival

    b.send(smp(kNodeInfo), {1});
    EXPECT_EQ(data_of(b.take()), info);
    EXPECT_EQ(b.last.source_lid(), 1);
}

TEST_F(Subnet, DirectedRouteLeadsThroughTheSwitchAndBack) {
    a.send(directed(smp(kNodeInfo), {1, 3}));
    Buffer mad = b.take();
    ASSERT_EQ(mad.size(), 256U);
    EXPECT_EQ((Ints{mad[6], mad[193]}), (Ints{2, 1}));  // hop pointer, return path
    mad[4] = 0x80;
    b.send(mad);
    EXPECT_EQ(a.take().at(6), 1);
}

TEST_F(Subnet, PathsThatLeadNowhereAreDropped) {
    Buffer too_long = directed(smp(kNodeInfo));
    too_long[6] = too_long[7] = 64;
    for (const Buffer& mad : {directed(smp(kNodeInfo), {1, 0}), directed(smp(kNodeInfo), {1, 5}),
                              directed(smp(kNodeInfo), {1, 255}), too_long, Buffer(100)}) {
        a.send(mad);
        EXPECT_TRUE(a.take().empty() && b.take().empty());
    }
}

TEST_F(Subnet, Qp0AndTheManagementLaneGoTogether) {
    a.send(smp(kNodeInfo), {.lid = b.lid, .qpn = 0, .lane = 0});
    a.send(smp(kNodeInfo), {.lid = b.lid, .qpn = 1, .lane = 15});
    a.send(smp(kNodeInfo), {.lid = b.lid, .qpn = Verbs::kFirstQpn + 2});
    EXPECT_TRUE(b.take(0).empty() && b.take(1).empty());
    a.send(smp(kNodeInfo), {b.lid});
    EXPECT_EQ(b.take(0), smp(kNodeInfo));
    EXPECT_EQ(b.last.source_lid(), a.lid);
}

TEST_F(Subnet, Qp1TakesAnyOfItsPortsPartitions) {
    a.send(Buffer(256), {b.lid, 1, 0x8005});
    EXPECT_TRUE(b.take(1).empty());
    EXPECT_EQ(status_of(b.ask_port(smp(kPkeyTable, 0, {0xff, 0xff, 0, 0, 0x00, 0x05}))), 0);
    a.send(Buffer(256), {b.lid, 1, 0x8005});
    EXPECT_FALSE(b.take(1).empty());
    EXPECT_EQ(b.last.immediate(), 2U);
    EXPECT_EQ(b.last.source_qpn(), 1U);
}

TEST_F(Subnet, PortComesUpOnlyThroughArmed) {
    EXPECT_EQ(b.move_port(kDown), 0);
    EXPECT_EQ(b.port_state(), kInit);
    EXPECT_EQ(b.port_events(), Ints{1});
    EXPECT_FALSE(reaches_b());
    EXPECT_FALSE(b.ask_switch(smp(kNodeInfo)).empty());

    EXPECT_EQ(b.move_port(kActive), kInvalidValue);
    EXPECT_EQ(b.move_port(kArmed), 0);
    EXPECT_EQ(b.port_events(), Ints{});
    EXPECT_EQ(b.move_port(kActive), 0);
    EXPECT_EQ(b.port_events(), Ints{4});
    EXPECT_TRUE(reaches_b());
}

TEST_F(Subnet, DisablingASwitchPortTakesTheCardsPortDown) {
    Buffer info(64);
    info[33] = 3 << 4;
    a.ask_switch(smp(kPortInfo, 3, info));
    EXPECT_EQ(b.port_state(), kDown);
    EXPECT_EQ(b.port_events(), Ints{1});
    EXPECT_TRUE(b.ask_switch(smp(kNodeInfo)).empty());
    info[33] = 2 << 4;
    a.ask_switch(smp(kPortInfo, 3, info));
    EXPECT_EQ(b.port_state(), kInit);
}

TEST_F(Subnet, SwitchSeesOnlyOpenPortsAndFlagsEachChange) {
    Buffer cleared(64);
    cleared[11] = 4;
    EXPECT_EQ(data_of(a.ask_switch(smp(kSwitchInfo, 0, cleared)))[11], 0);
    EXPECT_EQ(switch_port(4)[32] & 0xf, kDown);
    b.must({Op::kInitPort, 2});
    EXPECT_EQ(switch_port(4)[32] & 0xf, kActive);
    EXPECT_EQ(data_of(a.ask_switch(smp(kSwitchInfo)))[11], 4);
    EXPECT_EQ(status_of(a.ask_switch(smp(kPortInfo, 5))), kInvalidValue);
}

TEST_F(Subnet, SwitchSendsItsManagerATrapForEachChangeOfALink) {
    const auto set_physical_state = [&](uint8_t number, uint8_t state) {
        Buffer info(64);
        info[33] = static_cast<uint8_t>(state << 4);
        b.ask_switch(smp(kPortInfo, number, info));
        return a.take();
    };
    b.must({Op::kInitPort, 2});
    EXPECT_TRUE(a.take().empty()) << "there is no manager yet";
    Buffer own = switch_port(0);
    EXPECT_EQ(Be32(20).bit(3).get(own), 1U) << "it says that it sends traps";
    own[32] = own[33] = 0;
    Be16(18).set(own, a.lid);
    ASSERT_EQ(status_of(a.ask_switch(smp(kPortInfo, 0, own))), 0);

    const Buffer trap = set_physical_state(4, 3);
    ASSERT_EQ(trap.size(), 256U);
    EXPECT_EQ(Be32(0).get(trap), 0x0101'0105U);
    EXPECT_EQ(Be16(16).get(trap), 2);  // a notice
    // Generic and urgent, from a switch, number 128, and the switch's LID twice.
    EXPECT_EQ(Buffer(trap.begin() + 64, trap.begin() + 76),
              (Buffer{0x81, 0, 0, 2, 0, 128, 0, 1, 0, 0, 0, 1}));
    EXPECT_EQ(a.last.source_lid(), 1);

    EXPECT_TRUE(set_physical_state(4, 3).empty()) << "it was down already";
    const Buffer next = set_physical_state(4, 2);
    ASSERT_EQ(next.size(), 256U);
    EXPECT_NE(Be64(8).get(next), Be64(8).get(trap)) << "each has its own transaction";
    b.must({Op::kClosePort, 2});
    EXPECT_FALSE(a.take().empty());
    a.must({Op::kClosePort, 1});
    EXPECT_TRUE(a.take().empty()) << "the manager's own link is down";
}

TEST_F(Subnet, UnicastFollowsTheTableUntilEveryPortHasClosed) {
    Buffer table(64, 0xff);
    Buffer info(64);
    info[7] = 63;  // the highest LID
    EXPECT_TRUE(reaches_b());
    a.ask_switch(smp(kSwitchInfo, 0, info));
    a.ask_switch(smp(kUnicastTable, 0, table));
    EXPECT_FALSE(reaches_b());
    table[b.lid] = 3;
    a.ask_switch(smp(kUnicastTable, 0, table));
    EXPECT_TRUE(reaches_b());

    b.must({Op::kClosePort, 1});
    b.must({Op::kInitPort, 1});
    EXPECT_EQ(b.port_state(), kInit);
    for (const Op op : {Op::kClosePort, Op::kInitPort}) {
        a.must({op, 1});
        b.must({op, 1});
    }
    EXPECT_TRUE(reaches_b());
}

TEST_F(Subnet, MulticastFloodsUntilThereIsATable) {
    Qp& sender = a.datagram_qp();
    Qp& member = b.datagram_qp();
    b.set_group(numbered_gid(1), {member.qpn});
    for (int i = 0; i < 3; ++i) {
        member.receives.post({b.inbox});
    }
    const auto copies = [&] {
        sender.post(Wqe(Wqe::kSend).to_group(numbered_gid(1)).text("x"));
        return member.cq.poll().size();
    };
    EXPECT_EQ(copies(), 1U);
    a.ask_switch(smp(kMulticastTable, 0, {0xff, 0xff, 0, 1 << 1}));  // the group has 0xc001
    EXPECT_EQ(copies(), 0U);
    a.ask_switch(smp(kMulticastTable, 0, {0, 0, 0, 1 << 3}));
    EXPECT_EQ(copies(), 1U);
    EXPECT_EQ(status_of(a.ask_switch(smp(kMulticastTable, 32))), kInvalidValue);
    EXPECT_EQ(status_of(a.ask_switch(smp(kMulticastTable, 1 << 28))), kInvalidValue);
}

// Each round starts from a query that the agents understand, so that the damage gets far.
TEST_F(Subnet, DamagedQueriesLeaveTheSubnetAbleToStartAgain) {
    Dice dice(5);
    for (int round = 0; round < 1500; ++round) {
        Buffer data(64);
        data[dice.below(64)] = static_cast<uint8_t>(dice.any());
        Buffer mad = smp(static_cast<uint16_t>(0x10 + dice.below(12)),
                         dice.below(6) << dice.below(4) * 9, data);
        mad = dice.below(2) == 0 ? directed(mad) : mad;
        mad[dice.below(8) == 0 ? dice.below(8) : 255] = static_cast<uint8_t>(dice.any());
        a.send(mad, {mad[1] == 0x81 ? kPermissiveLid : uint16_t{1}});
        a.take();
        b.take();
        b.ask_port(mad);
        if (round % 50 == 49) {
            for (const Op op : {Op::kClosePort, Op::kInitPort}) {
                a.must({op, 1});
                b.must({op, 1});
            }
            ASSERT_TRUE(reaches_b()) << "round " << round;
        }
    }
}

}  // namespace
}  // namespace cx3::test
