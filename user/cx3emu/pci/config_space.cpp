// SPDX-License-Identifier: GPL-2.0-only
#include "cx3emu/pci/config_space.hpp"

#include <linux/pci_regs.h>

#include <algorithm>

#include "cx3emu/pci/msix.hpp"

namespace cx3 {
namespace {

constexpr uint32_t kMellanox = 0x15b3;
constexpr uint32_t kConnectX3 = 0x1003;
constexpr uint32_t kNetworkController = 0x0280;
constexpr uint32_t kRegistersSize = 1 << 20;
constexpr uint32_t kDoorbellsSize = 8 << 20;
constexpr uint32_t kMsixCapability = 0x9c;

}  // namespace

ConfigSpace::ConfigSpace() {
    define(PCI_VENDOR_ID, 2, kMellanox);
    define(PCI_DEVICE_ID, 2, kConnectX3);
    define(PCI_COMMAND, 2, 0, PCI_COMMAND_MEMORY | PCI_COMMAND_MASTER | PCI_COMMAND_INTX_DISABLE);
    define(PCI_STATUS, 2, PCI_STATUS_CAP_LIST);
    define(PCI_CLASS_DEVICE, 2, kNetworkController);
    define(PCI_CACHE_LINE_SIZE, 1, 0, 0xff);
    define(PCI_LATENCY_TIMER, 1, 0, 0xff);
    // QEMU's proxy takes every BAR for 32 bits wide.
    define(PCI_BASE_ADDRESS_0, 4, 0, ~(kRegistersSize - 1));
    define(PCI_BASE_ADDRESS_2, 4, 0, ~(kDoorbellsSize - 1));
    define(PCI_SUBSYSTEM_VENDOR_ID, 2, kMellanox);
    define(PCI_SUBSYSTEM_ID, 2, 0x0050);
    define(PCI_CAPABILITY_LIST, 1, kMsixCapability);
    define(PCI_INTERRUPT_LINE, 1, 0, 0xff);

    define(kMsixCapability, 1, PCI_CAP_ID_MSIX);
    define(kMsixCapability + PCI_MSIX_FLAGS, 2, Msix::kVectors - 1,
           PCI_MSIX_FLAGS_ENABLE | PCI_MSIX_FLAGS_MASKALL);
    define(kMsixCapability + PCI_MSIX_TABLE, 4, Msix::kTable);
    define(kMsixCapability + PCI_MSIX_PBA, 4, Msix::kPendingBits);
}

void ConfigSpace::define(uint32_t offset, unsigned size, uint32_t value, uint32_t writable) {
    for (unsigned i = 0; i < size; ++i) {
        bytes_[offset + i] = static_cast<uint8_t>(value >> 8 * i);
        writable_[offset + i] = static_cast<uint8_t>(writable >> 8 * i);
    }
}

uint32_t ConfigSpace::read(uint32_t offset, unsigned size) const {
    uint32_t value = 0;
    for (size_t i = 0; i < std::min(size, 4U) && offset + i < bytes_.size(); ++i) {
        value |= uint32_t{bytes_[offset + i]} << 8 * i;
    }
    return value;
}

void ConfigSpace::write(uint32_t offset, uint32_t value, unsigned size) {
    for (size_t i = 0; i < std::min(size, 4U) && offset + i < bytes_.size(); ++i) {
        const uint8_t mask = writable_[offset + i];
        uint8_t& byte = bytes_[offset + i];
        byte = static_cast<uint8_t>((byte & ~mask) | (value >> 8 * i & mask));
    }
}

std::optional<ConfigSpace::Location> ConfigSpace::decode(uint64_t bus_address) const {
    if (const uint64_t offset = bus_address - read(PCI_BASE_ADDRESS_0, 4);
        offset < kRegistersSize) {
        return Location{Bar::kRegisters, static_cast<uint32_t>(offset)};
    }
    if (const uint64_t offset = bus_address - read(PCI_BASE_ADDRESS_2, 4);
        offset < kDoorbellsSize) {
        return Location{Bar::kDoorbells, static_cast<uint32_t>(offset)};
    }
    return std::nullopt;
}

bool ConfigSpace::msix_enabled() const {
    return (read(kMsixCapability + PCI_MSIX_FLAGS, 2) & PCI_MSIX_FLAGS_ENABLE) != 0;
}

bool ConfigSpace::msix_masked() const {
    return (read(kMsixCapability + PCI_MSIX_FLAGS, 2) & PCI_MSIX_FLAGS_MASKALL) != 0;
}

}  // namespace cx3
