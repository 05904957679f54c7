// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <optional>
#include <vector>

#include "mcgtool/peer/session.hpp"
#include "verbs/endpoints.hpp"
#include "verbs/payload.hpp"

namespace mcg::scale {

// The part of a scale run that is posted at one time: some rounds of some endpoints.
struct RoundWindow {
    uint32_t first_endpoint = 0;
    uint32_t endpoints = 0;
    uint32_t first_round = 0;
    uint32_t rounds = 0;

    // The first window of a run whose queues hold `depth` requests, and the one after this.
    // Past the last, a window is empty.
    static RoundWindow first(const peer::TestRequest& request, uint32_t depth);
    RoundWindow next(const peer::TestRequest& request, uint32_t depth) const;

    size_t size() const { return size_t{endpoints} * rounds; }
    // Round by round, so that every endpoint is in use at once.
    verbs::Cookie at(size_t index) const;
    std::optional<size_t> index_of(verbs::Cookie cookie) const;
    bool comes_after(verbs::Cookie cookie) const;
};

// Accounts for every message of a scale run by the cookie in its payload.
class MessageLedger {
public:
    MessageLedger(const peer::TestRequest& request, peer::EndReport& report)
        : request_(request), report_(report) {}

    // In the window each endpoint receives once in each round.
    void open(const RoundWindow& window);
    void check(const verbs::Arrival& arrival);
    bool is_complete() const { return arrivals_ >= window_.size(); }
    // Whether a receive has completed with no data in its buffer, as one does that is duplicated:
    // it runs ahead of the message that it seems to announce.
    bool awaits_data() const { return !early_.empty(); }
    // Takes a last look at those, and counts what is missing as lost.
    void close();

private:
    void judge(const verbs::Arrival& arrival, const verbs::PayloadReading& reading);

    const peer::TestRequest& request_;
    peer::EndReport& report_;
    RoundWindow window_;
    size_t arrivals_ = 0;
    std::vector<bool> seen_;
    std::vector<verbs::Arrival> early_;
};

// Both ends do the same: each sends on every endpoint and checks all that it receives.
void run_end(peer::TestEnd& common);

}  // namespace mcg::scale
