// SPDX-License-Identifier: GPL-2.0-only
#include "cx3emu/datapath/rings.hpp"

#include <algorithm>
#include <atomic>

#include "cx3emu/datapath/limits.hpp"

namespace cx3 {

QueueBuffer::QueueBuffer(const Mtt& mtt, ConstBytes description)
    : mtt_(mtt),
      list_(Be64(0).bits(39, 0).get(description)),
      page_shift_(Icm::kPageShift + Byte(0).bits(5, 0).get(description)) {
    require(page_shift_ <= limits::kLogMaxPageSize, Mistake::bad_parameter, "queue page size",
            page_shift_);
}

Bytes QueueBuffer::entry(uint64_t offset, uint32_t size) const {
    const Bytes bytes = mtt_.resolve(list_, page_shift_, offset, size);
    require(bytes.size() == size, Mistake::bad_parameter, "queue entry spans two pages", offset);
    return bytes;
}

ProducerRing::ProducerRing(QueueBuffer buffer, unsigned log_size, uint32_t producer)
    : buffer_(buffer), size_(uint32_t{1} << log_size), producer_(producer) {
    require(log_size <= limits::kLogCqEntries, Mistake::limit_exceeded, "queue size", log_size);
    const uint32_t per_page = std::min<uint32_t>(size_, Icm::kPageSize / kEntrySize);
    for (uint32_t first = 0; first < size_; first += per_page) {
        const Bytes page = buffer_.entry(uint64_t{first} * kEntrySize, per_page * kEntrySize);
        for (uint32_t i = 0; i < per_page; ++i) {
            const uint32_t next_use = producer_ + ((first + i - producer_) & (size_ - 1));
            page[(i + 1) * kEntrySize - 1] = lap_bit(next_use + size_);
        }
    }
}

Bytes ProducerRing::slot(uint32_t index) const {
    return buffer_.entry(uint64_t{index & (size_ - 1)} * kEntrySize, kEntrySize);
}

void ProducerRing::push(const Entry& entry) {
    const Bytes target = slot(producer_);
    std::copy(entry.begin(), entry.end() - 1, target.begin());
    // The guest may be running: it must not see the entry as new before the rest has arrived.
    std::atomic_ref(target.back())
        .store(entry.back() | lap_bit(producer_), std::memory_order_release);
    ++producer_;
}

}  // namespace cx3
