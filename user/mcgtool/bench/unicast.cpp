// SPDX-License-Identifier: GPL-2.0-only
// The ud, send, write and read tests, as a stream and as a ping-pong.
#include <algorithm>
#include <atomic>

#include "mcgtool/bench/timed_loop.hpp"
#include "verbs/endpoints.hpp"
#include "verbs/payload.hpp"

namespace mcg::bench {
namespace {

constexpr uint32_t kPingQueueDepth = 32;
// Past this a copy by the CPU costs more than the device's fetch saves.
constexpr uint32_t kLargestInline = 192;
// So that the device and the CPU never write the same one.
constexpr uint32_t kCacheLine = 64;
// One doorbell and one completion serve a whole chain. Two chains or more stay in the pipeline,
// and a chain of large messages is short, so that the window closes near its deadline.
constexpr uint32_t kChainBytes = 2 << 20;

// A write may land while its buffer's receive is still missing, so there is one to spare.
uint32_t receive_buffers(const peer::TestRequest& request, uint32_t receive_depth) {
    return request.inspects() ? receive_depth + 1 : 1;
}

// Only the buffer that the test is about is open to the peer, and only for that.
int remote_access(const peer::VerbsTestEnd& end) {
    if (end.request.test == peer::TestKind::write && (!end.is_client() || end.request.latency)) {
        return IBV_ACCESS_REMOTE_WRITE;
    }
    return end.request.test == peer::TestKind::read && !end.is_client() ? IBV_ACCESS_REMOTE_READ
                                                                        : 0;
}

ibv_wr_opcode opcode_for(const peer::TestRequest& request) {
    if (request.test == peer::TestKind::write) {
        return request.inspects() ? IBV_WR_RDMA_WRITE_WITH_IMM : IBV_WR_RDMA_WRITE;
    }
    return request.test == peer::TestKind::read ? IBV_WR_RDMA_READ : IBV_WR_SEND;
}

// Whether the test's messages complete at the end that they go to. To see an RDMA write, that end
// needs immediate data.
bool uses_receives(const peer::TestRequest& request) {
    return opcode_for(request) == IBV_WR_SEND || opcode_for(request) == IBV_WR_RDMA_WRITE_WITH_IMM;
}

bool is_paced(const peer::TestRequest& request) {
    return request.test == peer::TestKind::ud && !request.latency;
}

struct Depths {
    uint32_t sends = 0;
    uint32_t receives = 0;
};

Depths queue_depths(const peer::VerbsTestEnd& end) {
    const peer::TestRequest& request = end.request;
    const uint32_t receives = uses_receives(request) ? end.receive_depth() : 0;
    if (request.latency) {
        return {request.test == peer::TestKind::read ? 1 : kPingQueueDepth, receives};
    }
    // A credit covers all before it, so a few in flight are enough.
    constexpr uint32_t kMostCredits = 64;
    const uint32_t credits =
        is_paced(request) ? std::min(4 * end.result.depth.value, kMostCredits) : 0;
    return end.is_client() ? Depths{choose_backlog(request, end.ours, end.theirs).value, credits}
                           : Depths{credits, receives};
}

verbs::EndpointShape connection_shape(const peer::VerbsTestEnd& end) {
    const peer::TestRequest& request = end.request;
    const Depths depths = queue_depths(end);
    const bool reading = request.test == peer::TestKind::read;
    const bool sends_differ = reading ? request.inspects() : request.verify && !request.latency;
    // A credit is empty.
    const bool paced = is_paced(request);
    const uint32_t send_bytes = paced && !end.is_client() ? 0 : request.size;
    const uint32_t receive_bytes = paced && end.is_client() ? 0 : request.size;
    return {.transport = request.transport(),
            .sends = {depths.sends, send_bytes, sends_differ ? depths.sends : 1},
            .receives = {depths.receives, receive_bytes, receive_buffers(request, depths.receives)},
            .alignment = kCacheLine,
            .longest_chain = std::max(std::min(depths.sends / 2, kChainBytes / request.size), 1U),
            .signals_every_send = false,
            // In a stream the fetches overlap, and the copy only slows the posting CPU.
            .inlines = request.latency && !reading && request.size <= kLargestInline,
            .remote_access = remote_access(end)};
}

// One end's QP in the ud, send, write and read tests, connected to the other's.
//
// Nothing in UD holds a sender back, so a UD stream is paced: a chain's last message carries the
// count so far as immediate data, and the receiver returns it in an empty message as a credit.
class Connection {
public:
    // Posts the receives and exchanges addresses.
    explicit Connection(peer::VerbsTestEnd& end)
        : request_(end.request),
          faults_(end.faults()),
          paced_(is_paced(request_)),
          takes_credits_(paced_ && end.is_client()),
          endpoint_(end.port, connection_shape(end), faults_) {
        verbs::QueuePair& pair = endpoint_.pair(endpoint_.add());
        if (request_.verify && remote_access(end) == IBV_ACCESS_REMOTE_READ) {
            verbs::write_payload(endpoint_.receive_buffer(0, 0), request_.token, {});
        }
        const verbs::RemoteBuffers ours =
            remote_access(end) != 0 ? endpoint_.exposed_buffers(0) : verbs::RemoteBuffers{};
        const peer::TargetAddress theirs =
            end.channel.exchange(peer::TargetAddress{pair.number(), ours.address, ours.key});
        if (request_.transport() == verbs::Transport::rc) {
            pair.connect(end.theirs.port, theirs.qpn);
        } else {
            address_ = create_address_handle(end.port, unicast_path(end.port, end.theirs.port));
        }
        destination_ = {address_.get(), theirs.qpn, {theirs.buffer, theirs.key}};
        if (request_.test == peer::TestKind::write) {
            destination_.buffers.count = receive_buffers(request_, end.receive_depth());
        }
    }

    const verbs::EndpointShape& shape() const { return endpoint_.shape(); }

    // Starts so many sends, writes or reads.
    void start(uint32_t messages, bool signalled) {
        const uint64_t total = started() + messages;
        if (request_.verify && request_.test != peer::TestKind::read) {
            for (uint64_t sequence = started(); sequence < total; ++sequence) {
                verbs::write_payload(endpoint_.send_buffer(0, sequence), request_.token,
                                     verbs::Cookie::unpack(sequence));
            }
        }
        const auto count = paced_ ? std::optional(static_cast<uint32_t>(total)) : std::nullopt;
        endpoint_.post_sends(0, destination_, {messages, opcode_for(request_), signalled, count});
    }

    // Takes the completions that are ready, inspects each message, and returns credit.
    verbs::PollCounts poll() {
        const uint64_t done = endpoint_.sends(0).done;
        const verbs::PollCounts polled =
            endpoint_.poll([this](const verbs::Arrival& arrival) { receive(arrival); });
        if (request_.test == peer::TestKind::read && request_.inspects()) {
            for (uint64_t sequence = done; sequence < done + polled.sent; ++sequence) {
                inspect(endpoint_.send_buffer(0, sequence), request_, 0, faults_);
            }
        }
        if (!takes_credits_ && credit_ != credit_returned_ && in_flight() < shape().sends.depth) {
            endpoint_.post_sends(0, destination_, {.immediate = credit_});
            credit_returned_ = credit_;
        }
        return polled;
    }

    uint64_t started() const { return endpoint_.sends(0).posted; }
    uint32_t in_flight() const { return endpoint_.sends(0).pending(); }
    // In a paced stream, the messages that the receiver may not have taken yet.
    uint32_t uncredited() const { return paced_ ? static_cast<uint32_t>(started()) - credit_ : 0; }
    void forget_uncredited() { credit_ = static_cast<uint32_t>(started()); }
    // For a ping-pong of plain RDMA writes, which watches memory.
    std::byte& last_byte_out() const { return endpoint_.send_buffer(0, 0).back(); }
    std::byte& last_byte_in() const { return endpoint_.receive_buffer(0, 0).back(); }

private:
    void receive(const verbs::Arrival& arrival) {
        if (paced_) {
            credit_ = arrival.immediate.value_or(credit_);
        }
        if (request_.inspects() && !takes_credits_ && arrival.has_right_length) {
            const bool in_order = request_.transport() == verbs::Transport::rc;
            inspect(arrival.payload, request_,
                    in_order ? std::optional(arrival.sequence) : std::nullopt, faults_);
        }
    }

    const peer::TestRequest& request_;
    verbs::Faults& faults_;
    bool paced_;
    bool takes_credits_;
    verbs::Handle<ibv_ah> address_;
    verbs::Endpoints endpoint_;
    verbs::Destination destination_;
    uint32_t credit_ = 0;
    uint32_t credit_returned_ = 0;
};

// After this long, the messages or their credits are taken for lost.
constexpr auto kCreditTimeout = std::chrono::seconds(1);

void keep_pipeline_full(peer::VerbsTestEnd& end, Connection& connection, TimedLoop& loop) {
    const uint32_t depth = connection.shape().sends.depth;
    const uint32_t chain = connection.shape().longest_chain;
    const uint32_t window = end.receive_depth();
    verbs::PollBackoff credit_backoff(kCreditTimeout);
    while (loop.wants_more(connection.started()) || connection.in_flight() != 0) {
        while (loop.wants_more(connection.started())) {
            const uint64_t messages =
                std::min<uint64_t>(chain, end.request.most_messages() - connection.started());
            if (connection.in_flight() + messages > depth ||
                connection.uncredited() + messages > window) {
                break;
            }
            connection.start(static_cast<uint32_t>(messages), true);
        }
        const verbs::PollCounts polled = connection.poll();
        if (polled.sent != 0) {
            loop.count(polled.sent, polled.completions);
        }
        if (end.faults().ends_traffic()) {
            break;
        }
        if (polled.completions != 0) {
            credit_backoff.renew();
        } else if (connection.in_flight() != 0) {
            if (!loop.await("completion")) {
                break;
            }
        } else if (!credit_backoff.wait()) {
            connection.forget_uncredited();
        }
    }
}

constexpr uint32_t kPingsPerSignal = kPingQueueDepth / 2;

class VerbsPath final : public PingPongPath {
public:
    explicit VerbsPath(peer::VerbsTestEnd& end)
        : reading_(end.request.test == peer::TestKind::read),
          watches_memory_(!reading_ && !uses_receives(end.request)),
          connection_(end) {}

    void send() override {
        if (watches_memory_) {
            connection_.last_byte_out() = mark(connection_.started());
        }
        connection_.start(1, reading_ || connection_.started() % kPingsPerSignal == 0);
    }

    bool take_arrival() override {
        const verbs::PollCounts polled = connection_.poll();
        arrived_ += reading_ ? polled.sent : polled.received;
        if (watches_memory_ &&
            std::atomic_ref(connection_.last_byte_in()).load(std::memory_order_acquire) ==
                mark(arrived_)) {
            ++arrived_;
        }
        // Until a send completes there may be no room for another.
        if (arrived_ == taken_ || connection_.in_flight() >= kPingQueueDepth) {
            return false;
        }
        ++taken_;
        return true;
    }

private:
    // Never zero, which the buffer holds at first, and never the same twice in a row.
    static std::byte mark(uint64_t sequence) { return static_cast<std::byte>(sequence % 255 + 1); }

    bool reading_;
    bool watches_memory_;
    Connection connection_;
    uint64_t arrived_ = 0;
    uint64_t taken_ = 0;
};

}  // namespace

void run_unicast(peer::VerbsTestEnd& end) {
    if (end.request.latency) {
        VerbsPath path(end);
        play_ping_pong(end, path);
        return;
    }
    Connection connection(end);
    TimedLoop loop(end);
    if (end.is_client()) {
        keep_pipeline_full(end, connection, loop);
    } else if (uses_receives(end.request)) {
        loop.serve([&connection] { return connection.poll().received; });
    } else {
        loop.stand_by();
    }
    loop.finish();
}

}  // namespace mcg::bench
