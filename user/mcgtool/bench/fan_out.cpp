// SPDX-License-Identifier: GPL-2.0-only
// The client sends to a group of the server's QPs. The server answers with unicast datagrams: to
// pace the stream, so that a loss is the fabric's and not a missing buffer, and to time a message.
#include <fmt/format.h>

#include <algorithm>

#include "mcgtool/bench/timed_loop.hpp"
#include "verbs/endpoints.hpp"
#include "verbs/group.hpp"
#include "verbs/payload.hpp"

namespace mcg::bench {
namespace {

// A message's cookie is its kind and its number, from 1. An answer's cookie is the nanoseconds
// from the first member to the last, or kNotTimed, and the number that it answers.
constexpr uint32_t kStreamed = 0;
constexpr uint32_t kTimed = 1;
constexpr uint32_t kGreeting = 2;
constexpr uint32_t kNotTimed = UINT32_MAX;
constexpr uint32_t kAnswerDepth = 64;
// An answer that takes longer is taken for lost.
constexpr auto kAnswerTimeout = std::chrono::milliseconds(500);
constexpr auto kGreetingInterval = std::chrono::milliseconds(100);

bool is_after(uint32_t sequence, uint32_t other) {
    return static_cast<int32_t>(sequence - other) > 0;
}

// Without --verify only the cookie is written and read.
std::span<std::byte> checked_part(std::span<std::byte> message, const peer::TestRequest& request) {
    return request.verify ? message : message.first(verbs::kSmallestPayload);
}

class GroupSender {
public:
    explicit GroupSender(peer::VerbsTestEnd& end)
        : end_(end),
          depth_(end.result.depth.value),
          groups_(end.port, {.join = end.request.join}, end.channel.stop()),
          endpoint_(end.port,
                    {.sends = {depth_, end.request.size},
                     .receives = {depth_ + kAnswerDepth, verbs::kSmallestPayload},
                     .partition = groups_.partition()},
                    end.faults()) {
        end.result.partition = groups_.infiniband_partition();
        const uint32_t qpn = endpoint_.pair(endpoint_.add()).number();
        const peer::TargetAddress theirs = end.channel.exchange(peer::TargetAddress{.qpn = qpn});
        if (!theirs.gid.is_multicast()) {
            throw Error::failed("the server named a group that is not multicast.");
        }
        route_.emplace(end.port,
                       end.request.join ? groups_.open(theirs.gid) : verbs::Group{theirs.gid});
    }

    void greet() {
        send({kGreeting, 0});
        verbs::PollBackoff backoff(end_.channel.timeout());
        while (endpoint_.poll().sent == 0 && end_.faults().errors == 0 && backoff.wait()) {
            end_.channel.attend(Clock::now());
        }
    }

    void stream(TimedLoop& loop) {
        verbs::PollBackoff backoff(kAnswerTimeout);
        while (loop.wants_more(started_) && end_.faults().errors == 0) {
            while (loop.wants_more(started_) && in_flight() < depth_ &&
                   static_cast<uint32_t>(started_) - answered_ < depth_) {
                send_next(kStreamed);
            }
            if (listen(loop)) {
                backoff.renew();
            } else if (in_flight() != 0) {
                loop.await("completion");
            } else if (!backoff.wait()) {
                answered_ = static_cast<uint32_t>(started_);
                backoff.renew();
            }
        }
    }

    // The hosts' clocks differ, so the way out is taken to be half of the round trip, once the time
    // that the server waited for its last member is taken off.
    void time_messages(TimedLoop& loop) {
        const peer::TestRequest& request = end_.request;
        const Clock::time_point deadline =
            Clock::now() +
            std::chrono::milliseconds(request.milliseconds / (request.latency ? 1 : 4));
        traffic::Histogram first;
        traffic::Histogram last;
        // Let the stream run dry first.
        for (verbs::PollBackoff backoff(kAnswerTimeout);
             answered_ != static_cast<uint32_t>(started_) && backoff.wait();) {
            listen(loop);
        }
        for (uint64_t tries = 0; tries < request.most_messages() && end_.faults().errors == 0 &&
                                 (tries == 0 || Clock::now() < deadline);
             ++tries) {
            spread_.reset();
            const Clock::time_point start = Clock::now();
            send_next(kTimed);
            for (verbs::PollBackoff backoff(kAnswerTimeout);
                 !spread_ && (listen(loop) || backoff.wait());) {
            }
            if (const uint64_t round_trip = nanoseconds_between(start, Clock::now()); spread_) {
                const uint64_t way_out =
                    (round_trip - std::min<uint64_t>(*spread_, round_trip)) / 2;
                first.record(way_out);
                last.record(way_out + *spread_);
            }
            wait_for_sends(loop);
        }
        end_.result.latency = first.summary();
        end_.result.last_member_latency = last.summary();
    }

    void wait_for_sends(TimedLoop& loop) {
        while (in_flight() != 0 && end_.faults().errors == 0 && loop.await("completion")) {
            listen(loop);
        }
    }

private:
    void send(verbs::Cookie cookie) {
        verbs::write_payload(checked_part(endpoint_.next_send_buffer(0), end_.request),
                             end_.request.token, cookie);
        endpoint_.post_sends(0, route_->destination());
    }

    void send_next(uint32_t kind) { send({kind, static_cast<uint32_t>(++started_)}); }
    uint32_t in_flight() const { return endpoint_.sends(0).pending(); }

    // Returns whether an answer came.
    bool listen(TimedLoop& loop) {
        const verbs::PollCounts polled = endpoint_.poll([this](const verbs::Arrival& arrival) {
            const verbs::PayloadReading answer =
                verbs::read_payload(arrival.payload, end_.request.token);
            if (answer.state != verbs::PayloadReading::State::intact) {
                return;
            }
            answered_ =
                is_after(answer.cookie.sequence, answered_) ? answer.cookie.sequence : answered_;
            if (answer.cookie.sequence == static_cast<uint32_t>(started_) &&
                answer.cookie.endpoint != kNotTimed) {
                spread_ = answer.cookie.endpoint;
            }
        });
        if (polled.sent != 0) {
            loop.count(polled.sent, polled.sent);
        }
        return polled.received != 0;
    }

    peer::VerbsTestEnd& end_;
    uint32_t depth_;
    verbs::Groups groups_;
    verbs::Endpoints endpoint_;
    std::optional<verbs::GroupRoute> route_;
    uint64_t started_ = 0;
    uint32_t answered_ = 0;
    std::optional<uint32_t> spread_;
};

class GroupReceivers {
public:
    // A member has twice the pipeline's depth: one that was polled early in a pass may be a whole
    // one behind.
    explicit GroupReceivers(peer::VerbsTestEnd& end)
        : end_(end),
          groups_(end.port, {.join = end.request.join, .seed = verbs::random_token()},
                  end.channel.stop()),
          members_(end.port,
                   {.receives = {2 * end.result.depth.value, end.request.size},
                    .block = end.request.members,
                    .partition = groups_.partition()},
                   end.faults()),
          answers_(
              end.port,
              {.sends = {kAnswerDepth, verbs::kSmallestPayload}, .partition = groups_.partition()},
              end.faults()),
          client_address_(create_address_handle(end.port, unicast_path(end.port, end.theirs.port))),
          last_heard_(end.request.members) {
        // The server chooses the group, so that no client can have it fill one that is in use.
        const verbs::Group group = groups_.open_fresh();
        route_.emplace(end.port, group);
        answers_.add();
        while (members_.size() < end.request.members) {
            end.channel.attend(Clock::now());
            const uint32_t member = members_.add();
            if (const int error = members_.pair(member).attach(group.mgid, group.mlid)) {
                throw call_failed(ErrorKind::failed,
                                  fmt::format("ibv_attach_mcast of member {}", member + 1), error,
                                  "'mcgtool attach' tells why, and which setting would help.");
            }
        }
        client_ = {client_address_.get(),
                   end.channel.exchange(peer::TargetAddress{.gid = group.mgid}).qpn};
    }

    // Returns how many messages arrived.
    size_t listen(TimedLoop& loop) {
        const size_t arrived = collect();
        if (newest_kind_ == kTimed && !end_.request.latency) {
            loop.close();
        } else if (newest_kind_ == kStreamed && newest_ != answered_) {
            answer(kNotTimed, newest_);
        }
        answers_.poll();
        return arrived;
    }

    bool hears_greeting() {
        for (verbs::PollBackoff backoff(kGreetingInterval); greetings_ == 0 && backoff.wait();) {
            collect();
        }
        return greetings_ != 0;
    }

private:
    // Returns how many of the test's messages arrived.
    size_t collect() {
        const size_t before = greetings_;
        const verbs::PollCounts polled =
            members_.poll([this](const verbs::Arrival& arrival) { receive(arrival); });
        return polled.received - (greetings_ - before);
    }

    void receive(const verbs::Arrival& arrival) {
        const peer::TestRequest& request = end_.request;
        if (!arrival.has_right_length) {
            return;
        }
        const verbs::PayloadReading reading =
            verbs::read_payload(checked_part(arrival.payload, request), request.token);
        if (request.touch && !request.verify) {
            inspect(arrival.payload, request, std::nullopt, end_.faults());
        }
        const uint32_t sequence = reading.cookie.sequence;
        if (reading.state != verbs::PayloadReading::State::intact) {
            end_.faults().note(&verbs::Faults::corrupt, "A message had a wrong payload.");
        } else if (reading.cookie.endpoint == kGreeting) {
            ++greetings_;
        } else if (!is_after(sequence, std::exchange(last_heard_[arrival.endpoint], sequence))) {
            end_.faults().note(&verbs::Faults::duplicated,
                               fmt::format("Message {} was duplicated.", sequence));
        } else if (is_after(sequence, newest_)) {
            newest_ = sequence;
            newest_kind_ = reading.cookie.endpoint;
            copies_of_newest_ = 0;
            newest_arrival_ = newest_kind_ == kTimed ? Clock::now() : Clock::time_point();
        }
        if (newest_kind_ == kTimed && sequence == newest_ &&
            ++copies_of_newest_ == members_.size()) {
            const uint64_t spread =
                members_.size() > 1 ? nanoseconds_between(newest_arrival_, Clock::now()) : 0;
            answer(static_cast<uint32_t>(std::min<uint64_t>(spread, kNotTimed - 1)), sequence);
        }
    }

    void answer(uint32_t spread, uint32_t sequence) {
        if (answers_.sends(0).pending() < kAnswerDepth) {
            verbs::write_payload(answers_.next_send_buffer(0), end_.request.token,
                                 {spread, sequence});
            answers_.post_sends(0, client_);
            answered_ = sequence;
        }
    }

    peer::VerbsTestEnd& end_;
    verbs::Groups groups_;
    verbs::Endpoints members_;
    verbs::Endpoints answers_;
    std::optional<verbs::GroupRoute> route_;
    verbs::Handle<ibv_ah> client_address_;
    verbs::Destination client_;
    std::vector<uint32_t> last_heard_;
    size_t greetings_ = 0;
    uint32_t newest_ = 0;
    uint32_t newest_kind_ = kStreamed;
    uint32_t copies_of_newest_ = 0;
    Clock::time_point newest_arrival_;
    uint32_t answered_ = 0;
};

// The subnet manager answers a join before it programs the switches, so a joined group is greeted
// until it is heard. If it never is, the test reports the loss.
void await_route(peer::VerbsTestEnd& end, const std::function<bool()>& is_heard) {
    const Clock::time_point deadline = Clock::now() + end.channel.timeout();
    for (bool ready = !end.request.join; !ready;) {
        const bool ours = is_heard() || Clock::now() >= deadline;
        ready = end.channel.exchange(peer::Barrier{ours}).proceed || ours;
    }
}

}  // namespace

void run_fan_out(peer::VerbsTestEnd& end) {
    if (end.is_client()) {
        GroupSender sender(end);
        end.result.member_limit = end.theirs.qps_per_group;
        await_route(end, [&sender] {
            sender.greet();
            return false;
        });
        TimedLoop loop(end);
        if (!end.request.latency) {
            sender.stream(loop);
            sender.wait_for_sends(loop);
            loop.close();
        }
        sender.time_messages(loop);
        loop.finish();
        return;
    }
    GroupReceivers receivers(end);
    await_route(end, [&receivers] { return receivers.hears_greeting(); });
    TimedLoop loop(end);
    loop.serve([&] { return receivers.listen(loop); }, end.request.members);
    loop.finish();
}

}  // namespace mcg::bench
