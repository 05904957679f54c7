// SPDX-License-Identifier: GPL-2.0-only
#include "lib/measure/ledger.hpp"

#include <gtest/gtest.h>

#include <random>
#include <set>

namespace mcg {
namespace {

TEST(Window, CoversEveryMessageOnceAndFitsTheQueue) {
    std::mt19937 random(1);
    const auto up_to = [&](uint32_t most) { return static_cast<uint32_t>(random() % most) + 1; };
    for (int round = 0; round < 200; ++round) {
        const Request request{
            .endpoints = up_to(20), .rounds = up_to(11), .shared_qp = round % 2 == 0};
        const uint32_t depth = up_to(request.shared_qp ? 50 : 4);
        std::set<uint64_t> seen;
        for (Window window = Window::first(request, depth); window.size() != 0;
             window = window.next(request, depth)) {
            ASSERT_LE(request.shared_qp ? window.size() : window.rounds, depth);
            for (const uint64_t earlier : seen) {
                ASSERT_TRUE(window.comes_after(Cookie::unpack(earlier)));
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

// Three endpoints, on QPs 10 to 12, in the second of their rounds.
class ScaleLedger : public testing::Test {
protected:
    using Faults = std::array<uint64_t, 5>;

    ScaleLedger() {
        ledger.open({0, 3, 1, 1});
        for (uint32_t endpoint = 0; endpoint < 3; ++endpoint) {
            ledger.receive_posted(10 + endpoint);
        }
    }

    void sent(Cookie cookie) { ledger.check_completion({.wr_id = cookie.packed()}); }
    std::optional<Cookie> completed(uint32_t qpn, Cookie cookie, uint32_t length = 72) {
        return ledger.check_completion(
            {.wr_id = cookie.packed(), .opcode = IBV_WC_RECV, .byte_len = length, .qp_num = qpn});
    }
    void received(Cookie receive, Cookie carried, uint32_t length = 72) {
        write_payload(payload, request.token, carried);
        ledger.check_message(completed(10 + receive.endpoint, receive, length).value(), payload,
                             false);
    }
    // Finishes all but the receive of endpoint 2.
    void all_but_one() {
        for (uint32_t endpoint = 0; endpoint < 3; ++endpoint) {
            sent({endpoint, 1});
        }
        received({0, 1}, {0, 1});
        received({1, 1}, {1, 1});
    }
    // Lost, duplicated, invalid, corrupt and errors.
    Faults close() {
        ledger.close();
        return {tally.lost, tally.duplicated, tally.invalid, tally.corrupt, tally.errors};
    }

    Request request{.test = mcg::Test::scale, .size = 32, .endpoints = 3, .rounds = 3};
    Tally tally;
    Ledger ledger{request, tally};
    std::array<std::byte, 32> payload{};
};

TEST_F(ScaleLedger, IsCleanWhenEverythingCameOnce) {
    all_but_one();
    EXPECT_FALSE(ledger.is_complete());
    received({2, 1}, {2, 1});
    EXPECT_TRUE(ledger.is_complete());
    EXPECT_EQ(close(), (Faults{0, 0, 0, 0, 0}));
    EXPECT_EQ(tally.total_messages, 3);
}

TEST_F(ScaleLedger, NamesWhatIsMissing) {
    all_but_one();
    EXPECT_EQ(close(), (Faults{1, 0, 0, 0, 0}));
    EXPECT_EQ(tally.examples.at(0),
              "Lost the message or receive completion for endpoint 2, round 1.");
}

TEST_F(ScaleLedger, TakesACookieEqualToTheEndpointCountForInvalid) {
    sent({3, 1});
    sent({3, 0});
    sent({0, 2});
    completed(10, {3, 1});
    completed(13, {0, 1});
    EXPECT_EQ(tally.invalid, 5);
    EXPECT_EQ(tally.duplicated, 0);
}

TEST_F(ScaleLedger, SeesDuplicatesOfThisWindowAndOfTheLast) {
    all_but_one();
    received({2, 1}, {2, 1});
    sent({0, 1});
    sent({0, 0});
    completed(10, {12345, 678});
    EXPECT_EQ(close(), (Faults{0, 3, 0, 0, 0}));
}

TEST_F(ScaleLedger, SeesAMessageThatCameTwiceInPlaceOfAnother) {
    request.shared_qp = true;
    all_but_one();
    received({2, 1}, {1, 1});
    EXPECT_EQ(close(), (Faults{1, 1, 0, 0, 0}));
}

TEST_F(ScaleLedger, SeesAMessageAtTheWrongEndpoint) {
    all_but_one();
    received({2, 1}, {1, 1});
    EXPECT_EQ(close(), (Faults{0, 0, 1, 0, 0}));
}

TEST_F(ScaleLedger, SeesAWrongLength) {
    all_but_one();
    received({2, 1}, {2, 1}, 71);
    EXPECT_EQ(close(), (Faults{0, 0, 0, 1, 0}));
}

TEST_F(ScaleLedger, SeesAWrongPayload) {
    all_but_one();
    write_payload(payload, request.token, {2, 1});
    payload.back() ^= std::byte{1};
    ledger.check_message(completed(12, {2, 1}).value(), payload, false);
    EXPECT_EQ(close(), (Faults{0, 0, 0, 1, 0}));
}

TEST_F(ScaleLedger, SeesACompletionThatCameBeforeItsData) {
    all_but_one();
    blank_payload(payload);
    EXPECT_FALSE(ledger.check_message(completed(12, {2, 1}).value(), payload, false));
    write_payload(payload, request.token, {2, 1});
    ledger.check_message({2, 1}, payload, true);
    EXPECT_EQ(close(), (Faults{0, 0, 1, 0, 0}));
}

TEST_F(ScaleLedger, CountsAFailedCompletion) {
    EXPECT_FALSE(ledger.check_completion({.status = IBV_WC_LOC_PROT_ERR, .opcode = IBV_WC_RECV}));
    EXPECT_EQ(tally.errors, 1);
}

}  // namespace
}  // namespace mcg
