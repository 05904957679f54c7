// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <array>

#include "cx3emu/firmware/firmware.hpp"
#include "cx3emu/pci/config_space.hpp"
#include "cx3emu/pci/msix.hpp"

namespace cx3 {

// A ConnectX-3 as a PCI function. It knows nothing of how accesses reach it or what time it is.
class Card {
public:
    Card(Timers& timers, Fabric& fabric, unsigned index, const Settings& settings, Log log,
         InterruptSink interrupts);

    uint32_t read_config(uint32_t offset, unsigned size) const {
        return config_.read(offset, size);
    }
    void write_config(uint32_t offset, uint32_t value, unsigned size);
    // Memory accesses, with the value as the little-endian guest sees it.
    uint64_t read(uint64_t bus_address, unsigned size);
    void write(uint64_t bus_address, uint64_t value, unsigned size);
    // A reset of the bus, which also clears what the operating system has configured.
    void power_on();

    Board& board() { return board_; }
    Firmware& firmware() { return firmware_; }

private:
    ConfigSpace::Location locate(uint64_t bus_address, unsigned size) const;
    uint32_t read_word(ConfigSpace::Location where) const;
    void write_word(ConfigSpace::Location where, uint32_t value);
    void run_command();
    void reset();

    Board board_;
    Firmware firmware_;
    ConfigSpace config_;
    Msix msix_;
    std::array<uint8_t, 0x1c> command_register_{};
};

}  // namespace cx3
