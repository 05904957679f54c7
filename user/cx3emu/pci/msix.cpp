// SPDX-License-Identifier: GPL-2.0-only
#include "cx3emu/pci/msix.hpp"

namespace cx3 {

bool Msix::contains(uint32_t offset) {
    return offset - kTable < kVectors * sizeof(Entry) || offset - kPendingBits < kVectors / 8;
}

uint32_t Msix::read(uint32_t offset) const {
    if (offset < kPendingBits) {
        return table_[(offset - kTable) / sizeof(Entry)].words[offset / 4 % kWords];
    }
    const auto from_here = pending_ >> size_t{offset - kPendingBits} * 8;
    return static_cast<uint32_t>((from_here & std::bitset<kVectors>(~uint32_t{0})).to_ulong());
}

void Msix::write(uint32_t offset, uint32_t value) {
    if (offset < kPendingBits) {
        const auto vector = static_cast<unsigned>((offset - kTable) / sizeof(Entry));
        table_[vector].words[offset / 4 % kWords] = value;
        send_if_due(vector);
    }
}

void Msix::configure(bool enabled, bool all_masked) {
    enabled_ = enabled;
    all_masked_ = all_masked;
    for (unsigned vector = 0; vector < kVectors; ++vector) {
        send_if_due(vector);
    }
}

void Msix::raise(unsigned vector) {
    if (enabled_ && vector < kVectors) {
        pending_.set(vector);
        send_if_due(vector);
    }
}

void Msix::reset() {
    table_.fill({});
    pending_.reset();
    enabled_ = all_masked_ = false;
}

void Msix::send_if_due(unsigned vector) {
    const auto& words = table_[vector].words;
    if (pending_[vector] && enabled_ && !all_masked_ && (words[kControl] & 1) == 0) {
        pending_.reset(vector);
        sink_(uint64_t{words[kAddressHigh]} << 32 | words[kAddressLow], words[kData]);
    }
}

}  // namespace cx3
