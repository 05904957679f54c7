// SPDX-License-Identifier: GPL-2.0-only
#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "lib/measure/verdict.hpp"

namespace mcg {
namespace {

TEST(Histogram, IsWithinASixtyFourthOfTheSortedSamples) {
    std::mt19937_64 random(1);
    for (const size_t count : {1, 2, 1000, 5001}) {
        std::vector<uint64_t> samples(count);
        std::array<Histogram, 2> halves;
        for (uint64_t& sample : samples) {
            const uint64_t shift = random() % 64;
            sample = random() >> shift;
            halves[shift % 2].record(sample);
        }
        halves[0].merge(halves[1]);
        std::sort(samples.begin(), samples.end());
        for (const uint32_t rank : {1, 100, 500, 990, 999}) {
            const uint64_t exact = samples[(count * rank + 999) / 1000 - 1];
            ASSERT_GE(halves[0].per_mille(rank), exact);
            ASSERT_LE(halves[0].per_mille(rank) - exact, exact / 64);
        }
        EXPECT_EQ(halves[0].summary().max, samples.back());
        EXPECT_EQ(halves[0].summary().samples, count);
    }
}

Measurement one_second(uint64_t sent, uint64_t arrived) {
    const auto tally = [](uint64_t total) {
        return Tally{.messages = total / 2, .nanoseconds = 1'000'000'000, .total_messages = total};
    };
    return {tally(sent), tally(arrived)};
}

TEST(Verdict, CountsOnlyWhatArrivedInTheWindow) {
    const Verdict verdict = judge({.test = mcg::Test::ud, .size = 10}, one_second(100, 80));
    EXPECT_EQ(verdict.bytes_per_second, 400);
    EXPECT_EQ(verdict.lost, 20);
    EXPECT_EQ(verdict.status(), ExitStatus::holds);
}

TEST(Verdict, FailsOnLossOnlyWhereNoneIsAllowed) {
    const auto holds = [](const Request& request, uint64_t sent, uint64_t arrived) {
        return judge(request, one_second(sent, arrived)).status() == ExitStatus::holds;
    };
    EXPECT_TRUE(holds({.test = mcg::Test::send}, 100, 100));
    EXPECT_FALSE(holds({.test = mcg::Test::send}, 100, 99));
    EXPECT_FALSE(holds({.test = mcg::Test::rds}, 100, 99));
    EXPECT_FALSE(holds({.test = mcg::Test::ud}, 100, 0));
    EXPECT_FALSE(holds({.test = mcg::Test::ud}, 100, 101));
    EXPECT_TRUE(holds({.test = mcg::Test::mcast, .members = 3}, 100, 300));
}

TEST(Verdict, ReportsTheFaultsOfEitherEnd) {
    Measurement found = one_second(100, 100);
    found.server.note(&Tally::corrupt, "Bad.");
    const Verdict verdict = judge({}, found);
    EXPECT_EQ(verdict.corrupt, 1);
    EXPECT_EQ(verdict.problems, std::vector<std::string>{"At the server: Bad."});
}

}  // namespace
}  // namespace mcg
