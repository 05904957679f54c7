// SPDX-License-Identifier: GPL-2.0-only
#include "lib/verbs/endpoints.hpp"

namespace mcg {

size_t EndpointShape::slot_bytes() const {
    return (size_t{header_bytes(transport)} + message_bytes + 7) / 8 * 8;
}

Endpoints::Endpoints(const Port& port, const EndpointShape& shape) : port_(port), shape_(shape) {
    const bool separate_header = shape.segments > 1 && shape.transport == Transport::ud;
    queues_ = {.transport = shape.transport,
               .send_depth = shape.send_depth,
               .receive_depth = shape.receive_depth,
               .send_segments = shape.segments,
               .receive_segments = shape.segments + (separate_header ? 1 : 0) +
                                   (shape.tolerate_long_messages ? 1 : 0),
               .pkey_index = shape.pkey_index};
}

uint32_t Endpoints::add() {
    if (shape_.tolerate_long_messages && !overflow_) {
        overflow_.emplace(port_, bytes_of_mtu(IBV_MTU_4096));
    }
    const uint32_t endpoint = size();
    if (endpoint / shape_.block == blocks_.size()) {
        const uint32_t requests = shape_.block * (shape_.send_depth + shape_.receive_depth);
        blocks_.push_back({Buffer(port_, shape_.block * shape_.bytes_per_endpoint()),
                           CompletionQueue(port_, requests)});
    }
    pairs_.push_back(std::make_unique<QueuePair>(port_, block_of(endpoint).completions, queues_));
    return endpoint;
}

int Endpoints::replace(uint32_t endpoint) {
    if (const int error = pair(endpoint).destroy()) {
        return error;
    }
    pairs_[endpoint] = std::make_unique<QueuePair>(port_, block_of(endpoint).completions, queues_);
    return 0;
}

std::span<std::byte> Endpoints::payload(uint32_t endpoint, uint32_t position) const {
    const size_t offset = endpoint % shape_.block * shape_.bytes_per_endpoint() +
                          position * shape_.slot_bytes() + header_bytes(shape_.transport);
    return block_of(endpoint).memory.bytes().subspan(offset, shape_.message_bytes);
}

std::span<std::byte> Endpoints::outgoing(uint32_t endpoint, uint32_t slot) const {
    return payload(endpoint, slot % shape_.send_depth);
}

std::span<std::byte> Endpoints::incoming(uint32_t endpoint, uint32_t slot) const {
    return payload(endpoint, shape_.send_depth + slot % shape_.receive_depth);
}

// The pieces are listed from the last to the first. Both ends do so, which restores the order,
// while a device that took the list for one run of memory would garble the message.
int Endpoints::scatter(uint32_t endpoint, std::span<std::byte> message, uint32_t header,
                       Segments& list) const {
    const Buffer& memory = block_of(endpoint).memory;
    const std::span<std::byte> whole(message.data() - header, message.size() + header);
    int used = 0;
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

void Endpoints::post_send(uint32_t endpoint, uint32_t slot, uint64_t id,
                          const Destination& destination) {
    Segments list;
    ibv_send_wr request{.wr_id = id,
                        .sg_list = list.data(),
                        .num_sge = scatter(endpoint, outgoing(endpoint, slot), 0, list),
                        .opcode = IBV_WR_SEND,
                        .send_flags = IBV_SEND_SIGNALED};
    request.wr.ud = {destination.address, destination.qpn, destination.qkey};
    pair(endpoint).post(request);
}

void Endpoints::post_receive(uint32_t endpoint, uint32_t slot, uint64_t id) {
    Segments list;
    int used = scatter(endpoint, incoming(endpoint, slot), header_bytes(shape_.transport), list);
    if (overflow_) {
        list[used++] = overflow_->segment(overflow_->bytes());
    }
    ibv_recv_wr request{.wr_id = id, .sg_list = list.data(), .num_sge = used};
    pair(endpoint).post(request);
}

}  // namespace mcg
