// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include "mcgtool/peer/session.hpp"
#include "verbs/waiting.hpp"

namespace mcg::bench {

// The clock of one end's timed loop. The window opens on construction and closes with the first
// completion at or after the deadline, so that what is counted and the time it took always match.
// The counting neither allocates nor locks.
class TimedLoop {
public:
    // Waits for the other end to be ready.
    explicit TimedLoop(peer::TestEnd& end);

    // Whether the client should start another message, having started so many.
    bool wants_more(uint64_t started) const { return open_ && started < most_messages_; }

    // `batch` completions reported that so many messages are done.
    void count(uint64_t messages, uint64_t batch, Clock::time_point now = Clock::now()) {
        report_.total_messages += messages;
        report_.largest_batch = std::max(report_.largest_batch, batch);
        if (open_) {
            report_.messages += messages;
            last_ = now;
            open_ = now < deadline_;
        }
        backoff_.renew();
        channel_.attend(now);
    }
    // Nothing more counts as in the window.
    void close() { open_ = false; }

    // The client found nothing. Returns false, with an error among the faults, once that has lasted
    // for the timeout.
    bool await(std::string_view what);
    // The server's loop. `receive` returns how many messages it took. It ends when the client has
    // finished and `copies` of each of its messages have come, or are not coming.
    void serve(const std::function<uint64_t()>& receive, uint64_t copies = 1);

    // The server has no part in the test but to keep its buffer open.
    void stand_by();

    // Fills in the report, and exchanges it for the other end's.
    void finish();

private:
    bool expects_more(uint64_t copies);
    void take_client_report();

    peer::TestEnd& end_;
    peer::ControlChannel& channel_;
    peer::EndReport& report_;
    uint64_t most_messages_;
    verbs::PollBackoff backoff_;
    std::chrono::nanoseconds cpu_at_start_;
    Clock::time_point start_;
    Clock::time_point deadline_;
    Clock::time_point last_;
    bool open_ = true;
    bool client_finished_ = false;
};

// Checks or just reads a received message, as the request asks. `sequence` is the number that it
// must carry, where that is known.
void inspect(std::span<std::byte> message, const peer::TestRequest& request,
             std::optional<uint64_t> sequence, verbs::Faults& faults);

// Carries one message at a time.
class PingPongPath {
public:
    virtual ~PingPongPath() = default;

    virtual void send() = 0;
    // Whether the next message has come, and another may be sent. Never waits for long.
    virtual bool take_arrival() = 0;
};

// The client times each round trip, and the server answers each message.
void play_ping_pong(peer::TestEnd& end, PingPongPath& path);

// One end of each test, from its set-up to the exchange of reports.
void run_unicast(peer::VerbsTestEnd& end);
void run_fan_out(peer::VerbsTestEnd& end);
void run_rds(peer::TestEnd& end);
// Runs either end of whichever test the request names.
void run_any_test(peer::TestEnd& end);

}  // namespace mcg::bench
