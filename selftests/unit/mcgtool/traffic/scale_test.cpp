// SPDX-License-Identifier: GPL-2.0-only
#include <gtest/gtest.h>

#include <random>
#include <set>

#include "mcgtool/scale/run.hpp"

namespace mcg::scale {
namespace {

TEST(RoundWindow, CoversEveryMessageOnceAndFitsTheQueue) {
    std::mt19937 random(1);
    const auto up_to = [&](uint32_t most) { return static_cast<uint32_t>(random() % most) + 1; };
    for (int round = 0; round < 200; ++round) {
        const peer::TestRequest request{
            .endpoints = up_to(20), .rounds = up_to(11), .shared_qp = round % 2 == 0};
        const uint32_t depth = up_to(request.shared_qp ? 50 : 4);
        std::set<uint64_t> seen;
        for (RoundWindow window = RoundWindow::first(request, depth); window.size() != 0;
             window = window.next(request, depth)) {
            ASSERT_LE(request.shared_qp ? window.size() : window.rounds, depth);
            for (const uint64_t earlier : seen) {
                ASSERT_TRUE(window.comes_after(verbs::Cookie::unpack(earlier)));
            }
            for (size_t i = 0; i < window.size(); ++i) {
                ASSERT_EQ(window.index_of(window.at(i)), i);
                ASSERT_FALSE(window.comes_after(window.at(i)));
                seen.insert(window.at(i).packed());
            }
        }
        ASSERT_EQ(seen.size(), request.endpoints * request.rounds);
    }
}

// Three endpoints in the second of their rounds, of which the first two have their messages.
class ScaleMessages : public testing::Test {
protected:
    // Lost, duplicated, invalid and corrupt.
    using Counts = std::array<uint64_t, 4>;

    ScaleMessages() {
        ledger.open({0, 3, 1, 1});
        arrive(0, {0, 1});
        arrive(1, {1, 1});
    }

    void arrive(uint32_t endpoint, verbs::Cookie carried) {
        verbs::write_payload(payload, request.token, carried);
        ledger.check({.endpoint = endpoint, .payload = payload});
    }
    Counts close() {
        ledger.close();
        const verbs::Faults& faults = report.faults;
        return {faults.lost, faults.duplicated, faults.invalid, faults.corrupt};
    }

    peer::TestRequest request{
        .test = peer::TestKind::scale, .size = 32, .endpoints = 3, .rounds = 3};
    peer::EndReport report;
    MessageLedger ledger{request, report};
    std::array<std::byte, 32> payload{};
};

TEST_F(ScaleMessages, AreCleanWhenEachCameOnce) {
    EXPECT_FALSE(ledger.is_complete());
    arrive(2, {2, 1});
    EXPECT_TRUE(ledger.is_complete());
    EXPECT_EQ(close(), (Counts{0, 0, 0, 0}));
    EXPECT_EQ(report.total_messages, 3);
}

TEST_F(ScaleMessages, AreNamedWhenMissing) {
    EXPECT_EQ(close(), (Counts{1, 0, 0, 0}));
    EXPECT_EQ(report.faults.examples.at(0),
              "Lost the message or receive completion for endpoint 2, round 1.");
}

TEST_F(ScaleMessages, AreInvalidWithACookieEqualToTheEndpointCount) {
    request.shared_qp = true;
    for (const verbs::Cookie cookie :
         {verbs::Cookie{3, 1}, verbs::Cookie{3, 0}, verbs::Cookie{0, 2}}) {
        arrive(0, cookie);
    }
    EXPECT_EQ(close(), (Counts{0, 0, 3, 0}));
}

TEST_F(ScaleMessages, AreDuplicatedIfSeenInThisWindowOrAnEarlierOne) {
    request.shared_qp = true;
    arrive(0, {1, 1});
    arrive(0, {2, 0});
    EXPECT_EQ(close(), (Counts{1, 2, 0, 0}));
}

TEST_F(ScaleMessages, AreInvalidAtTheWrongEndpoint) {
    arrive(2, {1, 1});
    EXPECT_EQ(close(), (Counts{0, 0, 1, 0}));
}

TEST_F(ScaleMessages, AreCorruptWithAWrongPayload) {
    verbs::write_payload(payload, request.token, {2, 1});
    payload.back() ^= std::byte{1};
    ledger.check({.endpoint = 2, .payload = payload});
    EXPECT_EQ(close(), (Counts{0, 0, 0, 1}));
}

TEST_F(ScaleMessages, AreInvalidIfTheCompletionCameBeforeTheData) {
    ledger.check({.endpoint = 2, .payload = payload});
    EXPECT_TRUE(ledger.awaits_data());
    verbs::write_payload(payload, request.token, {2, 1});
    EXPECT_EQ(close(), (Counts{0, 0, 1, 0}));
}

}  // namespace
}  // namespace mcg::scale
