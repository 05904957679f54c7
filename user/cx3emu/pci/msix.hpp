// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <functional>
#include <utility>

#include "cx3emu/pci/config_space.hpp"

namespace cx3 {

// Carries out the memory write that an interrupt is.
using InterruptSink = std::function<void(uint64_t address, uint32_t data)>;

// The MSI-X table and its pending bits, both in one BAR of a function.
class Msix {
public:
    static constexpr uint32_t kVectors = 128;
    // The pending bits lie one page after the table.
    Msix(unsigned bar, uint32_t table, InterruptSink sink)
        : bar_(bar), table_offset_(table), sink_(std::move(sink)) {}

    void define_capability(ConfigSpace& config, uint32_t offered = kVectors) const;

    bool contains(uint32_t offset) const;
    uint32_t read(uint32_t offset) const;
    void write(uint32_t offset, uint32_t value);

    // Follows the capability in configuration space.
    void configure(const ConfigSpace& config);
    bool enabled() const { return enabled_; }
    // A masked vector stays pending until it is unmasked.
    void raise(unsigned vector);
    void reset();
    void forget_pending() { pending_.reset(); }

private:
    enum Word { kAddressLow, kAddressHigh, kData, kControl, kWords };
    struct Entry {
        std::array<uint32_t, kWords> words{0, 0, 0, 1};
    };

    void send_if_due(unsigned vector);

    uint32_t pending_offset() const { return table_offset_ + 0x1000; }

    unsigned bar_;
    uint32_t table_offset_;
    InterruptSink sink_;
    std::array<Entry, kVectors> table_;
    std::bitset<kVectors> pending_;
    bool enabled_ = false;
    bool all_masked_ = false;
};

}  // namespace cx3
