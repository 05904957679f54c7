// SPDX-License-Identifier: GPL-2.0-only
#include "cx3emu/datapath/receive_queue.hpp"

#include <algorithm>

namespace cx3 {
namespace {

namespace srqc {
constexpr Be32 kLogSize = Be32(0x00).bits(27, 24);
constexpr Byte kLogStride = Byte(0x04).bits(2, 0);
constexpr size_t kBuffer = 0x10;
constexpr Be32 kPd = Be32(0x18).bits(23, 0);
constexpr Be16 kLimit(0x1c);
constexpr Be16 kConsumed(0x22);
constexpr Be64 kRecord(0x28);
}  // namespace srqc

WorkRing checked_receive_ring(WorkRing ring) {
    require(ring.stride() <= limits::kReceiveDescriptorSize, Mistake::bad_parameter,
            "receive descriptor size", ring.stride());
    return ring;
}

uint32_t count_posted(const GuestMemory& memory, uint64_t record, uint16_t consumed,
                      const WorkRing& ring) {
    const auto posted = static_cast<uint16_t>(memory.read_record(record) - consumed);
    require(posted <= ring.size(), Mistake::bad_doorbell, "more receives than fit the queue",
            posted);
    return posted;
}

}  // namespace

ReceiveRequest::ReceiveRequest(uint32_t index, Domain domain, ConstBytes segments)
    : index_(index), domain_(domain), size_(segments.size()) {
    write_bytes(segments_, 0, segments);
}

void ReceiveRequest::scatter(const MemoryKeys& keys, uint64_t length, Payload& buffer) const {
    constexpr uint32_t kEndOfList = 0x100;
    buffer.clear();
    for (size_t offset = 0; offset < size_ && buffer.size() < length; offset += kSegmentSize) {
        Segment segment = read_segment(ConstBytes(segments_).subspan(offset));
        if (segment.key == kEndOfList) {
            break;
        }
        segment.length = std::min(segment.length, length - buffer.size());
        keys.translate(segment, domain_, Access::kLocalWrite, buffer);
    }
    require(buffer.size() == length, Mistake::bad_length, "message larger than the receive buffer",
            length);
}

ReceiveQueue::ReceiveQueue(QueueBuffer buffer, WorkRing ring, uint64_t record)
    : buffer_(buffer), ring_(checked_receive_ring(ring)), record_(record) {}

uint32_t ReceiveQueue::posted() const {
    return count_posted(buffer_.memory(), record_, consumed_, ring_);
}

std::optional<ReceiveRequest> ReceiveQueue::take(Domain domain) {
    if (posted() == 0) {
        return std::nullopt;
    }
    const Bytes slot = ring_.slot(buffer_, consumed_);
    return std::make_optional<ReceiveRequest>(consumed_++, domain, slot);
}

SharedReceiveQueue::SharedReceiveQueue(const Mtt& mtt, EventQueues& events, FunctionNumber owner,
                                       uint32_t srqn, const Context& context)
    : events_(events),
      srqn_(srqn),
      context_(context),
      buffer_(mtt.of(owner), ConstBytes(context).subspan(srqc::kBuffer)),
      ring_(checked_receive_ring(
          {0, srqc::kLogSize.get(context), srqc::kLogStride.get(context) + 4U})) {
    srqc::kPd.set(context_, marked_domain(owner, srqc::kPd.get(context)));
}

std::optional<ReceiveRequest> SharedReceiveQueue::take(Domain domain) {
    constexpr Be16 kNextIndex(2);
    const uint16_t consumed = srqc::kConsumed.get(context_);
    const uint32_t posted =
        count_posted(buffer_.memory(), srqc::kRecord.get(context_), consumed, ring_);
    if (posted == 0) {
        return std::nullopt;
    }
    const Bytes slot = ring_.slot(buffer_, head_);
    const uint32_t index = std::exchange(head_, kNextIndex.get(slot) & (ring_.size() - 1));
    srqc::kConsumed.set(context_, consumed + 1U);
    if (posted - 1 < srqc::kLimit.get(context_)) {
        arm(0);
        events_.post(Event(EventType::kSrqLimit, srqn_));
    }
    domain.pd = srqc::kPd.get(context_);
    return std::make_optional<ReceiveRequest>(index, domain, slot.subspan(kSegmentSize));
}

void SharedReceiveQueue::arm(uint16_t limit) {
    srqc::kLimit.set(context_, limit);
}

}  // namespace cx3
