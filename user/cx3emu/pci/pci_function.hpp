// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include "cx3emu/firmware/firmware.hpp"
#include "cx3emu/pci/msix.hpp"

namespace cx3 {

constexpr bool is_aligned_word(uint64_t address, unsigned size) {
    return (size == 4 || size == 8) && address % size == 0;
}

// What the card's physical and virtual functions have in common. Register values are as the
// little-endian guest sees them, and a bad access throws GuestError.
class PciFunction {
public:
    enum class Bar { kRegisters, kDoorbells };
    struct Location {
        Bar bar;
        uint32_t offset;
    };

    PciFunction(const PciFunction&) = delete;
    PciFunction& operator=(const PciFunction&) = delete;
    virtual ~PciFunction() = default;

    uint32_t read_config(uint32_t offset, unsigned size) const {
        return config_.read(offset, size);
    }
    virtual void write_config(uint32_t offset, uint32_t value, unsigned size) {
        config_.write(offset, value, size);
        msix_.configure(config_);
    }
    virtual uint32_t read(Location where) = 0;
    virtual void write(Location where, uint32_t value) = 0;
    // An access of `size` bytes, which is one word or two.
    uint64_t read_words(Location where, unsigned size);
    void write_words(Location where, uint64_t value, unsigned size);

    bool has_driver() const { return msix_.enabled(); }
    void interrupt(unsigned vector) { msix_.raise(vector); }

protected:
    PciFunction(Firmware& firmware, FunctionNumber number, Msix msix)
        : firmware_(firmware), number_(number), msix_(std::move(msix)) {}

    // Starts the configuration space afresh.
    void define_function(uint16_t vendor, uint16_t device);
    void ring_doorbell(uint32_t offset, uint32_t value);

    static constexpr uint16_t kMellanox = 0x15b3;
    static constexpr uint16_t kConnectX3Vf = 0x1004;

    Firmware& firmware_;
    FunctionNumber number_;
    ConfigSpace config_;
    Msix msix_;
};

}  // namespace cx3
