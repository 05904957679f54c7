// SPDX-License-Identifier: GPL-2.0-only
#include "cx3emu/pci/msix.hpp"

#include <linux/pci_regs.h>

namespace cx3 {
namespace {

constexpr uint32_t kMsixCapability = 0x9c;

}  // namespace

void Msix::define_capability(ConfigSpace& config, uint32_t offered) const {
    config.define_capability(kMsixCapability, PCI_CAP_ID_MSIX);
    config.define(kMsixCapability + PCI_MSIX_FLAGS, 2, offered - 1,
                  PCI_MSIX_FLAGS_ENABLE | PCI_MSIX_FLAGS_MASKALL);
    config.define(kMsixCapability + PCI_MSIX_TABLE, 4, table_offset_ | bar_);
    config.define(kMsixCapability + PCI_MSIX_PBA, 4, pending_offset() | bar_);
}

bool Msix::contains(uint32_t offset) const {
    return offset - table_offset_ < kVectors * sizeof(Entry) ||
           offset - pending_offset() < kVectors / 8;
}

uint32_t Msix::read(uint32_t offset) const {
    if (offset < pending_offset()) {
        return table_[(offset - table_offset_) / sizeof(Entry)].words[offset / 4 % kWords];
    }
    const auto from_here = pending_ >> size_t{offset - pending_offset()} * 8;
    return static_cast<uint32_t>((from_here & std::bitset<kVectors>(~uint32_t{0})).to_ulong());
}

void Msix::write(uint32_t offset, uint32_t value) {
    if (offset < pending_offset()) {
        const auto vector = static_cast<unsigned>((offset - table_offset_) / sizeof(Entry));
        table_[vector].words[offset / 4 % kWords] = value;
        send_if_due(vector);
    }
}

void Msix::configure(const ConfigSpace& config) {
    enabled_ = config.has(kMsixCapability + PCI_MSIX_FLAGS, PCI_MSIX_FLAGS_ENABLE);
    all_masked_ = config.has(kMsixCapability + PCI_MSIX_FLAGS, PCI_MSIX_FLAGS_MASKALL);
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
