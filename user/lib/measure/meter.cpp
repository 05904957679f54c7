// SPDX-License-Identifier: GPL-2.0-only
#include "lib/measure/meter.hpp"

#include <fmt/core.h>

#include <ctime>

#include "lib/verbs/payload.hpp"

namespace mcg {
namespace {

// How long the server waits for the last datagrams, which may be lost.
constexpr auto kDatagramGrace = std::chrono::milliseconds(200);

std::chrono::nanoseconds thread_cpu_time() {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

}  // namespace

Meter::Meter(End& end)
    : end_(end),
      channel_(end.channel),
      tally_(end.tally()),
      most_messages_(end.request.most_messages()),
      patience_(end.channel.timeout()),
      cpu_at_start_(thread_cpu_time()),
      deadline_(start_ + std::chrono::milliseconds(end.request.milliseconds)) {}

bool Meter::await(std::string_view what) {
    const bool patient = patience_.wait();
    channel_.attend(Clock::now());
    if (!patient) {
        tally_.note(&Tally::errors, fmt::format("No {} came for {} s. Check that the two ports "
                                                "reach each other.",
                                                what, channel_.timeout().count()));
    }
    return patient;
}

bool Meter::serve_on(uint64_t copies) {
    if (client_finished_) {
        return tally_.total_messages < end_.result.client.total_messages * copies &&
               patience_.wait();
    }
    patience_.wait();
    if (channel_.attend(Clock::now())) {
        take_client_tally();
        const bool lossy =
            end_.request.transport() == Transport::ud || !end_.result.client.is_clean();
        patience_ = Patience(lossy ? kDatagramGrace : channel_.timeout());
    }
    return true;
}

void Meter::stand_by() {
    tally_.passive = true;
    take_client_tally();
}

void Meter::take_client_tally() {
    if (!std::exchange(client_finished_, true)) {
        end_.result.client = channel_.expect<Tally>();
    }
}

void Meter::finish() {
    tally_.bytes = tally_.messages * end_.request.size;
    tally_.nanoseconds = nanoseconds_between(start_, last_);
    const uint64_t elapsed = std::max<uint64_t>(nanoseconds_between(start_, Clock::now()), 1);
    tally_.cpu_per_mille =
        static_cast<uint32_t>((thread_cpu_time() - cpu_at_start_).count() * 1000 / elapsed);
    if (end_.is_client()) {
        end_.result.server = channel_.exchange(tally_);
        return;
    }
    take_client_tally();
    channel_.send(tally_);
}

void inspect(std::span<std::byte> message, const Request& request, std::optional<uint64_t> sequence,
             Tally& tally) {
    if (!request.verify) {
        // A byte of each cache line brings the whole line in.
        for (size_t offset = 0; request.touch && offset < message.size(); offset += 64) {
            [[maybe_unused]] const std::byte read =
                *static_cast<const volatile std::byte*>(&message[offset]);
        }
        return;
    }
    const PayloadReading reading = read_payload(message, request.token);
    if (reading.state != PayloadReading::State::intact) {
        tally.note(&Tally::corrupt, "A message had a wrong payload.");
    } else if (sequence && reading.cookie.packed() != sequence) {
        tally.note(&Tally::corrupt, fmt::format("Message {} came where {} was due.",
                                                reading.cookie.packed(), *sequence));
    }
    blank_payload(message);
}

}  // namespace mcg
