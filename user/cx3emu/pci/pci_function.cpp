// SPDX-License-Identifier: GPL-2.0-only
#include "cx3emu/pci/pci_function.hpp"

#include <linux/pci_regs.h>

namespace cx3 {

void PciFunction::define_function(uint16_t vendor, uint16_t device) {
    constexpr uint16_t kNetworkController = 0x0280;
    config_ = {};
    config_.define_identity(vendor, device, kNetworkController);
    config_.define(PCI_SUBSYSTEM_VENDOR_ID, 2, kMellanox);
    config_.define(PCI_SUBSYSTEM_ID, 2, 0x0050);
    msix_.reset();
    msix_.define_capability(config_);
}

uint64_t PciFunction::read_words(Location where, unsigned size) {
    const uint64_t high = size == 8 ? read({where.bar, where.offset + 4}) : 0;
    return high << 32 | read(where);
}

void PciFunction::write_words(Location where, uint64_t value, unsigned size) {
    write(where, static_cast<uint32_t>(value));
    if (size == 8) {
        write({where.bar, where.offset + 4}, static_cast<uint32_t>(value >> 32));
    }
}

void PciFunction::ring_doorbell(uint32_t offset, uint32_t value) {
    constexpr uint32_t kPageSize = 4096;
    // A driver cannot know at once that its card has died, so this is no mistake.
    if (Hca* hca = firmware_.hca()) {
        hca->doorbell(number_, offset / kPageSize, offset % kPageSize, __builtin_bswap32(value));
    }
}

}  // namespace cx3
