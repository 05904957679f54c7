// SPDX-License-Identifier: GPL-2.0-only
#include <atomic>

#include "lib/measure/link.hpp"

namespace mcg {
namespace {

constexpr uint32_t kPingQueueDepth = 32;
constexpr uint32_t kPingsPerSignal = kPingQueueDepth / 2;

// One message at a time over a link.
class Rally {
public:
    enum class Ball { in_flight, here, lost };

    explicit Rally(VerbsEnd& end)
        : reading_(end.request.test == Test::read),
          watches_memory_(!reading_ && !Link::uses_receives(end.request)),
          link_(end, {.send_depth = reading_ ? 1 : kPingQueueDepth,
                      .receive_depth = Link::uses_receives(end.request)
                                           ? choose_receive_depth(end.request, end.result.depth,
                                                                  end.server_offer())
                                           : 0}) {}

    bool can_hit() const { return link_.in_flight() < kPingQueueDepth; }

    void hit() {
        if (watches_memory_) {
            link_.last_byte_out() = mark(link_.started());
        }
        link_.start(1, reading_ || link_.started() % kPingsPerSignal == 0);
    }

    Ball look() {
        const Link::Harvest harvest = link_.harvest();
        if (harvest.failed) {
            return Ball::lost;
        }
        arrived_ += reading_ ? harvest.sent : harvest.received;
        if (watches_memory_ &&
            std::atomic_ref(link_.last_byte_in()).load(std::memory_order_acquire) ==
                mark(arrived_)) {
            ++arrived_;
        }
        // Until a send completes there may be no room to hit again.
        if (arrived_ == taken_ || !can_hit()) {
            return Ball::in_flight;
        }
        ++taken_;
        return Ball::here;
    }

private:
    // Never zero, which the buffer holds at first, and never the same twice in a row.
    static std::byte mark(uint64_t sequence) { return static_cast<std::byte>(sequence % 255 + 1); }

    bool reading_;
    bool watches_memory_;
    Link link_;
    uint64_t arrived_ = 0;
    uint64_t taken_ = 0;
};

void time_rally(VerbsEnd& end, Rally& rally) {
    // A read is a round trip by nature. For the others the figure is one way.
    const uint64_t legs = end.request.test == Test::read ? 1 : 2;
    Histogram times;
    Meter meter(end);
    while (meter.wants_more(times.samples())) {
        const Clock::time_point start = Clock::now();
        rally.hit();
        Rally::Ball ball = rally.look();
        while (ball == Rally::Ball::in_flight && meter.await("answer")) {
            ball = rally.look();
        }
        if (ball != Rally::Ball::here) {
            break;
        }
        const Clock::time_point now = Clock::now();
        times.record(nanoseconds_between(start, now) / legs);
        meter.count(1, 1, now);
    }
    end.result.latency = times.summary();
    meter.finish();
}

void return_rally(VerbsEnd& end, Rally& rally) {
    Meter meter(end);
    if (end.request.test == Test::read) {
        meter.stand_by();
    }
    while (!end.tally().passive) {
        const Rally::Ball ball = rally.look();
        if (ball == Rally::Ball::here) {
            rally.hit();
            meter.count(1, 1);
        } else if (ball == Rally::Ball::lost || !meter.serve_on()) {
            break;
        }
    }
    meter.finish();
}

}  // namespace

void run_ping_pong(VerbsEnd& end) {
    Rally rally(end);
    end.meet();
    if (end.is_client()) {
        time_rally(end, rally);
    } else {
        return_rally(end, rally);
    }
}

}  // namespace mcg
