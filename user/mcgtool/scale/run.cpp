// SPDX-License-Identifier: GPL-2.0-only
#include "mcgtool/scale/run.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "verbs/waiting.hpp"

namespace mcg::scale {
namespace {

constexpr uint32_t kEndpointsPerExchange = 64;
// Enough to keep a link busy, and too few to overrun an Ethernet queue.
constexpr size_t kMostSendsInFlight = 128;
constexpr auto kWaitForSurplus = std::chrono::milliseconds(20);

// From the page tables. The kernel's quicker counters, as in statm, lag by hundreds of kilobytes.
uint64_t resident_bytes() {
    return Sysfs().memory("/proc/self/smaps_rollup", "Rss").value_or(0);
}

verbs::EndpointShape scale_shape(const peer::VerbsTestEnd& end) {
    constexpr size_t kBlockBytes = 4 << 20;
    constexpr uint32_t kLargestBlock = 255;
    const peer::TestRequest& request = end.request;
    const verbs::QueueShape queue{end.result.depth.value, request.size};
    const size_t fit = kBlockBytes / (size_t{2} * queue.depth * (request.size + verbs::kGrhBytes));
    const uint32_t qps = request.shared_qp ? 1 : std::min(request.endpoints, kLargestBlock);
    return {.transport = request.transport(),
            .sends = queue,
            .receives = queue,
            .segments = request.segments,
            .keeps_receiving = false,
            .block = static_cast<uint32_t>(std::clamp<size_t>(fit, 1, qps))};
}

// Receives are posted a window at a time and no further, so that a completion too many shows.
class ScaleEnd {
public:
    explicit ScaleEnd(peer::VerbsTestEnd& end)
        : end_(end),
          request_(end.request),
          depth_(end.result.depth.value),
          endpoints_(end.port, scale_shape(end), end.faults()),
          ledger_(request_, end.report()),
          window_(RoundWindow::first(request_, depth_)) {}

    void set_up() {
        if (request_.shared_qp) {
            set_up_shared_qp();
        } else {
            set_up_separate_qps();
        }
        end_.meet();
    }

    // The first window with a fault is the last: after it a provider's queues cannot be trusted.
    void exchange_messages() {
        for (;;) {
            run_window();
            // Once the peer's sends are all done, any completion still to come is one too many.
            end_.meet();
            collect();
            const bool peer_is_clean =
                end_.channel.exchange(peer::Barrier{end_.faults().none()}).proceed;
            const RoundWindow next = window_.next(request_, depth_);
            if (!peer_is_clean || !end_.faults().none() || next.size() == 0) {
                break;
            }
            window_ = next;
            post_receives();
            end_.meet();
        }
    }

    // Gives a completion too many the time to show.
    void await_surplus() {
        for (verbs::PollBackoff backoff(kWaitForSurplus); backoff.wait();) {
            collect();
        }
    }

private:
    // A few at a time, so that neither end waits long for the other.
    void set_up_separate_qps() {
        if (!request_.reliable) {
            add_address();
        }
        while (endpoints_.size() < request_.endpoints) {
            const uint32_t first = endpoints_.size();
            while (endpoints_.size() <
                   std::min(request_.endpoints, first + kEndpointsPerExchange)) {
                endpoints_.post_receives(endpoints_.add(), window_.rounds);
                end_.channel.attend(Clock::now());
            }
            for (const uint32_t qpn : exchange_qpns(first)) {
                if (request_.reliable) {
                    endpoints_.pair(static_cast<uint32_t>(peer_qpns_.size()))
                        .connect(end_.theirs.port, qpn);
                }
                peer_qpns_.push_back(qpn);
            }
            step(endpoints_.size());
        }
    }

    void set_up_shared_qp() {
        endpoints_.add();
        post_receives();
        peer_qpns_ = exchange_qpns(0);
        while (addresses_.size() < request_.endpoints) {
            add_address();
            if (addresses_.size() % kEndpointsPerExchange == 0) {
                step(addresses_.size());
            }
        }
    }

    std::vector<uint32_t> exchange_qpns(uint32_t first) {
        peer::QpNumbers ours;
        for (uint32_t endpoint = first; endpoint < endpoints_.size(); ++endpoint) {
            ours.qpns.push_back(endpoints_.pair(endpoint).number());
        }
        peer::QpNumbers theirs = end_.channel.exchange(ours);
        if (theirs.qpns.size() != ours.qpns.size()) {
            throw Error::failed(
                "the peer sent the wrong number of addresses. Use the same release of mcgtool on "
                "both "
                "hosts.");
        }
        return std::move(theirs.qpns);
    }

    void add_address() {
        addresses_.push_back(
            create_address_handle(end_.port, unicast_path(end_.port, end_.theirs.port)));
    }

    void post_receives() {
        for (uint32_t endpoint = 0; endpoint < window_.endpoints; ++endpoint) {
            endpoints_.post_receives(request_.shared_qp ? 0 : endpoint, window_.rounds);
        }
    }

    void post_send(verbs::Cookie cookie) {
        const uint32_t qp = request_.shared_qp ? 0 : cookie.endpoint;
        verbs::Destination destination;
        if (!request_.reliable) {
            destination = {addresses_[request_.shared_qp ? cookie.endpoint : 0].get(),
                           peer_qpns_[qp]};
        }
        verbs::write_payload(endpoints_.next_send_buffer(qp), request_.token, cookie);
        endpoints_.post_sends(qp, destination);
    }

    void run_window() {
        ledger_.open(window_);
        sends_done_ = 0;
        size_t posted = 0;
        // Half the timeout, so that a lost message is reported as that and not as a silent peer.
        verbs::PollBackoff backoff(Clock::duration(end_.channel.timeout()) / 2);
        while ((sends_done_ < window_.size() || !ledger_.is_complete()) &&
               end_.faults().errors == 0) {
            while (posted < window_.size() && posted < sends_done_ + kMostSendsInFlight) {
                post_send(window_.at(posted++));
            }
            if (collect() != 0) {
                backoff.renew();
            } else if (!backoff.wait()) {
                break;
            }
            end_.channel.attend(Clock::now());
        }
        if (ledger_.awaits_data()) {
            await_surplus();
        }
        ledger_.close();
        endpoints_.give_up_on_sends();
    }

    size_t collect() {
        const verbs::PollCounts polled =
            endpoints_.poll([this](const verbs::Arrival& each) { ledger_.check(each); });
        sends_done_ += polled.sent;
        return polled.completions;
    }

    void step(uint64_t done) {
        end_.channel.attend(Clock::now());
        end_.progress(done);
    }

    peer::VerbsTestEnd& end_;
    const peer::TestRequest& request_;
    uint32_t depth_;
    std::vector<verbs::Handle<ibv_ah>> addresses_;
    verbs::Endpoints endpoints_;
    std::vector<uint32_t> peer_qpns_;
    MessageLedger ledger_;
    RoundWindow window_;
    size_t sends_done_ = 0;
};

RoundWindow window_at(const peer::TestRequest& request, uint32_t depth, uint32_t endpoint,
                      uint32_t round) {
    const uint32_t rounds = std::min({peer::kScaleBuffers, depth, request.rounds - round});
    if (rounds == 0) {
        return {.first_round = round};
    }
    const uint32_t left = request.endpoints - endpoint;
    return {endpoint, request.shared_qp ? std::min(left, depth / rounds) : left, round, rounds};
}

std::string cookie_text(verbs::Cookie cookie) {
    return fmt::format("endpoint {}, round {}", cookie.endpoint, cookie.sequence);
}

}  // namespace

void run_end(peer::TestEnd& common) {
    peer::VerbsTestEnd end(common);
    const uint64_t memory_before = resident_bytes();
    end.meet();
    const Clock::time_point start = Clock::now();
    ScaleEnd scale(end);
    scale.set_up();
    const Clock::time_point ready = Clock::now();
    const uint64_t growth = std::max(resident_bytes(), memory_before) - memory_before;
    scale.exchange_messages();

    peer::Measurement& result = end.result;
    result.setup_seconds = seconds_between(start, ready);
    result.exchange_seconds = seconds_between(ready, Clock::now());
    result.memory_per_endpoint = growth / end.request.endpoints / (end.channel.is_local() ? 2 : 1);
    scale.await_surplus();
    (end.is_client() ? result.server : result.client) = end.channel.exchange(end.report());
}

RoundWindow RoundWindow::first(const peer::TestRequest& request, uint32_t depth) {
    return window_at(request, depth, 0, 0);
}

RoundWindow RoundWindow::next(const peer::TestRequest& request, uint32_t depth) const {
    return first_endpoint + endpoints < request.endpoints
               ? window_at(request, depth, first_endpoint + endpoints, first_round)
               : window_at(request, depth, 0, first_round + rounds);
}

verbs::Cookie RoundWindow::at(size_t index) const {
    return {first_endpoint + static_cast<uint32_t>(index % endpoints),
            first_round + static_cast<uint32_t>(index / endpoints)};
}

std::optional<size_t> RoundWindow::index_of(verbs::Cookie cookie) const {
    const uint32_t endpoint = cookie.endpoint - first_endpoint;
    const uint32_t round = cookie.sequence - first_round;
    if (endpoint >= endpoints || round >= rounds) {
        return std::nullopt;
    }
    return size_t{round} * endpoints + endpoint;
}

bool RoundWindow::comes_after(verbs::Cookie cookie) const {
    return cookie.sequence < first_round ||
           (cookie.sequence < first_round + rounds && cookie.endpoint < first_endpoint);
}

void MessageLedger::open(const RoundWindow& window) {
    window_ = window;
    arrivals_ = 0;
    seen_.assign(window.size(), false);
}

void MessageLedger::check(const verbs::Arrival& arrival) {
    ++arrivals_;
    const verbs::PayloadReading reading = verbs::read_payload(arrival.payload, request_.token);
    if (reading.state == verbs::PayloadReading::State::blank) {
        early_.push_back(arrival);
    } else {
        judge(arrival, reading);
    }
}

void MessageLedger::judge(const verbs::Arrival& arrival, const verbs::PayloadReading& reading) {
    verbs::Faults& faults = report_.faults;
    const verbs::Cookie cookie = reading.cookie;
    const std::optional<size_t> index = window_.index_of(cookie);
    verbs::blank_payload(arrival.payload);
    if (reading.state != verbs::PayloadReading::State::intact) {
        faults.note(&verbs::Faults::corrupt,
                    fmt::format("Wrong payload in receive {} of endpoint {}.", arrival.sequence,
                                arrival.endpoint));
    } else if (!request_.shared_qp && cookie.endpoint != arrival.endpoint) {
        faults.note(&verbs::Faults::invalid,
                    fmt::format("Invalid message: endpoint {} got the one for {}.",
                                arrival.endpoint, cookie_text(cookie)));
    } else if (index && !seen_[*index]) {
        seen_[*index] = true;
        ++report_.total_messages;
    } else if (index || (cookie.endpoint < request_.endpoints && window_.comes_after(cookie))) {
        faults.note(&verbs::Faults::duplicated,
                    fmt::format("Duplicated message for {}.", cookie_text(cookie)));
    } else {
        faults.note(&verbs::Faults::invalid,
                    fmt::format("Invalid message: nothing was sent for {}.", cookie_text(cookie)));
    }
}

void MessageLedger::close() {
    verbs::Faults& faults = report_.faults;
    for (const verbs::Arrival& arrival : std::exchange(early_, {})) {
        judge(arrival, verbs::read_payload(arrival.payload, request_.token));
        if (faults.none()) {
            faults.note(&verbs::Faults::invalid,
                        fmt::format("Invalid completion on endpoint {}: it came before its data.",
                                    arrival.endpoint));
        }
    }
    // A message that came garbled has been counted as that.
    const size_t came =
        faults.corrupt + faults.invalid == 0 ? std::ranges::count(seen_, true) : arrivals_;
    if (came < window_.size()) {
        const size_t missing = window_.size() - came;
        const verbs::Cookie first = window_.at(std::ranges::find(seen_, false) - seen_.begin());
        faults.note(
            &verbs::Faults::lost,
            fmt::format("Lost the message or receive completion for {}{}.", cookie_text(first),
                        missing > 1 ? fmt::format(", and {} more", missing - 1) : ""),
            missing);
    }
}

}  // namespace mcg::scale
