// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include "lib/measure/end.hpp"

namespace mcg {

// The clock of one end's timed loop. The window opens on construction and closes with the first
// completion at or after the deadline, so that what is counted and the time it took always match.
// The counting neither allocates nor locks.
class Meter {
public:
    explicit Meter(End& end);

    // Whether the client should start another message, having started so many.
    bool wants_more(uint64_t started) const { return open_ && started < most_messages_; }

    // `batch` completions reported that so many messages are done.
    void count(uint64_t messages, uint64_t batch, Clock::time_point now = Clock::now()) {
        tally_.total_messages += messages;
        tally_.largest_batch = std::max(tally_.largest_batch, batch);
        if (open_) {
            tally_.messages += messages;
            last_ = now;
            open_ = now < deadline_;
        }
        patience_.renew();
        channel_.attend(now);
    }
    // Nothing more counts as in the window.
    void close() { open_ = false; }

    // The client found nothing. Returns false, with an error in the tally, once that has lasted
    // for the timeout.
    bool await(std::string_view what);
    // The server found nothing. Returns false once the client has finished and `copies` of each of
    // its messages have come, or are not coming.
    bool serve_on(uint64_t copies = 1);

    // The server has no part in the test but to keep its buffer open.
    void stand_by();

    // Fills in the tally, and exchanges it for the other end's.
    void finish();

private:
    void take_client_tally();

    End& end_;
    Channel& channel_;
    Tally& tally_;
    uint64_t most_messages_;
    Patience patience_;
    std::chrono::nanoseconds cpu_at_start_;
    Clock::time_point start_ = Clock::now();
    Clock::time_point deadline_;
    Clock::time_point last_ = start_;
    bool open_ = true;
    bool client_finished_ = false;
};

// Checks or just reads a received message, as the request asks. `sequence` is the number that it
// must carry, where that is known.
void inspect(std::span<std::byte> message, const Request& request, std::optional<uint64_t> sequence,
             Tally& tally);

}  // namespace mcg
