// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include "cx3emu/pci/msix.hpp"

namespace cx3 {

// QEMU's proxy is conventional PCI, which has no SR-IOV. So a card with VFs shows QEMU an Intel VMD
// bridge, whose first BAR is the configuration space of a PCI Express domain of its own. That
// domain has one root port, and the card is on the bus behind it.
class Bridge {
public:
    // An access to the configuration space of the domain.
    struct Target {
        enum Place { kNowhere, kRootPort, kCard };

        Place place;
        unsigned function;
        uint32_t offset;
    };

    // `card_bytes` is the size of all the card's BARs together.
    Bridge(uint32_t card_bytes, InterruptSink interrupts);

    void power_on();
    std::optional<Target> decode(uint64_t bus_address) const;
    bool holds_card_in_reset() const;
    // Passes an uncorrectable error of the card's physical function on to the operating system.
    void report_error(bool fatal);
    // Passes on an interrupt from behind the bridge.
    void interrupt(uint64_t address, uint32_t data);
    // The offset of an address in the bridge's own MSI-X table, if it lies there.
    std::optional<uint32_t> decode_msix(uint64_t bus_address) const;

    ConfigSpace slot;  // what QEMU sees
    ConfigSpace root_port;
    Msix msix;

private:
    void define_slot();
    void define_root_port();

    uint32_t window_size_;
    InterruptSink interrupts_;
};

}  // namespace cx3
