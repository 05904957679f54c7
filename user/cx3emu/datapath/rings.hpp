// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <array>

#include "cx3emu/datapath/mtt.hpp"

namespace cx3 {

// The memory of a queue.
class QueueBuffer {
public:
    // Every kind of context describes its buffer with the same eight bytes.
    QueueBuffer(const Mtt& mtt, ConstBytes description);

    // One entry of a power-of-two size, which therefore lies within a page.
    Bytes entry(uint64_t offset, uint32_t size) const;
    // That of the queue's function, which also holds its doorbell record.
    const GuestMemory& memory() const { return mtt_.memory(); }

private:
    Mtt mtt_;
    uint64_t list_;
    unsigned page_shift_;
};

// A ring that the card fills and the driver drains: an EQ or a CQ. The top bit of an entry's last
// byte flips on each lap, which is how the driver tells a new entry from an old one.
class ProducerRing {
public:
    static constexpr uint32_t kEntrySize = 32;
    using Entry = std::array<uint8_t, kEntrySize>;

    // Marks every entry as not yet written.
    ProducerRing(QueueBuffer buffer, unsigned log_size, uint32_t producer = 0);

    uint32_t size() const { return size_; }
    uint32_t producer() const { return producer_; }
    uint32_t pending(uint32_t consumer) const { return (producer_ - consumer) & k24Bits; }
    void push(const Entry& entry);

private:
    Bytes slot(uint32_t index) const;
    uint8_t lap_bit(uint32_t index) const { return (index & size_) != 0 ? 0x80 : 0; }

    QueueBuffer buffer_;
    uint32_t size_;
    uint32_t producer_;
};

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

}  // namespace cx3
