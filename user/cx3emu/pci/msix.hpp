// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <functional>
#include <utility>

namespace cx3 {

// Carries out the memory write that an interrupt is.
using InterruptSink = std::function<void(uint64_t address, uint32_t data)>;

// The MSI-X table and its pending bits, both in BAR0.
class Msix {
public:
    static constexpr uint32_t kVectors = 128;
    static constexpr uint32_t kTable = 0x7c000;
    static constexpr uint32_t kPendingBits = 0x7d000;

    explicit Msix(InterruptSink sink) : sink_(std::move(sink)) {}

    static bool contains(uint32_t offset);
    uint32_t read(uint32_t offset) const;
    void write(uint32_t offset, uint32_t value);

    // Follows the capability in configuration space.
    void configure(bool enabled, bool all_masked);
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

    InterruptSink sink_;
    std::array<Entry, kVectors> table_;
    std::bitset<kVectors> pending_;
    bool enabled_ = false;
    bool all_masked_ = false;
};

}  // namespace cx3
