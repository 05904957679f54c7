// SPDX-License-Identifier: GPL-2.0-only
#include "lib/measure/link.hpp"

#include <endian.h>
#include <fmt/core.h>

#include "lib/verbs/payload.hpp"

namespace mcg {
namespace {

// Past this a copy by the CPU costs more than the device's fetch saves.
constexpr uint32_t kLargestInline = 192;
constexpr uint32_t kLargestPoll = 256;
constexpr uint64_t kReceiveBit = uint64_t{1} << 63;

// A write may land while the slot's receive is still missing, so there is one slot to spare.
uint32_t receive_slots(const Request& request, uint32_t receive_depth) {
    return request.inspects() ? receive_depth + 1 : 1;
}

uint32_t incoming_slots(const Request& request, const Link::Shape& shape) {
    return receive_slots(request,
                         request.test == Test::read ? shape.send_depth : shape.receive_depth);
}

uint32_t outgoing_slots(const Request& request, const Link::Shape& shape) {
    return request.verify && request.test != Test::read && !request.latency
               ? std::max(shape.send_depth, 1U)
               : 1;
}

// Only the buffer that the test is about is open to the peer, and only for that.
int remote_access(const VerbsEnd& end) {
    if (end.request.test == Test::write && (!end.is_client() || end.request.latency)) {
        return IBV_ACCESS_REMOTE_WRITE;
    }
    return end.request.test == Test::read && !end.is_client() ? IBV_ACCESS_REMOTE_READ : 0;
}

ibv_wr_opcode opcode_for(const Request& request) {
    if (request.test == Test::write) {
        return request.inspects() ? IBV_WR_RDMA_WRITE_WITH_IMM : IBV_WR_RDMA_WRITE;
    }
    return request.test == Test::read ? IBV_WR_RDMA_READ : IBV_WR_SEND;
}

QueueShape queues_for(const VerbsEnd& end, const Link::Shape& shape) {
    const Request& request = end.request;
    // In a stream the fetches overlap, and the copy only slows the posting CPU.
    const bool inlines =
        request.latency && request.test != Test::read && request.size <= kLargestInline;
    return {.transport = request.transport(),
            .send_depth = shape.send_depth,
            .receive_depth = shape.receive_depth,
            .inline_bytes = inlines ? request.size : 0,
            .remote_access = remote_access(end)};
}

}  // namespace

Slots::Slots(const Port& port, uint32_t count, uint32_t header, uint32_t size, int remote_access)
    : count_(count),
      header_(header),
      size_(size),
      memory_(port, count * stride_for(size_t{header} + size), remote_access) {}

bool Link::uses_receives(const Request& request) {
    return opcode_for(request) == IBV_WR_SEND || opcode_for(request) == IBV_WR_RDMA_WRITE_WITH_IMM;
}

Link::Link(VerbsEnd& end, const Shape& shape)
    : request_(end.request),
      tally_(end.tally()),
      paced_(is_paced(request_)),
      takes_credits_(paced_ && end.is_client()),
      send_depth_(shape.send_depth),
      outgoing_(end.port, outgoing_slots(request_, shape), 0, request_.size,
                remote_access(end) & IBV_ACCESS_REMOTE_READ),
      incoming_(end.port, incoming_slots(request_, shape), header_bytes(request_.transport()),
                request_.size, remote_access(end) & IBV_ACCESS_REMOTE_WRITE),
      completions_(end.port, std::max(shape.send_depth + shape.receive_depth, 1U)),
      pair_(end.port, completions_, queues_for(end, shape)),
      sends_(shape.longest_chain),
      send_segments_(shape.longest_chain),
      receives_(kLargestPoll),
      receive_segments_(kLargestPoll),
      batch_(kLargestPoll) {
    if (request_.verify) {
        write_payload(outgoing_.message(0), request_.token, {});
    }
    for (size_t i = 0; i < receives_.size(); ++i) {
        receive_segments_[i] = incoming_.segment(0);
        receives_[i] = {.next = i + 1 < receives_.size() ? &receives_[i + 1] : nullptr,
                        .sg_list = &receive_segments_[i],
                        .num_sge = 1};
    }
    while (receives_posted_ < shape.receive_depth) {
        post_receives(
            std::min(shape.receive_depth - static_cast<uint32_t>(receives_posted_), kLargestPoll));
    }

    Place ours{.qpn = pair_.number()};
    if (remote_access(end) != 0) {
        const Slots& exposed = request_.test == Test::read ? outgoing_ : incoming_;
        ours.buffer = exposed.segment(0).addr;
        ours.key = exposed.remote_key();
    }
    const Place theirs = end.channel.exchange(ours);
    if (request_.transport() == Transport::rc) {
        pair_.connect(end.theirs.port, theirs.qpn);
    } else if (shape.send_depth != 0) {
        address_ = create_address_handle(end.port, unicast_path(end.port, end.theirs.port));
    }
    remote_buffer_ = theirs.buffer;
    if (request_.test == Test::write) {
        remote_slots_ = receive_slots(
            request_, choose_receive_depth(request_, end.result.depth, end.server_offer()));
    }
    build_chains(theirs);
}

void Link::build_chains(const Place& theirs) {
    const Slots& local = request_.test == Test::read ? incoming_ : outgoing_;
    for (size_t i = 0; i < sends_.size(); ++i) {
        send_segments_[i] = local.segment(0);
        sends_[i] = {.next = i + 1 < sends_.size() ? &sends_[i + 1] : nullptr,
                     .sg_list = &send_segments_[i],
                     .num_sge = 1,
                     .opcode = opcode_for(request_),
                     .send_flags = pair_.inline_bytes() != 0 ? unsigned{IBV_SEND_INLINE} : 0};
        if (request_.transport() == Transport::ud) {
            sends_[i].wr.ud = {address_.get(), theirs.qpn, kQkey};
        } else {
            sends_[i].wr.rdma = {theirs.buffer, theirs.key};
        }
    }
}

// A short chain is the tail of the full one, so that no link ever changes.
void Link::start(uint32_t messages, bool signalled) {
    const size_t first = sends_.size() - messages;
    for (size_t i = first; request_.inspects() && i < sends_.size(); ++i) {
        const uint64_t sequence = started_ + i - first;
        const bool reading = request_.test == Test::read;
        send_segments_[i] = (reading ? incoming_ : outgoing_).segment(sequence);
        if (request_.verify && !reading) {
            write_payload(outgoing_.message(sequence), request_.token, Cookie::unpack(sequence));
        }
        if (request_.test == Test::write) {
            sends_[i].wr.rdma.remote_addr =
                remote_buffer_ + sequence % remote_slots_ * Slots::stride_for(request_.size);
        }
    }
    started_ += messages;
    ibv_send_wr& last = sends_.back();
    last.wr_id = started_;
    if (paced_) {
        last.opcode = IBV_WR_SEND_WITH_IMM;
        last.imm_data = htobe32(static_cast<uint32_t>(started_));
    }
    last.send_flags = (last.send_flags & ~IBV_SEND_SIGNALED) | (signalled ? IBV_SEND_SIGNALED : 0);
    pair_.post(sends_[first]);
}

void Link::post_receives(uint32_t count) {
    const size_t first = receives_.size() - count;
    for (size_t i = first; i < receives_.size(); ++i, ++receives_posted_) {
        receives_[i].wr_id = kReceiveBit | receives_posted_;
        if (incoming_.count() > 1) {
            receive_segments_[i] = incoming_.segment(receives_posted_);
        }
    }
    pair_.post(receives_[first]);
}

void Link::return_credit() {
    ibv_send_wr credit{.wr_id = ++started_,
                       .opcode = IBV_WR_SEND_WITH_IMM,
                       .send_flags = IBV_SEND_SIGNALED,
                       .imm_data = htobe32(credit_),
                       .wr = sends_.back().wr};
    pair_.post(credit);
    credit_returned_ = credit_;
}

Link::Harvest Link::harvest() {
    const uint64_t done_before = done_;
    Harvest harvest;
    for (const ibv_wc& completion : completions_.poll(batch_)) {
        ++harvest.completions;
        if (completion.status != IBV_WC_SUCCESS) {
            tally_.note(&Tally::errors, describe_failure(completion));
            harvest.failed = true;
        } else if ((completion.opcode & IBV_WC_RECV) == 0) {
            harvest.failed = !finish_sends(completion);
        } else {
            harvest.failed = !finish_receive(completion);
            harvest.received += harvest.failed ? 0 : 1;
        }
        if (harvest.failed) {
            break;
        }
    }
    if (harvest.received != 0 && !harvest.failed) {
        post_receives(harvest.received);
    }
    if (!takes_credits_ && credit_ != credit_returned_ && in_flight() < send_depth_) {
        return_credit();
    }
    harvest.sent = done_ - done_before;
    return harvest;
}

bool Link::finish_sends(const ibv_wc& completion) {
    if (completion.wr_id <= done_ || completion.wr_id > started_) {
        const bool again = completion.wr_id <= done_;
        tally_.note(
            again ? &Tally::duplicated : &Tally::invalid,
            fmt::format("A completion was {}: it names request {}, with {} done of {}.",
                        again ? "duplicated" : "invalid", completion.wr_id, done_, started_));
        return false;
    }
    if (request_.test == Test::read && request_.inspects()) {
        for (uint64_t sequence = done_; sequence < completion.wr_id; ++sequence) {
            inspect(incoming_.message(sequence), request_, 0, tally_);
        }
    }
    done_ = completion.wr_id;
    return true;
}

bool Link::finish_receive(const ibv_wc& completion) {
    if (completion.wr_id != (kReceiveBit | received_)) {
        tally_.note(&Tally::invalid,
                    fmt::format("A completion was invalid: receive {} was due.", received_));
        return false;
    }
    if (paced_ && (completion.wc_flags & IBV_WC_WITH_IMM) != 0) {
        credit_ = be32toh(completion.imm_data);
    }
    if (!takes_credits_) {
        check_message(completion);
    }
    ++received_;
    return true;
}

void Link::check_message(const ibv_wc& completion) {
    const Transport transport = request_.transport();
    if (completion.byte_len != header_bytes(transport) + request_.size) {
        tally_.note(&Tally::corrupt,
                    fmt::format("A message had a wrong length: {} bytes, not {}.",
                                completion.byte_len, header_bytes(transport) + request_.size));
    } else if (request_.inspects()) {
        inspect(incoming_.message(received_), request_,
                transport == Transport::rc ? std::optional(received_) : std::nullopt, tally_);
    }
}

}  // namespace mcg
