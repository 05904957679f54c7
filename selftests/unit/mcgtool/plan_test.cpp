// SPDX-License-Identifier: GPL-2.0-only
#include "mcgtool/plan.hpp"

#include <random>

#include "mcgtool/output/record.hpp"
#include "mlx4_mcg_size.h"
#include "unit/support/support.hpp"

namespace mcg {
namespace {

Card card_with(unsigned log_size, unsigned log_num, std::optional<std::uint64_t> max_qps = {},
               std::optional<std::uint64_t> max_mcgs = {}) {
    return {.driver = Driver::ours,
            .mcg_entry_size = 1U << log_size,
            .num_qp_per_mcg = mlx4_mcg_qps_per_group(log_size),
            .num_entries = 1U << log_num,
            .max_qp_per_mcg = max_qps,
            .max_mcgs = max_mcgs};
}

std::string planned(const Need& need, const std::vector<Card>& cards = {}) {
    const Plan plan = make_plan(need, cards);
    return (plan.holds() ? "" : "closest: ") + join(plan.settings, " ");
}

TEST(Plan, TakesTheSmallestSetting) {
    EXPECT_EQ(planned({1}), "log_mcg_size=8");
    EXPECT_EQ(planned({56}), "log_mcg_size=8");
    EXPECT_EQ(planned({57}), "log_mcg_size=9");
    EXPECT_EQ(planned({504}), "log_mcg_size=11");
    EXPECT_EQ(planned({505}), "log_num_mgm_entry_size=12");
    EXPECT_EQ(planned({1016}), "log_num_mgm_entry_size=12");
    EXPECT_EQ(planned({1017}), "closest: log_num_mgm_entry_size=12");
    EXPECT_EQ(planned({100, 4097}), "log_mcg_size=9");
    EXPECT_EQ(planned({100, 8000}), "log_mcg_size=9 log_num_mcg=14");
    EXPECT_EQ(planned({{}, 131072}), "closest: log_num_mcg=17");
}

TEST(Plan, KeepsWhatIsInForceUnlessToldToShrink) {
    const std::vector<Card> cards = {card_with(8, 13), card_with(10, 15)};
    EXPECT_EQ(planned({10}, cards), "log_mcg_size=10 log_num_mcg=15");
    EXPECT_EQ(planned({10, 1, true}, cards), "log_mcg_size=8 log_num_mcg=13");
    EXPECT_EQ(planned({10, 1, true}, {card_with(8, 8)}), "log_mcg_size=8 log_num_mcg=13");
}

TEST(Plan, RespectsTheFirmware) {
    EXPECT_EQ(planned({120}, {card_with(8, 13, 128)}), "log_mcg_size=9");
    EXPECT_EQ(planned({121}, {card_with(8, 13, 128)}), "closest: log_mcg_size=9");
    EXPECT_EQ(planned({1, 40000}, {card_with(8, 13, {}, 16384)}),
              "closest: log_mcg_size=8 log_num_mcg=14");
    EXPECT_EQ(planned({{}, 4097}, {card_with(10, 8, {}, 1024)}), "log_mcg_size=10 log_num_mcg=13");
    EXPECT_EQ(make_plan({{}, 9000}, {card_with(10, 13, {}, 1024)}).entries, 8192U);
    // Naming the default size would have it stepped down.
    EXPECT_EQ(planned({200}, {card_with(10, 13, 128)}), "log_num_mcg=13");
}

TEST(Plan, HoldsAnyNeedThatCanBeHeldAndNoSmallerOneWould) {
    std::mt19937 random(7);
    for (int round = 0; round < 1000; ++round) {
        const std::uint64_t qps = 1 + random() % 1016;
        const std::uint64_t groups = 1 + random() % 65537;
        const Plan plan = make_plan({qps, groups}, {});
        ASSERT_TRUE(plan.holds());
        EXPECT_GE(mlx4_mcg_qps_per_group(plan.log_size), qps);
        EXPECT_GE(mlx4_mcg_guaranteed_groups(plan.entries), groups);
        EXPECT_TRUE(plan.log_size == 8 || mlx4_mcg_qps_per_group(plan.log_size - 1) < qps);
        EXPECT_TRUE(plan.log_num == 13 || mlx4_mcg_guaranteed_groups(plan.entries / 2) < groups);
    }
}

TEST(Plan, TheLikelyCountIsJustBelowWhatASimulatedTableHolds) {
    std::mt19937 random(8);
    for (int round = 0; round < 10; ++round) {
        std::vector<bool> heads(4096);
        unsigned groups = 0;
        for (unsigned overflow = 0; overflow <= heads.size(); ++groups) {
            const std::size_t head = random() % heads.size();
            overflow += heads[head] ? 1 : 0;
            heads[head] = true;
        }
        EXPECT_LT(likely_groups(8192), groups);
        EXPECT_GT(likely_groups(8192), groups * 0.95);
    }
}

Card card_in_use(std::uint64_t qps, std::uint64_t heads) {
    const auto fullest = static_cast<std::uint32_t>(qps);
    const auto groups = static_cast<std::uint32_t>(heads);
    Card card = card_with(10, 14);
    card.device.verbs_name = "mlx4_0";
    card.occupancy = Occupancy{.heads_used = groups, .fullest = fullest, .fullest_peak = fullest};
    return card;
}

TEST(ObservedUse, CountsPeaksAndEachAskerThatWasRefused) {
    Card card = card_in_use(3, 10);
    card.occupancy.value().fullest_peak = 20;
    card.occupancy.value().groups_peak = 90;
    EXPECT_EQ(observed_use(card).value().qps, 20U);
    EXPECT_EQ(observed_use(card).value().groups, 90U);
    card.waiting = WaitingJoins{.spilled = 100};
    EXPECT_EQ(observed_use(card).value().groups, 110U);

    // From before a reload, which has emptied the peaks.
    const Refusal full{.count = 1000, .cause = Cause::group_full, .capacity = 56};
    Refusal elsewhere = full;
    elsewhere.group.port = 2;
    card.last_refusals = {full,
                          full,
                          elsewhere,
                          {.cause = Cause::table_full, .capacity = 4096},
                          {.cause = Cause::vf_qps, .capacity = 500}};
    EXPECT_EQ(observed_use(card).value().qps, 58U);
    EXPECT_EQ(observed_use(card).value().groups, 4098U);
    EXPECT_FALSE(observed_use(card_with(10, 13)));
}

TEST(ObservedUse, GetsAllTheHeadroomThatCanBeHad) {
    EXPECT_EQ(with_observed({}, {100, 4000}, {}).qps, 125U);
    EXPECT_EQ(with_observed({}, {100, 4000}, {}).groups, 5000U);
    EXPECT_EQ(with_observed({300, 9000}, {100, 4000}, {}).qps, 300U);
    EXPECT_EQ(with_observed({}, {110, 1}, {card_with(9, 13, 128)}).qps, 120U);
    EXPECT_EQ(with_observed({}, {121, 1}, {card_with(9, 13, 128)}).qps, 121U);
}

TEST(ObservedUse, APlanFromItFitsThePresentUseAndPassesTheCheckOnceApplied) {
    std::mt19937 random(26);
    for (int round = 0; round < 500; ++round) {
        const Card card = card_in_use(random() % 249, random() % 15000);
        const Need need = with_observed({.shrink = true}, observed_use(card).value(), {card});
        const Plan plan = make_plan(need, {card});
        ASSERT_TRUE(plan.holds());
        EXPECT_EQ(why_too_small(card, plan.log_size, plan.log_num), std::nullopt);
        EXPECT_EQ(holds_now(need, card_with(plan.log_size, plan.log_num)), true);
        EXPECT_EQ(holds_now(need, card), plan.log_size <= 10 && plan.log_num <= 14);
    }
}

TEST(Plan, WarnsOfASizeThatThePresentUseDoesNotFit) {
    EXPECT_EQ(why_too_small(card_in_use(56, 7000), 8, 13), std::nullopt);
    EXPECT_EQ(why_too_small(card_in_use(57, 8000), 8, 13),
              "mlx4_0 now has a group of 57 QPs, and log_mcg_size=8 holds 56; and it has 8000 "
              "groups, and log_num_mcg=13 holds about 7406.");
    // A table that is full may still get larger entries.
    EXPECT_EQ(why_too_small(card_in_use(57, 16000), 11, 14), std::nullopt);
    const auto report = [](bool shrink) {
        return to_json(report_plan({10, 1, shrink}, {card_in_use(100, 1)}, {}).report.value());
    };
    EXPECT_HAS(report(true), R"("too_small":["mlx4_0 now has a group of 100 QPs)");
    EXPECT_HAS(report(false), R"("too_small":[])");
}

TEST(Remedy, NamesTheSettingOfTheDriverInUse) {
    Card card{.device = {.driver = "mlx4_core"}, .driver = Driver::ours};
    EXPECT_EQ(remedy_for_qps(card, 57).setting, "log_mcg_size=9");
    EXPECT_EQ(remedy_for_qps(card, 504).setting, "log_mcg_size=11");
    EXPECT_EQ(remedy_for_qps(card, 505).setting, "log_num_mgm_entry_size=12");
    EXPECT_FALSE(remedy_for_qps(card, 1017).setting);
    card.max_qp_per_mcg = 128;
    EXPECT_EQ(remedy_for_qps(card, 120).setting, "log_mcg_size=9");
    EXPECT_FALSE(remedy_for_qps(card, 121).setting);
    card.driver = Driver::stock;
    EXPECT_EQ(remedy_for_qps(card, 120).setting, "log_num_mgm_entry_size=9");
    card.steering_mode = "DMFS";
    EXPECT_FALSE(remedy_for_qps(card, 120).setting);
    EXPECT_FALSE(remedy_for_qps(Card{}, 120).setting);
}

TEST(Remedy, IsWhatThePlanSaysAndAlwaysAStepUp) {
    std::mt19937 random(14);
    for (int round = 0; round < 500; ++round) {
        const auto size = static_cast<unsigned>(8 + random() % 5);
        const auto num = static_cast<unsigned>(8 + random() % 10);
        const Card card = card_with(size, num, 64U << random() % 6, 1024U << random() % 9);
        const Plan wider = make_plan({mlx4_mcg_qps_per_group(size) + 1}, {card});
        EXPECT_EQ(remedy_for_full_group(card).setting,
                  wider.holds_qps ? std::optional(wider.settings.at(0)) : std::nullopt);
        const unsigned next = std::max(num + 1, 13U);
        const bool allowed = next <= 17 && (next == 13 || 1U << next <= card.max_mcgs);
        EXPECT_EQ(remedy_for_full_table(card).setting,
                  allowed ? std::optional("log_num_mcg=" + std::to_string(next)) : std::nullopt);
    }
}

TEST(Plan, ReportsItsKeysAndItsVerdict) {
    const auto report = [](const Need& need, const std::vector<Card>& devices) {
        const Outcome outcome = report_plan(need, devices, 40 << 20);
        return std::to_string(static_cast<int>(outcome.status)) +
               to_json(outcome.report.value_or(Record()));
    };
    const std::string fits = report({300, 8000}, {});
    EXPECT_HAS(fits, R"(0{"holds":true,"log_mcg_size":11,)");
    EXPECT_HAS(fits, R"("log_num_mcg":14,)");
    EXPECT_HAS(fits, R"("icm_bytes":33554432,)");
    EXPECT_HAS(fits, R"("command":"mcgtool config set log_mcg_size=11 log_num_mcg=14")");
    EXPECT_HAS(report({2000}, {}), R"(1{"shortfall":"No setting holds 2000 QPs)");

    Card card{.driver = Driver::stock, .num_qp_per_mcg = 244, .advertised_groups = 131072};
    EXPECT_HAS(report({300, 8000}, {card}), "a quarter of the available memory");
    EXPECT_HAS(report({300, 8000}, {card}), "which has no log_num_mcg");
    card.steering_mode = "DMFS";
    EXPECT_HAS(report({244}, {card}), R"(0{"holds":true,"log_mcg_size":null)");
    EXPECT_HAS(report({245}, {card}), R"(1{"holds":false)");
}

}  // namespace
}  // namespace mcg
