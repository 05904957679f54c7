// SPDX-License-Identifier: GPL-2.0-only
#include "mcgtool/bench/timed_loop.hpp"

#include <fmt/format.h>

#include <ctime>

#include "verbs/payload.hpp"

namespace mcg::bench {
namespace {

// How long the server waits for the last datagrams, which may be lost.
constexpr auto kDatagramGrace = std::chrono::milliseconds(200);

std::chrono::nanoseconds thread_cpu_time() {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

void time_round_trips(peer::TestEnd& end, PingPongPath& path, TimedLoop& loop) {
    // A read is a round trip by nature. For the others the figure is one way.
    const uint64_t legs = end.request.test == peer::TestKind::read ? 1 : 2;
    traffic::Histogram times;
    while (loop.wants_more(times.samples()) && !end.faults().ends_traffic()) {
        const Clock::time_point start = Clock::now();
        path.send();
        bool arrived = path.take_arrival();
        while (!arrived && !end.faults().ends_traffic() && loop.await("answer")) {
            arrived = path.take_arrival();
        }
        if (!arrived) {
            break;
        }
        const Clock::time_point now = Clock::now();
        times.record(nanoseconds_between(start, now) / legs);
        loop.count(1, 1, now);
    }
    end.result.latency = times.summary();
}

}  // namespace

TimedLoop::TimedLoop(peer::TestEnd& end)
    : end_(end),
      channel_(end.channel),
      report_(end.report()),
      most_messages_(end.request.most_messages()),
      backoff_(end.channel.timeout()) {
    end.meet();
    cpu_at_start_ = thread_cpu_time();
    last_ = start_ = Clock::now();
    deadline_ = start_ + std::chrono::milliseconds(end.request.milliseconds);
}

bool TimedLoop::await(std::string_view what) {
    const bool patient = backoff_.wait();
    channel_.attend(Clock::now());
    if (!patient) {
        report_.faults.note(&verbs::Faults::errors,
                            fmt::format("No {} came for {} s. Check that the two ports "
                                        "reach each other.",
                                        what, channel_.timeout().count()));
    }
    return patient;
}

void TimedLoop::serve(const std::function<uint64_t()>& receive, uint64_t copies) {
    // A member that hears a message twice has lost nothing by it.
    const bool to_group = end_.request.test == peer::TestKind::mcast;
    while (to_group ? report_.faults.errors == 0 : !report_.faults.ends_traffic()) {
        if (const uint64_t messages = receive()) {
            count(messages, messages);
        } else if (!expects_more(copies)) {
            return;
        }
    }
}

bool TimedLoop::expects_more(uint64_t copies) {
    if (client_finished_) {
        return report_.total_messages < end_.result.client.total_messages * copies &&
               backoff_.wait();
    }
    backoff_.wait();
    if (channel_.attend(Clock::now())) {
        take_client_report();
        const bool lossy =
            end_.request.transport() == verbs::Transport::ud || !end_.result.client.faults.none();
        backoff_ = verbs::PollBackoff(lossy ? kDatagramGrace : channel_.timeout());
    }
    return true;
}

void TimedLoop::stand_by() {
    report_.passive = true;
    take_client_report();
}

void TimedLoop::take_client_report() {
    if (!std::exchange(client_finished_, true)) {
        end_.result.client = channel_.expect<peer::EndReport>();
    }
}

void TimedLoop::finish() {
    report_.bytes = report_.messages * end_.request.size;
    report_.nanoseconds = nanoseconds_between(start_, last_);
    const uint64_t elapsed = std::max<uint64_t>(nanoseconds_between(start_, Clock::now()), 1);
    report_.cpu_per_mille =
        static_cast<uint32_t>((thread_cpu_time() - cpu_at_start_).count() * 1000 / elapsed);
    if (end_.is_client()) {
        end_.result.server = channel_.exchange(report_);
        return;
    }
    take_client_report();
    channel_.send(report_);
}

void play_ping_pong(peer::TestEnd& end, PingPongPath& path) {
    TimedLoop loop(end);
    if (end.is_client()) {
        time_round_trips(end, path, loop);
    } else if (end.request.test == peer::TestKind::read) {
        loop.stand_by();
    } else {
        loop.serve([&path] {
            if (!path.take_arrival()) {
                return 0;
            }
            path.send();
            return 1;
        });
    }
    loop.finish();
}

void inspect(std::span<std::byte> message, const peer::TestRequest& request,
             std::optional<uint64_t> sequence, verbs::Faults& faults) {
    if (!request.verify) {
        // A byte of each cache line brings the whole line in.
        for (size_t offset = 0; request.touch && offset < message.size(); offset += 64) {
            [[maybe_unused]] const std::byte read =
                *static_cast<const volatile std::byte*>(&message[offset]);
        }
        return;
    }
    const verbs::PayloadReading reading = verbs::read_payload(message, request.token);
    if (reading.state != verbs::PayloadReading::State::intact) {
        faults.note(&verbs::Faults::corrupt, "A message had a wrong payload.");
    } else if (sequence && reading.cookie.packed() != sequence) {
        faults.note(&verbs::Faults::corrupt, fmt::format("Message {} came where {} was due.",
                                                         reading.cookie.packed(), *sequence));
    }
    verbs::blank_payload(message);
}

}  // namespace mcg::bench
