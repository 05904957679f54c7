// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include "cx3emu/pci/card.hpp"

namespace cx3 {

// A VF that its host has passed to another machine, for as long as this exists. That machine sees
// an ordinary function, whose queues and buffers are in its own RAM.
class PassedFunction final : public Slot {
public:
    // The card must be able to pass this function: see Card::obstacle_to_passing().
    PassedFunction(Card& card, FunctionNumber number, InterruptSink interrupts);
    // Resets the function, as a hypervisor does when a guest ends.
    ~PassedFunction() override;

    uint32_t read_config(uint32_t offset, unsigned size) const override;
    void write_config(uint32_t offset, uint32_t value, unsigned size) override;
    uint64_t read(uint64_t bus_address, unsigned size) override;
    void write(uint64_t bus_address, uint64_t value, unsigned size) override;
    void power_on() override;
    GuestMemory& memory() override;

private:
    PciFunction::Location locate(uint64_t bus_address, unsigned size) const;

    Card& card_;
    FunctionNumber number_;
    VirtualFunction function_;
};

}  // namespace cx3
