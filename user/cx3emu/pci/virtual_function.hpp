// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include "cx3emu/pci/pci_function.hpp"

namespace cx3 {

// A VF. Its one BAR holds its end of the channel, its MSI-X table and its doorbells.
class VirtualFunction final : public PciFunction {
public:
    // A hypervisor shows its guest an identity and a BAR, which the VF itself lacks.
    enum class SeenBy { kHost, kGuest };

    VirtualFunction(Firmware& firmware, FunctionNumber number, InterruptSink interrupts,
                    SeenBy seen_by = SeenBy::kHost);

    void write_config(uint32_t offset, uint32_t value, unsigned size) override;
    uint32_t read(Location where) override;
    void write(Location where, uint32_t value) override;

    void power_on();
    // A function-level reset.
    void reset();
    // Where an address lies in the BAR that a guest sees.
    std::optional<uint32_t> decode(uint64_t bus_address) const;

private:
    uint32_t& channel_word(uint32_t offset);

    SeenBy seen_by_;
    // The driver flips the first to ask for a reset, and the card confirms by flipping the second.
    bool reset_asked_ = false;
    bool reset_done_ = false;
};

}  // namespace cx3
