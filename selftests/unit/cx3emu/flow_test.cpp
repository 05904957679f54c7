// SPDX-License-Identifier: GPL-2.0-only
// Device-managed flow steering of Ethernet frames.
#include "cx3emu/transport/control.hpp"
#include "unit/cx3emu/ethernet.hpp"
#include "unit/cx3emu/flow_rule.hpp"

namespace cx3::test {
namespace {

struct Datagram {
    Buffer frame() const {
        Buffer bytes = frame_to(kHostMac);
        Be32(12).set(bytes, 0x0800'4600);  // with one word of options
        Be16(20).set(bytes, fragment_offset);
        bytes[23] = protocol;
        Be32(30).set(bytes, address);
        Be16(40).set(bytes, port);
        if (vlan != 0) {
            bytes.insert(bytes.begin() + 12, {0x81, 0x00, 0xa0, vlan});
        }
        return bytes;
    }

    uint32_t address = 0x0a00'0001;
    uint8_t protocol = 17;
    uint16_t port = 5000;
    uint8_t vlan = 0;
    uint16_t fragment_offset = 0;
};

struct Flows : Ethernet {
    // The places in `qps` of those that get it.
    Ints heard(const Datagram& datagram) {
        send(datagram.frame());
        Ints found;
        for (size_t i = 0; i < qps.size(); ++i) {
            if (!managed.take(*qps[i]).empty()) {
                found.push_back(static_cast<int>(i));
            }
        }
        return found;
    }

    EthernetCard managed{world, {.device_managed = true}};
    std::array<Qp*, 3> qps{&managed.raw_qp(), &managed.raw_qp(), &managed.raw_qp()};
};

TEST_F(Flows, EveryFieldOfARuleMustMatch) {
    managed.must(Rule(qps[0]->qpn)
                     .mac(kHostMac, 7)
                     .to_address(0x0a00'0000, 0xffff'ff00)
                     .to_port(Rule::kUdp, 5000)
                     .attach());
    EXPECT_EQ(heard({.vlan = 7}), Ints{0});
    EXPECT_EQ(heard({.address = 0x0a00'00fe, .vlan = 7}), Ints{0});
    for (const Datagram& other :
         {Datagram{}, Datagram{.vlan = 8}, Datagram{.address = 0x0a00'0101, .vlan = 7},
          Datagram{.protocol = 6, .vlan = 7}, Datagram{.port = 5001, .vlan = 7},
          Datagram{.vlan = 7, .fragment_offset = 1}}) {
        EXPECT_EQ(heard(other), Ints{});
    }
}

TEST_F(Flows, OnlyWhatNoRuleMatchesMeetsTheMulticastFilter) {
    managed.must(Rule(qps[1]->qpn, 0, 1).attach());
    managed.filter(kEnable);
    send(frame_to(kGroupMac));
    EXPECT_TRUE(managed.take(*qps[1]).empty());
    managed.must(Rule(qps[0]->qpn).mac(kGroupMac).attach());
    send(frame_to(kGroupMac));
    EXPECT_FALSE(managed.take(*qps[0]).empty());
}

TEST_F(Flows, DefaultGetsWhatNoRuleDoesAndAMirrorGetsAll) {
    managed.must(Rule(qps[0]->qpn).mac(kHostMac).to_port(Rule::kTcp, 5000).attach());
    managed.must(Rule(qps[1]->qpn, 0, 1).attach());
    const uint64_t mirror = managed.must(Rule(qps[2]->qpn, 0, 4).attach());
    EXPECT_EQ(heard({.protocol = 6}), (Ints{0, 2}));
    EXPECT_EQ(heard({}), (Ints{1, 2}));
    managed.must({.op = Op::kFlowDetach, .value = mirror});
    managed.must(Rule(qps[2]->qpn, 0, 5).attach());
    EXPECT_EQ(heard({}), Ints{1});
    qps[0]->post(Wqe(Wqe::kSend).text("twenty bytes of text"));
    EXPECT_EQ(managed.take(*qps[2]).size(), 20U);
}

TEST_F(Flows, SnifferCopiesItsKindOfFrameWhateverItsHeadersSay) {
    managed.must(Rule(qps[0]->qpn).mac(kHostMac).attach());
    managed.must(Rule(qps[1]->qpn, 0, 6).mac(kGroupMac).attach());
    managed.must(Rule(qps[2]->qpn, 0, 7).attach());
    EXPECT_EQ(heard({}), (Ints{0, 1}));
    send(frame_to(kGroupMac));
    EXPECT_TRUE(managed.take(*qps[1]).empty());
    EXPECT_FALSE(managed.take(*qps[2]).empty());
}

TEST_F(Flows, WideMaskSharesOrTakesTheFramesOfAnotherAddress) {
    managed.must(Rule(qps[0]->qpn).mac(kHostMac).attach());
    for (const auto& [priority, hearers] :
         {std::pair<uint16_t, Ints>{0x5001, {0}}, {0x5000, {0, 1}}, {0x4fff, {1}}}) {
        Rule wide = Rule(qps[1]->qpn, priority).mac({2, 0, 0, 0, 0, 0x0c});
        wide.bytes[0x10 + 0x12 + 5] = 0;
        managed.must(wide.attach());
        EXPECT_EQ(heard({}), hearers);
    }
}

TEST_F(Flows, BestPriorityWinsAmongRandomRules) {
    struct Known {
        uint64_t handle;
        int qp;
        uint32_t priority;
        uint32_t address;
        uint32_t mask;
    };
    std::vector<Known> known;
    Dice dice(16);
    for (int round = 0; round < 300; ++round) {
        if (dice.below(8) < known.size()) {
            const auto leaving = known.begin() + dice.below(known.size());
            managed.must({.op = Op::kFlowDetach, .value = leaving->handle});
            known.erase(leaving);
        } else {
            Known rule{0, static_cast<int>(dice.below(3)), dice.below(3), dice.below(8),
                       dice.below(8)};
            rule.handle = managed.must(Rule(qps[rule.qp]->qpn, static_cast<uint16_t>(rule.priority))
                                           .to_address(rule.address, rule.mask)
                                           .attach());
            known.push_back(rule);
        }
        const uint32_t address = dice.below(8);
        std::map<uint32_t, std::set<int>> by_priority{{3, {}}};
        for (const Known& rule : known) {
            if (((address ^ rule.address) & rule.mask) == 0) {
                by_priority[rule.priority].insert(rule.qp);
            }
        }
        const std::set<int>& best = by_priority.begin()->second;
        ASSERT_EQ(heard({.address = address}), Ints(best.begin(), best.end())) << "round " << round;
    }
}

TEST_F(Flows, RuleThatIsCutShortOrUnknownIsRefused) {
    Request request = Rule(8).mac(kHostMac).attach();
    while (--request.modifier > 4) {
        EXPECT_EQ(managed.command(request), status::kBadParameter);
    }
    EXPECT_EQ(managed.command(Rule(8).to_port(Rule::Transport{0xe008}, 1).attach()),
              status::kBadParameter);
    EXPECT_EQ(managed.command(Rule(8, 0, 8).attach()), status::kBadParameter);
}

TEST_F(Flows, ControlPrintsTheRules) {
    Control control;
    control.add(managed.card);
    managed.must(
        Rule(8, 7).mac(kHostMac, 10).to_address(0xef01'0203).to_port(Rule::kUdp, 5000).attach());
    managed.must(Rule(9, 0, 3).attach());
    EXPECT_EQ(control.feed("0 rules\n"),
              "1 1 7 8 udp dst_mac=02000000000b vlan=000a/0fff dst_ip=ef010203 dst_port=1388\n"
              "2 1 0 9 multicast_default\nok\n");
}

}  // namespace
}  // namespace cx3::test
