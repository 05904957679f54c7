// SPDX-License-Identifier: GPL-2.0-only
#include "unit/cx3emu/fixture.hpp"

namespace cx3::test {
namespace {

struct Pci : testing::Test {
    void raise_interrupt() { driver.command({.op = Op::kNop, .by_event = true}); }

    World world;
    Driver driver{world};
    Card& card = driver.card;
};

TEST_F(Pci, IsAConnectX3WithTwoBars) {
    EXPECT_EQ(card.read_config(0, 4), 0x1003'15b3U);
    card.write_config(0, 0, 4);
    EXPECT_EQ(card.read_config(0, 2), 0x15b3U);
    for (const auto& [bar, size] : {std::pair{0x10U, 1U << 20}, {0x14U, 0U}, {0x18U, 8U << 20}}) {
        card.write_config(bar, ~0U, 4);
        EXPECT_EQ(-card.read_config(bar, 4), size);
    }
    EXPECT_EQ(card.read_config(0xfffffffe, 4), 0U);
}

TEST_F(Pci, CountsAccessesThatHitNoRegister) {
    card.write(Host::kRegisters + 0x100, 1, 4);
    card.read(Host::kRegisters + 0x80681, 4);
    card.read(Host::kRegisters + 0x80680, 1);
    card.read(Host::kDoorbells, 4);
    card.read(0x1000, 4);
    EXPECT_EQ(driver.count(Mistake::bad_register_access), 5U);
}

TEST_F(Pci, LogsOnlyTheFirstMistakesOfAKind) {
    for (int i = 0; i < 100; ++i) {
        card.read(0, 4);
    }
    EXPECT_EQ(driver.count(Mistake::bad_register_access), 100U);
    EXPECT_EQ(driver.log.size(), 10U);
}

TEST_F(Pci, KeepsAMaskedVectorPending) {
    driver.open();
    driver.event_types();
    driver.interrupts.clear();
    card.write(Driver::kVectorEntry + 12, 1, 4);
    raise_interrupt();
    EXPECT_TRUE(driver.interrupts.empty());
    EXPECT_EQ(card.read(Host::kRegisters + 0x7d000, 4), 1U << Driver::kVector);

    card.write(Driver::kVectorEntry + 12, 0, 4);
    EXPECT_EQ(driver.interrupts, std::vector{Driver::kMessageData});
    EXPECT_EQ(card.read(Host::kRegisters + 0x7d000, 4), 0U);
}

TEST_F(Pci, InterruptsOnceUntilTheEqIsArmedAgain) {
    driver.open();
    driver.event_types();
    driver.interrupts.clear();
    raise_interrupt();
    raise_interrupt();
    EXPECT_EQ(driver.interrupts.size(), 1U);
    driver.next_event();
    EXPECT_EQ(driver.interrupts.size(), 2U);
    driver.next_event();
    EXPECT_EQ(driver.interrupts.size(), 2U);
}

TEST_F(Pci, ShowsAFatalErrorUntilTheReset) {
    constexpr uint64_t kErrorBuffer = Host::kRegisters + 0x1f020;
    driver.open();
    EXPECT_EQ(card.read(kErrorBuffer, 4), 0U);
    card.firmware().crash();
    EXPECT_NE(card.read(kErrorBuffer, 4), 0U);
    EXPECT_EQ(driver.command({Op::kNop}), status::kInternalError);

    driver.write_be32(Host::kRegisters + 0xf0010, 1);
    EXPECT_EQ(card.read(kErrorBuffer, 4), 0U);
    EXPECT_EQ(card.board().icm.mapped_bytes(), 0U);
    EXPECT_NO_THROW(driver.open());
}

}  // namespace
}  // namespace cx3::test
