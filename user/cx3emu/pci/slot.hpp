// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include "cx3emu/base/guest_memory.hpp"

namespace cx3 {

// What a machine has in one of its PCI slots: a whole card, or a VF that was passed to it.
class Slot {
public:
    Slot() = default;
    Slot(const Slot&) = delete;
    Slot& operator=(const Slot&) = delete;
    virtual ~Slot() = default;

    virtual uint32_t read_config(uint32_t offset, unsigned size) const = 0;
    virtual void write_config(uint32_t offset, uint32_t value, unsigned size) = 0;

    // Memory accesses, with the value as the little-endian guest sees it.
    virtual uint64_t read(uint64_t bus_address, unsigned size) = 0;
    virtual void write(uint64_t bus_address, uint64_t value, unsigned size) = 0;

    // A reset of the bus, which also clears what the operating system has configured.
    virtual void power_on() = 0;
    // The machine's RAM.
    virtual GuestMemory& memory() = 0;
};

}  // namespace cx3
