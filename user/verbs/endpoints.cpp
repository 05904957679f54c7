// SPDX-License-Identifier: GPL-2.0-only
#include "verbs/endpoints.hpp"

#include <endian.h>
#include <fmt/format.h>

#include <array>
#include <cerrno>

namespace mcg::verbs {
namespace {

constexpr size_t kLargestPoll = 256;
constexpr size_t kLongestReceiveChain = 32;

}  // namespace

Endpoints::Endpoints(const Port& port, const EndpointShape& shape, Faults& faults)
    : port_(port),
      shape_(shape),
      faults_(faults),
      ledger_(shape.signals_every_send, faults),
      chain_(shape.longest_chain),
      chain_segments_(shape.longest_chain * shape.segments),
      batch_(kLargestPoll) {
    const auto most_entries = static_cast<uint32_t>(port.limits().max_cqe);
    if (most_entries != 0 && shape.block_requests() > most_entries) {
        shape_.block = std::max(most_entries / (shape.sends.depth + shape.receives.depth), 1U);
    }
}

void Endpoints::add_block() {
    if (shape_.admits_strangers && blocks_.empty()) {
        overflow_ = Buffer(port_.domain(), bytes_of_mtu(IBV_MTU_4096));
    }
    const auto bytes = [this](const QueueShape& queue, size_t header) {
        return shape_.stride(header + queue.message_bytes) * queue.buffers * shape_.block;
    };
    Block block{Buffer(port_.domain(), bytes(shape_.sends, 0)),
                Buffer(port_.domain(), bytes(shape_.receives, shape_.header_bytes()),
                       shape_.remote_access)};
    const uint32_t entries = shape_.block_requests();
    block.completions.reset(
        ibv_create_cq(port_.context(), static_cast<int>(entries), nullptr, nullptr, 0));
    if (!block.completions) {
        constexpr size_t kLargestEntry = 64;
        throw diagnose_shortage(port_.domain(), "ibv_create_cq", errno, entries * kLargestEntry);
    }
    blocks_.push_back(std::move(block));
}

uint32_t Endpoints::add() {
    const uint32_t endpoint = size();
    if (endpoint / shape_.block == blocks_.size()) {
        add_block();
    }
    pairs_.push_back(std::make_unique<QueuePair>(port_, *block_of(endpoint).completions, shape_));
    ledger_.open(pair(endpoint).number());
    refill(endpoint);
    return endpoint;
}

int Endpoints::replace(uint32_t endpoint) {
    if (const int error = pair(endpoint).destroy()) {
        return error;
    }
    pairs_[endpoint] = std::make_unique<QueuePair>(port_, *block_of(endpoint).completions, shape_);
    ledger_.reopen(endpoint, pair(endpoint).number());
    refill(endpoint);
    return 0;
}

size_t Endpoints::offset(const QueueShape& queue, uint32_t header, uint32_t endpoint,
                         uint64_t sequence) const {
    const size_t buffer =
        size_t{endpoint % shape_.block} * queue.buffers + sequence % queue.buffers;
    return buffer * shape_.stride(size_t{header} + queue.message_bytes) + header;
}

std::span<std::byte> Endpoints::send_buffer(uint32_t endpoint, uint64_t sequence) const {
    const std::span<std::byte> memory = block_of(endpoint).send_memory.bytes();
    return memory.subspan(offset(shape_.sends, 0, endpoint, sequence), shape_.sends.message_bytes);
}

std::span<std::byte> Endpoints::receive_buffer(uint32_t endpoint, uint64_t sequence) const {
    const std::span<std::byte> memory = block_of(endpoint).receive_memory.bytes();
    return memory.subspan(offset(shape_.receives, shape_.header_bytes(), endpoint, sequence),
                          shape_.receives.message_bytes);
}

RemoteBuffers Endpoints::exposed_buffers(uint32_t endpoint) const {
    return {reinterpret_cast<uintptr_t>(receive_buffer(endpoint, 0).data()),
            block_of(endpoint).receive_memory.remote_key(), shape_.receives.buffers};
}

// The pieces are listed from the last to the first. Both ends do so, which restores the order,
// while a device that took the list for one run of memory would garble the message.
int Endpoints::scatter(const Buffer& memory, std::span<std::byte> message, uint32_t header,
                       ibv_sge* list) const {
    const std::span<std::byte> whole(message.data() - header, message.size() + header);
    int used = 0;
    if (whole.empty()) {
        return used;  // to a device, a segment of length 0 means 2 GiB
    }
    if (shape_.segments == 1) {
        list[used++] = memory.segment(whole);
        return used;
    }
    if (header != 0) {
        list[used++] = memory.segment(whole.first(header));
    }
    for (size_t piece = shape_.segments; piece > 0; --piece) {
        const size_t begin = message.size() * (piece - 1) / shape_.segments;
        const size_t end = message.size() * piece / shape_.segments;
        list[used++] = memory.segment(message.subspan(begin, end - begin));
    }
    return used;
}

void Endpoints::build_send(size_t link, uint32_t endpoint, uint64_t sequence, const Destination& to,
                           ibv_wr_opcode opcode) {
    ibv_sge* segments = &chain_segments_[link * shape_.segments];
    ibv_send_wr& request = chain_[link];
    request.next = link + 1 < chain_.size() ? &request + 1 : nullptr;
    request.sg_list = segments;
    request.num_sge =
        scatter(block_of(endpoint).send_memory, send_buffer(endpoint, sequence), 0, segments);
    request.opcode = opcode;
    request.send_flags = pair(endpoint).inlines() ? unsigned{IBV_SEND_INLINE} : 0;
    if (shape_.transport == Transport::ud) {
        request.wr.ud = {to.address, to.qpn, kQkey};
    } else {
        const size_t skip = sequence % to.buffers.count * shape_.stride(shape_.sends.message_bytes);
        request.wr.rdma = {to.buffers.address + skip, to.buffers.key};
    }
}

// A short chain is the tail of the longest. Where all requests are alike they are built only once.
void Endpoints::post_sends(uint32_t endpoint, const Destination& destination,
                           const SendChain& chain) {
    RequestCounts& counts = ledger_.account(endpoint).sends;
    const size_t first = chain_.size() - chain.length;
    const bool alike = shape_.sends.buffers == 1 && destination.buffers.count == 1;
    const std::tuple purpose(endpoint, destination, chain.opcode);
    if (!alike || chain_built_for_ != purpose) {
        for (size_t link = alike ? 0 : first; link < chain_.size(); ++link) {
            build_send(link, endpoint, counts.posted + link - first, destination, chain.opcode);
        }
        chain_built_for_ = purpose;
    }
    counts.posted += chain.length;
    ibv_send_wr& last = chain_.back();
    last.wr_id = CompletionLedger::request_id(endpoint, counts.posted - 1);
    last.opcode = chain.immediate ? IBV_WR_SEND_WITH_IMM : chain.opcode;
    last.imm_data = htobe32(chain.immediate.value_or(0));
    last.send_flags &= ~IBV_SEND_SIGNALED;
    last.send_flags |= chain.signalled ? IBV_SEND_SIGNALED : 0;
    pair(endpoint).post(chain_[first]);
}

void Endpoints::post_receives(uint32_t endpoint, uint32_t count) {
    RequestCounts& counts = ledger_.account(endpoint).receives;
    const Buffer& memory = block_of(endpoint).receive_memory;
    std::array<ibv_recv_wr, kLongestReceiveChain> requests;
    std::array<std::array<ibv_sge, kMostSegments + 2>, kLongestReceiveChain> segments;
    while (count > 0) {
        const size_t length = std::min<size_t>(count, requests.size());
        for (size_t link = 0; link < length; ++link, --count, ++counts.posted) {
            ibv_sge* list = segments[link].data();
            int used = scatter(memory, receive_buffer(endpoint, counts.posted),
                               shape_.header_bytes(), list);
            if (shape_.admits_strangers) {
                list[used++] = overflow_.segment(overflow_.bytes());
            }
            requests[link] = {.wr_id = CompletionLedger::request_id(endpoint, counts.posted),
                              .next = link + 1 < length ? &requests[link + 1] : nullptr,
                              .sg_list = list,
                              .num_sge = used};
        }
        pair(endpoint).post(requests.front());
    }
}

void Endpoints::refill(uint32_t endpoint) {
    if (shape_.keeps_receiving) {
        post_receives(endpoint,
                      shape_.receives.depth - ledger_.account(endpoint).receives.pending());
    }
}

PollCounts Endpoints::poll(const ArrivalHandler& on_arrival) {
    PollCounts counts;
    for (const Block& block : blocks_) {
        // No more than the queue holds, or a fast sender could keep the caller here for good.
        for (size_t taken = 0; taken < shape_.block_requests(); taken += kLargestPoll) {
            const int found = ibv_poll_cq(block.completions.get(), kLargestPoll, batch_.data());
            if (found < 0) {
                throw Error::failed(
                    "ibv_poll_cq failed: the device wrote an invalid completion, which names no QP "
                    "of ours. See the kernel log.");
            }
            take(std::span(batch_).first(found), on_arrival, counts);
            if (static_cast<size_t>(found) < kLargestPoll) {
                break;
            }
        }
    }
    return counts;
}

void Endpoints::take(std::span<const ibv_wc> batch, const ArrivalHandler& on_arrival,
                     PollCounts& counts) {
    // One endpoint's run of receives is posted again as one chain.
    std::optional<uint32_t> to_refill;
    for (const ibv_wc& completion : batch) {
        const std::optional<CompletionLedger::Settled> settled = ledger_.settle(completion);
        if (!settled) {
            continue;
        }
        ++counts.completions;
        if (!settled->is_receive) {
            counts.sent += settled->count;
            continue;
        }
        ++counts.received;
        if (to_refill && to_refill != settled->endpoint) {
            refill(*to_refill);
        }
        to_refill = settled->endpoint;
        on_arrival(arrival_of(settled->endpoint, settled->first + settled->count - 1, completion));
    }
    if (to_refill) {
        refill(*to_refill);
    }
}

Arrival Endpoints::arrival_of(uint32_t endpoint, uint64_t sequence, const ibv_wc& completion) {
    const uint32_t expected = shape_.header_bytes() + shape_.receives.message_bytes;
    Arrival arrival{endpoint, sequence, receive_buffer(endpoint, sequence),
                    completion.byte_len == expected};
    if (!arrival.has_right_length && !shape_.admits_strangers) {
        faults_.note(&Faults::corrupt,
                     fmt::format("Wrong length on QP {}: {} bytes, not {}.", completion.qp_num,
                                 completion.byte_len, expected));
    }
    if ((completion.wc_flags & IBV_WC_WITH_IMM) != 0) {
        arrival.immediate = be32toh(completion.imm_data);
    }
    return arrival;
}

}  // namespace mcg::verbs
