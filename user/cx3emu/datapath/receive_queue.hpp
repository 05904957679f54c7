// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <array>
#include <optional>

#include "cx3emu/datapath/event_queues.hpp"
#include "cx3emu/datapath/memory_keys.hpp"
#include "cx3emu/datapath/rings.hpp"

namespace cx3 {

// A receive work request, copied out of the guest's ring.
class ReceiveRequest {
public:
    ReceiveRequest(uint32_t index, Domain domain, ConstBytes segments);

    uint32_t index() const { return index_; }
    // Makes `buffer` the first `length` bytes of the request's memory.
    void scatter(const MemoryKeys& keys, uint64_t length, Payload& buffer) const;

private:
    uint32_t index_;
    Domain domain_;
    size_t size_;
    std::array<uint8_t, limits::kReceiveDescriptorSize> segments_;
};

// A QP's own receive queue. The driver counts what it posts in a record, and rings no doorbell.
class ReceiveQueue {
public:
    ReceiveQueue(QueueBuffer buffer, WorkRing ring, uint64_t record);

    uint32_t posted() const;
    std::optional<ReceiveRequest> take(Domain domain);
    // Consumes a request without reading it, and returns its index.
    uint32_t skip() { return consumed_++; }
    uint16_t consumed() const { return consumed_; }

private:
    QueueBuffer buffer_;
    WorkRing ring_;
    uint64_t record_;
    uint16_t consumed_ = 0;
};

// The same, except that the requests form a linked list, since they complete in any order.
class SharedReceiveQueue {
public:
    using Context = std::array<uint8_t, 48>;

    SharedReceiveQueue(const Mtt& mtt, EventQueues& events, FunctionNumber owner, uint32_t srqn,
                       const Context& context);

    std::optional<ReceiveRequest> take(Domain domain);
    // Asks for one event when fewer than `limit` requests are left.
    void arm(uint16_t limit);
    const Context& context() const { return context_; }

private:
    EventQueues& events_;
    uint32_t srqn_;
    Context context_;
    QueueBuffer buffer_;
    WorkRing ring_;
    uint32_t head_ = 0;
};

}  // namespace cx3
