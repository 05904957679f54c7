// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "lib/measure/messages.hpp"
#include "lib/verbs/payload.hpp"

namespace mcg {

// The part of a scale run that is posted at one time: some rounds of some endpoints.
struct Window {
    uint32_t first_endpoint = 0;
    uint32_t endpoints = 0;
    uint32_t first_round = 0;
    uint32_t rounds = 0;

    // The first window of a run whose queues hold `depth` requests, and the one after this.
    // Past the last, a window is empty.
    static Window first(const Request& request, uint32_t depth);
    Window next(const Request& request, uint32_t depth) const;

    size_t size() const { return size_t{endpoints} * rounds; }
    // Round by round, so that every endpoint is in use at once.
    Cookie at(size_t index) const;
    std::optional<size_t> index_of(Cookie cookie) const;
    bool comes_after(Cookie cookie) const;
};

// Accounts for every completion and message of a scale run, and names what is wrong in the tally.
class Ledger {
public:
    Ledger(const Request& request, Tally& tally);

    // In the window each endpoint sends and receives once in each round.
    void open(const Window& window);
    void receive_posted(uint32_t qpn) { ++receives_posted_[qpn]; }

    // Returns the cookie of the receive whose buffer should now be passed to check_message().
    std::optional<Cookie> check_completion(const ibv_wc& completion);
    // Returns false, and judges nothing, if no data has reached the buffer and `last_look` is not
    // set: a duplicated completion runs ahead of the message that it seems to announce.
    bool check_message(Cookie receive, std::span<const std::byte> payload, bool last_look);

    size_t sends_done() const { return sends_.count; }
    bool is_complete() const;
    // Counts what is missing as lost.
    void close();

private:
    struct Marks {
        std::vector<bool> seen;
        size_t count = 0;
    };

    bool mark(Marks& marks, Cookie cookie, std::string_view what);
    void note_missing(const Marks& marks, std::string_view what);

    const Request& request_;
    Tally& tally_;
    Window window_;
    Marks sends_;
    Marks receives_;
    Marks messages_;
    std::unordered_map<uint32_t, uint32_t> receives_posted_;
};

}  // namespace mcg
