// SPDX-License-Identifier: GPL-2.0-only
#include "cx3emu/datapath/send_queue.hpp"

#include <algorithm>
#include <atomic>

namespace cx3 {

Bytes SendRequest::next_segment(size_t size) {
    require(position_ + size <= size_, Mistake::bad_work_request, "descriptor too short", size_);
    position_ += size;
    return Bytes(bytes_).subspan(position_ - size, size);
}

void SendRequest::gather(const MemoryKeys& keys, Domain domain, Access access, uint64_t max_length,
                         Payload& payload) {
    constexpr Be32 kIsInline = Be32(0).bit(31);
    constexpr Be32 kLength = Be32(0).bits(30, 0);
    constexpr size_t kInlineHeader = 4;

    payload.clear();
    require(size_ >= kControlSize, Mistake::bad_work_request, "descriptor too short", size_);
    while (position_ < size_) {
        const ConstBytes header = ConstBytes(bytes_).subspan(position_);
        const uint32_t length = kLength.get(header);
        require(payload.size() + length <= max_length, Mistake::bad_length, "message too long",
                payload.size() + length);
        if (kIsInline.is_set(header)) {
            require(access == Access::kLocalRead || length == 0, Mistake::bad_work_request,
                    "inline data where a buffer is needed", length);
            const size_t padded = (kInlineHeader + length + kSegmentSize - 1) & ~(kSegmentSize - 1);
            payload.append(next_segment(padded).subspan(kInlineHeader, length));
        } else {
            keys.translate(read_segment(next_segment(kSegmentSize)), domain, access, payload);
        }
    }
}

SendQueue::SendQueue(QueueBuffer buffer, WorkRing ring) : buffer_(buffer), ring_(ring) {
    require(ring.stride() <= sizeof(SendRequest::bytes_), Mistake::bad_parameter,
            "send descriptor size", ring.stride());
}

bool SendQueue::peek(SendRequest& request) const {
    constexpr Byte kSizeInSegments = Byte(7).bits(5, 0);
    const Bytes first = ring_.slot(buffer_, head_);
    // The driver writes the lap bit last.
    const bool odd_lap = (std::atomic_ref(first[0]).load(std::memory_order_acquire) & 0x80) != 0;
    if (odd_lap != ((head_ & ring_.size()) != 0)) {
        return false;
    }

    write_bytes(request.bytes_, 0, first.first(SendRequest::kControlSize));
    request.size_ = kSizeInSegments.get(request.bytes_) * kSegmentSize;
    request.position_ = SendRequest::kControlSize;
    request.slots_ = 1;
    // A descriptor may be longer than the stride, and may wrap around the ring.
    Bytes rest = first.subspan(SendRequest::kControlSize);
    for (size_t copied = SendRequest::kControlSize; copied < request.size_;) {
        if (rest.empty()) {
            rest = ring_.slot(buffer_, head_ + request.slots_++);
        }
        const size_t length = std::min(rest.size(), request.size_ - copied);
        write_bytes(request.bytes_, copied, rest.first(length));
        copied += length;
        rest = {};
    }
    return true;
}

}  // namespace cx3
