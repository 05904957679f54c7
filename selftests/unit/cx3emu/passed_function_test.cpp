// SPDX-License-Identifier: GPL-2.0-only
// A VF in a machine of its own. That machine's RAM has the same addresses as the host's.
#include "cx3emu/pci/passed_function.hpp"

#include "unit/cx3emu/fixture.hpp"

namespace cx3::test {
namespace {

constexpr FunctionNumber kFirst{1};
constexpr uint32_t kGuestBar = 0xa000'0000;
constexpr uint32_t kGuestData = 0x77;

struct Passed : testing::Test {
    Passed() {
        host.must({Op::kArmChannel});
        host.event_types();
        guest.emplace(host.card, kFirst,
                      [this](uint64_t, uint32_t data) { interrupts.push_back(data); });
        guest->memory().set_regions({{Host::kRam, ram}});
        guest->write_config(0x18, kGuestBar, 4);
        guest->write(kGuestBar + 0x2008 + 16 * Driver::kVector, kGuestData, 8);
        guest->write_config(0x9e, 0x8000, 2);
    }

    // The guest's bytes at the address that these have in the host.
    Bytes in_guest(ConstBytes hosts) {
        return Bytes(ram).subspan(hosts.data() - host.ram(Host::kRam, 1).data(), hosts.size());
    }
    void hand_over(Bytes hosts) {
        std::ranges::copy(hosts, in_guest(hosts).begin());
        std::ranges::fill(hosts, 0);
    }

    World world;
    Verbs host{world, {.vfs = 2}};
    Buffer ram = Buffer(Host::kRamSize);
    std::vector<uint32_t> interrupts;
    std::optional<PassedFunction> guest;
};

TEST_F(Passed, GuestSeesAnOrdinaryFunctionThatTheHostCannotTouch) {
    EXPECT_EQ(guest->read_config(0, 4), 0x1004'15b3U);
    guest->write(kGuestBar, 0x11, 4);
    EXPECT_EQ(host.event_types(), Ints{event::kChannel});
    EXPECT_EQ(guest->read(kGuestBar, 4), 0x11U);
    EXPECT_EQ(host.read_be32(Host::bar_of(1)), 0xffff'ffffU);
    host.configure(0x168, 0, 2);
    EXPECT_EQ(guest->read(kGuestBar, 4), ~uint64_t{0});
}

TEST_F(Passed, OnlyAnEnabledAndUnusedVfCanBePassed) {
    EXPECT_TRUE(host.card.obstacle_to_passing(kFirst));
    EXPECT_FALSE(host.card.obstacle_to_passing(FunctionNumber{2}));
    host.start_vf(2);
    EXPECT_TRUE(host.card.obstacle_to_passing(FunctionNumber{2}));
    guest.reset();
    EXPECT_FALSE(host.card.obstacle_to_passing(kFirst));
    host.configure(0x168, 0, 2);
    EXPECT_TRUE(host.card.obstacle_to_passing(kFirst));
}

TEST_F(Passed, EventsAndCopiesUseTheGuestsMemoryAndVectors) {
    const Ring hosts = host.new_eq(1);
    host.interrupts.clear();
    host.must({Op::kGenEqe, Driver::kEqn << 16 | 1, {0, event::kCommand}});
    EXPECT_EQ(in_guest(hosts.bytes)[1], event::kCommand);
    EXPECT_EQ(std::ranges::count(hosts.bytes, 0), std::ssize(hosts.bytes));
    EXPECT_EQ(interrupts, std::vector{kGuestData});
    EXPECT_TRUE(host.interrupts.empty());

    std::ranges::fill(ram, 9);
    host.must({.op = Op::kAccessMem, .modifier = 256, .inbox = Buffer(256, 7), .function = 1});
    EXPECT_EQ(std::ranges::count(host.outbox(), 9), 256);
}

TEST_F(Passed, MessageIsCopiedFromOneMachineToTheOther) {
    Qp& from = host.datagram_qp();
    const Sge source = host.region(Host::kPage);
    host.new_eq(1);
    host.function = 1;
    Qp& to = host.datagram_qp();
    const Sge target = host.region(Host::kPage);
    to.receives.post({target});
    hand_over(to.receives.ring);
    hand_over(to.receives.record);
    host.bytes(source)[0] = 0x5a;
    from.post(Wqe(Wqe::kSend).to(host.lid, to.qpn).data(source.part(0, 1)));
    EXPECT_EQ(in_guest(host.bytes(target))[40], 0x5a);
    EXPECT_EQ(host.bytes(target)[40], 0);
}

TEST_F(Passed, DeathResetsTheFunctionAndItsAddressesNeverReachTheHost) {
    const Ring stale = host.new_eq(1);
    guest.reset();
    EXPECT_EQ(host.event_types(), Ints{event::kFunctionReset});
    host.read_be32(Host::bar_of(1));
    host.must({Op::kGenEqe, Driver::kEqn << 16 | 1, {0, event::kCommand}});
    EXPECT_EQ(stale.bytes[1], 0);
    const Request copy{.op = Op::kAccessMem, .modifier = 256, .inbox = {7}, .function = 1};
    EXPECT_EQ(host.command(copy), status::kInternalError);

    host.must({Op::kFlrDone, 1});
    host.read_be32(Host::bar_of(1));
    EXPECT_EQ(host.command(copy), status::kOk) << "the host drives it again";
}

}  // namespace
}  // namespace cx3::test
