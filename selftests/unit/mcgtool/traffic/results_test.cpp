// SPDX-License-Identifier: GPL-2.0-only
#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "mcgtool/peer/session.hpp"

namespace mcg::peer {
namespace {

TEST(Histogram, IsWithinASixtyFourthOfTheSortedSamples) {
    std::mt19937_64 random(1);
    for (const size_t count : {1, 2, 1000, 5001}) {
        std::vector<uint64_t> samples(count);
        std::array<traffic::Histogram, 2> halves;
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

TEST(Histogram, SummarisesAtTheRanksThatItNames) {
    traffic::Histogram histogram;
    // Each value ends at its rank, and is small enough for a bucket of its own.
    const std::pair<uint32_t, uint64_t> last_ranks[] = {{499, 1}, {500, 2}, {989, 3}, {990, 4},
                                                        {998, 5}, {999, 6}, {1000, 7}};
    uint32_t recorded = 0;
    for (const auto& [rank, value] : last_ranks) {
        for (; recorded < rank; ++recorded) {
            histogram.record(value);
        }
    }
    const traffic::Latency latency = histogram.summary();
    EXPECT_EQ(latency.p50, 2U);
    EXPECT_EQ(latency.p99, 4U);
    EXPECT_EQ(latency.p999, 6U);
    EXPECT_EQ(latency.max, 7U);
}

Measurement one_second(uint64_t sent, uint64_t arrived) {
    const auto report = [](uint64_t total) {
        return EndReport{
            .messages = total / 2, .nanoseconds = 1'000'000'000, .total_messages = total};
    };
    return {report(sent), report(arrived)};
}

TEST(Verdict, CountsOnlyWhatArrivedInTheWindow) {
    const Verdict verdict = judge({.test = TestKind::ud, .size = 10}, one_second(100, 80));
    EXPECT_EQ(verdict.bytes_per_second, 400);
    EXPECT_EQ(verdict.faults.lost, 20);
    EXPECT_EQ(verdict.status(), ExitStatus::holds);
}

TEST(Verdict, FailsOnLossOnlyWhereNoneIsAllowed) {
    const auto holds = [](const TestRequest& request, uint64_t sent, uint64_t arrived) {
        return judge(request, one_second(sent, arrived)).status() == ExitStatus::holds;
    };
    EXPECT_TRUE(holds({.test = TestKind::send}, 100, 100));
    EXPECT_FALSE(holds({.test = TestKind::send}, 100, 99));
    EXPECT_FALSE(holds({.test = TestKind::rds}, 100, 99));
    EXPECT_FALSE(holds({.test = TestKind::ud}, 100, 0));
    EXPECT_FALSE(holds({.test = TestKind::ud}, 100, 101));
    EXPECT_TRUE(holds({.test = TestKind::mcast, .members = 3}, 100, 300));
}

TEST(Verdict, ReportsTheFaultsOfEitherEnd) {
    Measurement found = one_second(100, 100);
    found.server.faults.note(&verbs::Faults::corrupt, "Bad.");
    const Verdict verdict = judge({}, found);
    EXPECT_EQ(verdict.faults.corrupt, 1);
    EXPECT_EQ(verdict.faults.examples, std::vector<std::string>{"At the server: Bad."});
}

}  // namespace
}  // namespace mcg::peer
