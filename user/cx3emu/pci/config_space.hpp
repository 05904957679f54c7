// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <array>
#include <cstdint>
#include <optional>

namespace cx3 {

// The card's PCI configuration space: two memory BARs and an MSI-X capability.
class ConfigSpace {
public:
    enum class Bar { kRegisters, kDoorbells };
    struct Location {
        Bar bar;
        uint32_t offset;
    };

    ConfigSpace();

    // Accesses beyond the 256 bytes read as zero and write nothing.
    uint32_t read(uint32_t offset, unsigned size) const;
    void write(uint32_t offset, uint32_t value, unsigned size);

    std::optional<Location> decode(uint64_t bus_address) const;
    bool msix_enabled() const;
    bool msix_masked() const;

private:
    void define(uint32_t offset, unsigned size, uint32_t value, uint32_t writable = 0);

    std::array<uint8_t, 256> bytes_{};
    std::array<uint8_t, 256> writable_{};
};

}  // namespace cx3
