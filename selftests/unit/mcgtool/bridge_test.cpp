// SPDX-License-Identifier: GPL-2.0-only
#include <net/if.h>

#include <random>

#include "mcgtool/bridge/guests.hpp"
#include "unit/support/support.hpp"

namespace mcg::bridge {
namespace {

using net::FdbEntry;

constexpr unsigned kHasCarrier = 1 << 16;  // IFF_LOWER_UP, which the C library lacks

net::Mac mac_of(std::uint64_t number) {
    return {2, 0, 0, 0, static_cast<std::uint8_t>(number >> 8), static_cast<std::uint8_t>(number)};
}

// Two ports in a bond, under a bridge with two guests.
class ABridge : public testing::Test {
protected:
    enum Index : std::uint32_t { eth0 = 1, eth1, bond, bridge, tap1, tap2, vlan, upper, tap3 };

    ABridge() {
        network.namespaces[1] = {.id = 1, .is_own = true};
        add(bridge, "bridge").bridge.emplace();
        add(bond, "bond", bridge);
        add(eth0, "", bond).device = {"0000:01:00.0", "mlx4_core", 1};
        add(eth1, "", bond).device = {"0000:01:00.0", "mlx4_core", 2};
        add(tap1, "tun", bridge);
        add(tap2, "tun", bridge);
        look();
    }

    net::Link& link(std::uint32_t index) { return network.links[{1, index}]; }
    net::Link& add(std::uint32_t index, const char* kind, std::uint32_t master = 0) {
        link(index) = {.id = {1, index}, .kind = kind, .flags = IFF_UP | kHasCarrier};
        if (master != 0) {
            link(index).master = {1, master};
            link(master).ports.push_back({1, index});
        }
        return link(index);
    }
    void look() {
        uplinks = net::find_uplinks(network);
        guests.set_network(network, uplinks);
    }
    FdbEntry entry(unsigned number, std::uint32_t port, std::uint16_t tag = 0) {
        return {FdbEntry::Kind::learned, mac_of(number), port, link(port).master.value().index,
                tag};
    }
    // Serves every wish, and names them as NUMBER@GUEST.
    std::string serve() {
        std::set<net::Registration> all;
        std::vector<std::string> names;
        for (const Wish& wish : guests.wishes()) {
            all.insert(wish.registration);
            names.push_back(fmt::format("{}@{}", wish.registration.mac[5], wish.guest));
        }
        guests.note_served(all, now);
        return join(names, " ");
    }

    net::Network network;
    std::vector<net::Uplink> uplinks;
    Guests guests;
    Clock::time_point now;
};

TEST_F(ABridge, RegistersOnItsOwnPortEvenForABridgeAboveIt) {
    add(upper, "bridge").bridge.emplace();
    add(vlan, "vlan", upper).lower = {1, bridge};
    add(tap3, "tun", upper);
    look();
    ASSERT_EQ(uplinks.size(), 2U);
    for (const net::Uplink& uplink : uplinks) {
        EXPECT_EQ(uplink.target, &link(bond));
        EXPECT_EQ(uplink.hardware.size(), 2U);
    }
    guests.note_all({entry(1, tap3), entry(2, vlan), entry(3, bond)}, now);
    EXPECT_EQ(serve(), "1@9");
}

TEST_F(ABridge, LeavesOutAVlanThatItsPortDoesNotCarry) {
    link(bond).vlans.emplace().members[10] = true;
    guests.note_all({entry(1, tap1, 10), entry(2, tap2, 20)}, now);
    EXPECT_EQ(serve(), "1@5");
}

TEST_F(ABridge, KeepsASilentGuestUntilItLeavesOrMoves) {
    guests.note_all({entry(1, tap1), entry(2, tap2)}, now);
    serve();
    now += Guests::kEchoTime;
    guests.note({entry(1, tap1), true}, now);
    guests.note_all({}, now);
    EXPECT_EQ(serve(), "1@5 2@6");

    const auto ledger =
        net::BridgeLedger::parse(net::BridgeLedger{.guests = guests.served()}.text());
    guests = Guests(ledger.value().guests);
    look();
    EXPECT_EQ(serve(), "1@5 2@6");
    EXPECT_TRUE(guests.note({entry(1, bond)}, now));
    EXPECT_EQ(serve(), "2@6");
    link(tap2).flags = IFF_UP;
    look();
    EXPECT_EQ(serve(), "");
}

TEST_F(ABridge, DoesNotTakeAGuestsEchoForAMove) {
    guests.note({entry(1, tap1)}, now);
    guests.note({entry(1, bond)}, now);
    guests.note_all({entry(1, bond)}, now);
    EXPECT_EQ(serve(), "1@5");
    EXPECT_EQ(guests.take_echoes().at(0).port, bond);
    now += Guests::kEchoTime * 5;
    guests.note({entry(1, tap1)}, now);
    guests.note({entry(1, bond)}, now);
    EXPECT_EQ(serve(), "1@5");
}

TEST_F(ABridge, LetsNoGuestTakeAnothersAddressAway) {
    guests.note({entry(1, tap1)}, now);
    serve();
    guests.note({entry(1, tap2)}, now);
    guests.note_all({entry(1, tap2)}, now);
    EXPECT_EQ(serve(), "1@5");
    link(tap2).master.reset();
    look();
    EXPECT_EQ(serve(), "1@5");
}

TEST_F(ABridge, RemembersOnlySoMuchOfAFlood) {
    for (unsigned number = 0; number < 1000; ++number) {
        guests.note({entry(number, tap1)}, now);
    }
    EXPECT_TRUE(guests.note({entry(1000, tap2)}, now));
    EXPECT_EQ(guests.wishes().size(), Guests::kMostForOnePort + 1);
}

Supply one_port(std::size_t capacity) {
    return {{{1, {capacity}}}, {{3, {1}}}};
}

TEST(Allotment, KeepsAVfsAddressFromAGuestButLetsNoVfTakeAGuests) {
    Supply supply = one_port(10);
    supply.rooms[1].assigned = {mac_of(1)};
    supply.rooms[1].taken = {mac_of(2), mac_of(3)};
    const Allotment result = allot({{{3, mac_of(1)}}, {{3, mac_of(2)}}, {{3, mac_of(3)}}},
                                   {{3, mac_of(1)}, {3, mac_of(3)}}, supply);
    EXPECT_EQ(result.granted, (std::set<net::Registration>{{3, mac_of(3)}}));
    ASSERT_EQ(result.refused.size(), 2U);
    EXPECT_EQ(result.refused[1].second, net::Unfit::foreign);
}

TEST(Allotment, RecyclesAGuestsOwnSilentAddress) {
    const std::vector<Wish> wishes{
        {{3, mac_of(1)}, 7, true}, {{3, mac_of(2)}, 8, true}, {{3, mac_of(3)}, 8}};
    const Allotment result = allot(wishes, {{3, mac_of(1)}, {3, mac_of(2)}}, one_port(2));
    EXPECT_EQ(result.granted, (std::set<net::Registration>{{3, mac_of(1)}, {3, mac_of(3)}}));
    EXPECT_TRUE(result.refused.empty());
}

TEST(Allotment, IsBoundedStableAndFairInAnyOrderOfArrival) {
    std::mt19937 random(26);
    for (int round = 0; round < 20; ++round) {
        const std::size_t capacity = 8 + random() % 30;
        const Supply supply = one_port(capacity);
        std::vector<Wish> wishes;
        std::set<net::Registration> held;
        std::set<std::uint32_t> seen;
        for (unsigned number = 0; number < 60; ++number) {
            const auto guest = static_cast<std::uint32_t>(random() % 2 == 0 ? 0 : random() % 8);
            const bool is_new = seen.insert(guest).second;
            wishes.push_back({{3, mac_of(number)}, guest});
            const Allotment next = allot(wishes, held, supply);
            ASSERT_LE(next.granted.size(), capacity);
            ASSERT_EQ(next.granted.size() + next.refused.size(), wishes.size());
            ASSERT_TRUE(is_new || std::ranges::includes(next.granted, held));
            std::set<std::uint32_t> served;
            for (const Wish& wish : wishes) {
                if (next.granted.contains(wish.registration)) {
                    served.insert(wish.guest);
                }
            }
            ASSERT_EQ(served, seen);
            held = next.granted;
        }
        EXPECT_EQ(allot(wishes, held, supply).granted, held);
    }
}

TEST(BridgeLedger, ReadsItsOwnFormatAndNoOther) {
    const net::BridgeLedger ledger{
        {{7, mac_of(300)}},
        {{FdbEntry::Kind::fixed, mac_of(1), 5, 4, 4094}},
        {{mac_of(2), net::Unfit::foreign}, {mac_of(3), net::Unfit::no_room}}};
    EXPECT_EQ(net::BridgeLedger::parse(ledger.text()).value().text(), ledger.text());
    for (const char* text : {"claim 02:00 7", "claim 02:00:00:00:00:100 7", "foreign", " ",
                             "fixed 02:00:00:00:00:01 5 4 4096"}) {
        EXPECT_FALSE(net::BridgeLedger::parse(text)) << text;
    }
}

}  // namespace
}  // namespace mcg::bridge
