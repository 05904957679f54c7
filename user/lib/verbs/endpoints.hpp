// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "lib/verbs/buffer.hpp"
#include "lib/verbs/queue_pair.hpp"

namespace mcg {

struct EndpointShape {
    Transport transport = Transport::ud;
    uint32_t send_depth = 0;
    uint32_t receive_depth = 0;
    uint32_t message_bytes = 0;
    // The pieces that a message is gathered from and scattered to.
    uint32_t segments = 1;
    // Whether a message of up to the MTU, from a stranger, is cut short instead of failing the QP.
    bool tolerate_long_messages = false;
    uint16_t pkey_index = 0;
    // How many endpoints share a completion queue and a memory region.
    uint32_t block = 1;

    size_t slot_bytes() const;
    size_t bytes_per_endpoint() const { return slot_bytes() * (send_depth + receive_depth); }
};

constexpr uint32_t kMostSegments = 30;

// Any number of QPs, each with a registered slot for every request that it can hold. It grows a
// block at a time, so memory is linear and no completion queue can overflow.
class Endpoints {
public:
    Endpoints(const Port& port, const EndpointShape& shape);

    // Returns the new endpoint's index. Throws Shortage.
    uint32_t add();
    // Destroys an endpoint's QP and gives it a new one. Returns 0, or the errno value with which
    // the old one refused to go. Throws Shortage.
    int replace(uint32_t endpoint);
    uint32_t size() const { return static_cast<uint32_t>(pairs_.size()); }
    QueuePair& pair(uint32_t endpoint) { return *pairs_[endpoint]; }

    // The payloads. A slot's number is taken modulo the queue's depth.
    std::span<std::byte> outgoing(uint32_t endpoint, uint32_t slot) const;
    std::span<std::byte> incoming(uint32_t endpoint, uint32_t slot) const;

    // Every send is signalled. An RC send ignores the destination.
    void post_send(uint32_t endpoint, uint32_t slot, uint64_t id, const Destination& destination);
    void post_receive(uint32_t endpoint, uint32_t slot, uint64_t id);

    // Hands every completion that is ready to `handle`, and returns how many there were.
    template <typename Handler>
    size_t poll(Handler&& handle) {
        size_t total = 0;
        for (const Block& block : blocks_) {
            std::span<const ibv_wc> batch;
            do {
                batch = block.completions.poll(batch_);
                for (const ibv_wc& completion : batch) {
                    handle(completion);
                }
                total += batch.size();
            } while (batch.size() == batch_.size());
        }
        return total;
    }

private:
    struct Block {
        Buffer memory;
        CompletionQueue completions;
    };
    using Segments = std::array<ibv_sge, kMostSegments + 2>;

    const Block& block_of(uint32_t endpoint) const { return blocks_[endpoint / shape_.block]; }
    std::span<std::byte> payload(uint32_t endpoint, uint32_t position) const;
    int scatter(uint32_t endpoint, std::span<std::byte> message, uint32_t header,
                Segments& list) const;

    const Port& port_;
    EndpointShape shape_;
    QueueShape queues_;
    std::optional<Buffer> overflow_;
    std::vector<Block> blocks_;
    std::vector<std::unique_ptr<QueuePair>> pairs_;
    std::array<ibv_wc, 64> batch_{};
};

}  // namespace mcg
