// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <deque>

#include "cx3emu/pci/bridge.hpp"
#include "cx3emu/pci/physical_function.hpp"
#include "cx3emu/pci/slot.hpp"
#include "cx3emu/pci/virtual_function.hpp"

namespace cx3 {

// A ConnectX-3 in a PCI slot: one board, its functions, and the bridge that VFs need. It knows
// nothing of how accesses reach it or what time it is.
class Card final : public Slot {
public:
    Card(Timers& timers, Fabric& fabric, unsigned index, const Settings& settings, Log log,
         const InterruptSink& interrupts);

    uint32_t read_config(uint32_t offset, unsigned size) const override;
    void write_config(uint32_t offset, uint32_t value, unsigned size) override;
    uint64_t read(uint64_t bus_address, unsigned size) override;
    void write(uint64_t bus_address, uint64_t value, unsigned size) override;
    void power_on() override;
    GuestMemory& memory() override { return board_.memory; }

    bool is_enabled(FunctionNumber vf) const {
        return static_cast<unsigned>(vf) <= host_.enabled_vfs();
    }
    // Why a VF cannot be passed to another machine, as the end of a sentence about it.
    std::optional<std::string_view> obstacle_to_passing(FunctionNumber vf);
    // From now on the VF interrupts through `as_seen_there`, and has that machine's memory.
    void pass(FunctionNumber vf, PciFunction& as_seen_there);
    void take_back(FunctionNumber vf);

    // An uncorrectable PCI error. False if there is no root port to report it to.
    bool raise_pci_error(bool fatal);

    Board& board() { return board_; }
    Firmware& firmware() { return firmware_; }

private:
    struct Register {
        PciFunction& function;
        PciFunction::Location where;
    };

    InterruptSink through_any_bridge(InterruptSink interrupts);
    // Null unless that function is enabled.
    PciFunction* function(unsigned number);
    Register locate(uint64_t bus_address, unsigned size);
    uint32_t read_domain(const Bridge& bridge, Bridge::Target target, unsigned size);
    void write_domain(Bridge& bridge, Bridge::Target target, uint32_t value, unsigned size);

    Board board_;
    Firmware firmware_;
    PhysicalFunction host_;
    std::deque<VirtualFunction> vfs_;
    std::map<FunctionNumber, PciFunction*> passed_;
    std::optional<Bridge> bridge_;
};

}  // namespace cx3
