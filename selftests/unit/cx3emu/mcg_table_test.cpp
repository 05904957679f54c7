// SPDX-License-Identifier: GPL-2.0-only
#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "unit/cx3emu/fixture.hpp"

namespace cx3::test {
namespace {

std::vector<uint32_t> qpns_from(uint32_t first, size_t count) {
    std::vector<uint32_t> qpns(count);
    std::iota(qpns.begin(), qpns.end(), first);
    return qpns;
}

struct Mcg : testing::Test {
    std::vector<uint32_t> members_of(const Gid& gid, Protocol protocol = Protocol::kInfiniBand) {
        std::vector<Member> members;
        driver.card.firmware().hca()->steering->look_up(protocol, gid, members);
        std::vector<uint32_t> qpns(members.size());
        std::transform(members.begin(), members.end(), qpns.begin(),
                       [](Member member) { return member.qpn; });
        return qpns;
    }

    World world;
    Driver driver{world};
    const Gid group = numbered_gid(1);
};

TEST(McgEntry, HoldsWhatItsSizeAllowsAndNoMore) {
    for (const auto& [log_size, capacity] :
         {std::pair{7U, 24U}, {8U, 56U}, {9U, 120U}, {10U, 248U}, {11U, 504U}, {12U, 1016U}}) {
        World world;
        Driver driver(world);
        driver.open({log_size, 2});
        Buffer entry = mcg_entry(numbered_gid(1), qpns_from(100, capacity));
        driver.must({Op::kWriteMcg, 3, entry});
        driver.must({Op::kReadMcg, 3});
        EXPECT_TRUE(std::ranges::equal(driver.outbox().first(entry.size()), entry));
        EXPECT_TRUE(
            std::ranges::equal(driver.icm(Driver::kGroups + (3 << log_size), entry.size()), entry));

        Be32(4).set(entry, capacity + 1);
        EXPECT_EQ(driver.command({Op::kWriteMcg, 3, entry}), status::kBadParameter) << log_size;
    }
}

TEST_F(Mcg, StartsEmptyInDirtyMemory) {
    driver.run_firmware();
    const Request init = driver.lay_out();
    const Bytes table = driver.icm(Driver::kGroups, 64 << 8);
    std::ranges::fill(table, 0xa5);
    driver.must(init);
    EXPECT_EQ(std::ranges::count(table, 0), 64 << 8);
}

TEST_F(Mcg, RefusesAnIndexOrALinkBeyondTheTable) {
    driver.open();
    EXPECT_EQ(driver.command({Op::kReadMcg, 64}), status::kBadIndex);
    EXPECT_EQ(driver.command({Op::kWriteMcg, 64, mcg_entry(group, {1})}), status::kBadIndex);
    EXPECT_EQ(driver.command({Op::kWriteMcg, 0, mcg_entry(group, {1}, 64)}), status::kBadParameter);
    EXPECT_EQ(driver.command({Op::kWriteMcg, 0, mcg_entry(group, {1}, 1)}), status::kOk);
}

TEST_F(Mcg, RefusesUnmappedIcm) {
    driver.open();
    driver.must({.op = Op::kUnmapIcm, .modifier = 1, .value = Driver::kGroups});
    EXPECT_EQ(driver.command({Op::kReadMcg, 15}), status::kIcmError);
    EXPECT_EQ(driver.command({Op::kReadMcg, 16}), status::kOk);
}

TEST_F(Mcg, GivesUpOnACycle) {
    driver.open();
    driver.must({Op::kWriteMcg, driver.hash(group), mcg_entry(numbered_gid(2), {1}, 40)});
    driver.must({Op::kWriteMcg, 40, mcg_entry(numbered_gid(3), {1}, 40)});
    EXPECT_THROW(members_of(group), GuestError);
}

TEST_F(Mcg, KeepsEthernetEntriesApart) {
    driver.open();
    Buffer entry = mcg_entry(group, {7});
    entry[4] = 0x40;
    driver.settings().hash_heads = 1;
    driver.must({Op::kWriteMcg, driver.hash(group, 1), entry});
    EXPECT_EQ(members_of(group, Protocol::kEthernet), qpns_from(7, 1));
    EXPECT_TRUE(members_of(group).empty());
}

TEST_F(Mcg, KeepsAPortsDefaultEntryOutsideTheTable) {
    driver.open();
    driver.must({Op::kWriteMcg, 2 << 16 | 1 << 1, mcg_entry({}, {7, 8}), 1});
    const Steering& steering = *driver.card.firmware().hca()->steering;
    EXPECT_EQ(steering.default_members(2, Cast::kUnicast).size(), 2U);
    EXPECT_TRUE(steering.default_members(2, Cast::kMulticast).empty());
    EXPECT_TRUE(steering.groups().empty());
    EXPECT_EQ(driver.command({Op::kWriteMcg, 3 << 16, mcg_entry({}, {7}), 1}),
              status::kBadParameter);
}

TEST_F(Mcg, AlterEntryDropsTheLastMemberOnce) {
    driver.open();
    driver.settings().faults.alter_entry = Trigger::nth(1);
    driver.set_group(group, qpns_from(7, 3));
    EXPECT_EQ(members_of(group), qpns_from(7, 2));
    driver.set_group(group, qpns_from(7, 3));
    EXPECT_EQ(members_of(group), qpns_from(7, 3));
}

// n random throws at n heads hit n(1 - 1/e) of them: 647 of 1024, give or take 10.
TEST_F(Mcg, HashScattersSequentialGidsLikeRandomOnes) {
    driver.open({6, 11});
    const auto heads_hit = [&](unsigned shift) {
        std::set<uint32_t> heads;
        for (uint64_t i = 0; i < 1024; ++i) {
            heads.insert(driver.hash(numbered_gid(i << shift)));
        }
        EXPECT_LT(*heads.rbegin(), 1024U);
        return static_cast<double>(heads.size());
    };
    for (const unsigned shift : {0U, 24U, 54U}) {
        EXPECT_NEAR(heads_hit(shift), 647, 35) << shift;
    }
    driver.settings().hash_heads = 3;
    EXPECT_EQ(heads_hit(0), 3);
}

TEST_F(Mcg, LookUpAgreesWithAModelOfRandomChains) {
    driver.open();
    for (uint64_t seed = 1; seed <= 20; ++seed) {
        Dice dice(seed);
        std::ranges::fill(driver.icm(Driver::kGroups, 64 << 8), 0);
        driver.settings().hash_heads = 1 + dice.below(32);

        // Each new group takes the head, and the old head moves to an overflow entry.
        std::map<Gid, std::vector<uint32_t>> model;
        for (uint32_t spare = 32; spare < 64; ++spare) {
            const Gid gid = numbered_gid(dice.any());
            const uint32_t head = driver.hash(gid);
            driver.must({Op::kReadMcg, head});
            driver.must(
                {Op::kWriteMcg, spare, Buffer(driver.outbox().begin(), driver.outbox().end())});
            model[gid] = qpns_from(dice.below(1000), 1 + dice.below(56));
            driver.must({Op::kWriteMcg, head, mcg_entry(gid, model[gid], spare)});
        }
        for (const auto& [gid, members] : model) {
            ASSERT_EQ(members_of(gid), members) << "seed " << seed;
        }
        ASSERT_TRUE(members_of(group).empty());
        ASSERT_EQ(driver.card.firmware().hca()->steering->groups().size(), model.size());
    }
}

TEST_F(Mcg, DeviceManagedSteeringNeedsItsSwitch) {
    EXPECT_THROW(driver.open({.device_managed = true}), std::runtime_error);
}

TEST_F(Mcg, DeviceManagedSteeringSetsItsOwnLimits) {
    driver.settings().dmfs = true;
    driver.open({.log_entries = 1, .device_managed = true});
    EXPECT_EQ(driver.command({Op::kReadMcg, 0}), status::kBadSystemState);
    uint64_t last = 0;
    for (const uint32_t qpn : qpns_from(1, 244)) {
        last = driver.must(flow_rule(qpn, group));
    }
    EXPECT_EQ(driver.command(flow_rule(245, group)), status::kExceedsLimit);
    EXPECT_EQ(driver.command(flow_rule(1, numbered_gid(2))), status::kOk);
    EXPECT_EQ(driver.command(flow_rule(1, numbered_gid(3))), status::kExceedsLimit);

    driver.must({.op = Op::kFlowDetach, .value = last});
    EXPECT_EQ(members_of(group), qpns_from(1, 243));
    EXPECT_EQ(driver.command({.op = Op::kFlowDetach, .value = last}), status::kBadIndex);
}

}  // namespace
}  // namespace cx3::test
