// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <array>
#include <optional>

#include "cx3emu/datapath/event_queues.hpp"
#include "cx3emu/datapath/memory_keys.hpp"

namespace cx3 {

// Where a work queue's descriptors lie in its buffer.
struct WorkRing {
    uint64_t offset = 0;
    unsigned log_size = 0;
    unsigned log_stride = 0;

    uint32_t size() const { return uint32_t{1} << log_size; }
    uint32_t stride() const { return uint32_t{1} << log_stride; }
    uint64_t bytes() const { return uint64_t{stride()} << log_size; }
    Bytes slot(const QueueBuffer& buffer, uint32_t index) const {
        return buffer.entry(offset + (uint64_t{index & (size() - 1)} << log_stride), stride());
    }
};

constexpr size_t kSegmentSize = 16;

// A scatter or gather element of a work request.
inline Segment read_segment(ConstBytes bytes) {
    return {Be32(4).get(bytes), Be64(8).get(bytes), Be32(0).bits(30, 0).get(bytes)};
}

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
    ReceiveQueue(const GuestMemory& memory, QueueBuffer buffer, WorkRing ring, uint64_t record);

    uint32_t posted() const;
    std::optional<ReceiveRequest> take(Domain domain);
    // Consumes a request without reading it, and returns its index.
    uint32_t skip() { return consumed_++; }
    uint16_t consumed() const { return consumed_; }

private:
    const GuestMemory& memory_;
    QueueBuffer buffer_;
    WorkRing ring_;
    uint64_t record_;
    uint16_t consumed_ = 0;
};

// The same, except that the requests form a linked list, since they complete in any order.
class SharedReceiveQueue {
public:
    using Context = std::array<uint8_t, 48>;

    SharedReceiveQueue(const GuestMemory& memory, const Mtt& mtt, EventQueues& events,
                       uint32_t srqn, const Context& context);

    std::optional<ReceiveRequest> take(Domain domain);
    // Asks for one event when fewer than `limit` requests are left.
    void arm(uint16_t limit);
    const Context& context() const { return context_; }

private:
    const GuestMemory& memory_;
    EventQueues& events_;
    uint32_t srqn_;
    Context context_;
    QueueBuffer buffer_;
    WorkRing ring_;
    uint32_t head_ = 0;
};

}  // namespace cx3
