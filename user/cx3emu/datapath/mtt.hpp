// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include "cx3emu/datapath/board.hpp"

namespace cx3 {

// The memory translation table: lists of page addresses, which the driver writes straight into ICM.
class Mtt {
public:
    Mtt(const Board& board, uint64_t base) : board_(board), base_(base) {}

    // `list` is the byte offset of a page list in the table.
    Bytes entry(uint64_t list, uint64_t index) const;
    // The memory at `offset` in a list's pages: `length` bytes, or fewer if the page ends first.
    Bytes resolve(uint64_t list, unsigned page_shift, uint64_t offset, uint64_t length) const;

private:
    const Board& board_;
    uint64_t base_;
};

// The memory of a queue.
class QueueBuffer {
public:
    // Every kind of context describes its buffer with the same eight bytes.
    QueueBuffer(const Mtt& mtt, ConstBytes description);

    // One entry of a power-of-two size, which therefore lies within a page.
    Bytes entry(uint64_t offset, uint32_t size) const;

private:
    const Mtt* mtt_;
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

}  // namespace cx3
