// SPDX-License-Identifier: GPL-2.0-only
#include "cx3emu/pci/card.hpp"

namespace cx3 {

Card::Card(Timers& timers, Fabric& fabric, unsigned index, const Settings& settings, Log log,
           const InterruptSink& interrupts)
    : board_(timers, fabric, index, settings, std::move(log)),
      firmware_(board_),
      host_(board_, firmware_, through_any_bridge(interrupts)) {
    for (unsigned number = 1; number <= settings.vfs; ++number) {
        vfs_.emplace_back(firmware_, static_cast<FunctionNumber>(number),
                          through_any_bridge(interrupts));
    }
    if (settings.vfs > 0) {
        bridge_.emplace(PhysicalFunction::kRegistersSize + PhysicalFunction::kDoorbellsSize +
                            settings.vfs * PhysicalFunction::kVfDoorbellsSize,
                        interrupts);
    }
    board_.interrupt = [this](FunctionNumber number, unsigned vector) {
        if (const auto passed = passed_.find(number); passed != passed_.end()) {
            passed->second->interrupt(vector);
        } else if (PciFunction* target = function(static_cast<unsigned>(number))) {
            target->interrupt(vector);
        }
    };
}

InterruptSink Card::through_any_bridge(InterruptSink interrupts) {
    return [this, direct = std::move(interrupts)](uint64_t address, uint32_t data) {
        if (bridge_) {
            bridge_->interrupt(address, data);
        } else {
            direct(address, data);
        }
    };
}

void Card::power_on() {
    if (bridge_) {
        bridge_->power_on();
    }
    host_.power_on();
}

bool Card::raise_pci_error(bool fatal) {
    if (bridge_) {
        board_.counters.add(Statistic::faults_injected);
        host_.note_error(fatal);
        bridge_->report_error(fatal);
    }
    return bridge_.has_value();
}

std::optional<std::string_view> Card::obstacle_to_passing(FunctionNumber vf) {
    const PciFunction* own = function(static_cast<unsigned>(vf));
    if (own == nullptr) {
        return "is not enabled: load the host's driver with num_vfs";
    }
    if (own->has_driver()) {
        return "has a driver in the host: unbind it, or lower probe_vf";
    }
    if (passed_.contains(vf)) {
        return "already belongs to a guest";
    }
    return std::nullopt;
}

void Card::pass(FunctionNumber vf, PciFunction& as_seen_there) {
    passed_[vf] = &as_seen_there;
    board_.passed_memory[vf] = {};
}

// The VF has no memory until somebody drives it again. Its queues still hold the guest's addresses
// while the host clears them away, and those must not be taken for the host's.
void Card::take_back(FunctionNumber vf) {
    passed_.erase(vf);
    board_.passed_memory[vf] = {};
}

PciFunction* Card::function(unsigned number) {
    if (number == 0) {
        return &host_;
    }
    return number <= host_.enabled_vfs() ? &vfs_[number - 1] : nullptr;
}

uint32_t Card::read_config(uint32_t offset, unsigned size) const {
    return bridge_ ? bridge_->slot.read(offset, size) : host_.read_config(offset, size);
}

void Card::write_config(uint32_t offset, uint32_t value, unsigned size) {
    if (bridge_) {
        bridge_->slot.write(offset, value, size);
        bridge_->msix.configure(bridge_->slot);
    } else {
        host_.write_config(offset, value, size);
    }
}

uint32_t Card::read_domain(const Bridge& bridge, Bridge::Target target, unsigned size) {
    if (target.place == Bridge::Target::kRootPort) {
        return bridge.root_port.read(target.offset, size);
    }
    const PciFunction* found =
        target.place == Bridge::Target::kCard ? function(target.function) : nullptr;
    return found != nullptr ? found->read_config(target.offset, size) : ~uint32_t{0};
}

void Card::write_domain(Bridge& bridge, Bridge::Target target, uint32_t value, unsigned size) {
    if (target.place == Bridge::Target::kRootPort) {
        bridge.root_port.write(target.offset, value, size);
        if (bridge.holds_card_in_reset()) {
            host_.power_on();
        }
    } else if (PciFunction* found = function(target.function);
               found != nullptr && target.place == Bridge::Target::kCard) {
        const unsigned before = host_.enabled_vfs();
        found->write_config(target.offset, value, size);
        for (unsigned index = before; index < host_.enabled_vfs(); ++index) {
            vfs_[index].power_on();
            firmware_.channel().reconnect();
        }
    }
}

Card::Register Card::locate(uint64_t bus_address, unsigned size) {
    constexpr uint32_t kVfSize = PhysicalFunction::kVfDoorbellsSize;
    if (is_aligned_word(bus_address, size)) {
        if (const auto where = host_.decode(bus_address)) {
            return {host_, *where};
        }
        if (const auto offset = host_.decode_vfs(bus_address)) {
            const auto vf = static_cast<FunctionNumber>(*offset / kVfSize + 1);
            require(!passed_.contains(vf), Mistake::bad_register_access,
                    "this VF belongs to a guest", bus_address);
            if (firmware_.channel().is_online(vf)) {
                board_.passed_memory.erase(vf);
            }
            return {vfs_[*offset / kVfSize], {PciFunction::Bar::kDoorbells, *offset % kVfSize}};
        }
    }
    throw GuestError{Mistake::bad_register_access, "not an aligned word in a BAR", bus_address};
}

uint64_t Card::read(uint64_t bus_address, unsigned size) {
    if (bridge_) {
        if (const auto target = bridge_->decode(bus_address)) {
            return read_domain(*bridge_, *target, size);
        }
        if (const auto offset = bridge_->decode_msix(bus_address)) {
            return bridge_->msix.read(*offset);
        }
    }
    try {
        const auto [owner, where] = locate(bus_address, size);
        return owner.read_words(where, size);
    } catch (const GuestError& error) {
        board_.counters.note("read", error);
        // Behind a root port, a function that is gone reads as all ones, which drivers look for.
        return bridge_ ? ~uint64_t{0} : 0;
    }
}

void Card::write(uint64_t bus_address, uint64_t value, unsigned size) {
    if (bridge_) {
        if (const auto target = bridge_->decode(bus_address)) {
            write_domain(*bridge_, *target, static_cast<uint32_t>(value), size);
            return;
        }
        if (const auto offset = bridge_->decode_msix(bus_address)) {
            bridge_->msix.write(*offset, static_cast<uint32_t>(value));
            return;
        }
    }
    try {
        const auto [owner, where] = locate(bus_address, size);
        owner.write_words(where, value, size);
    } catch (const GuestError& error) {
        board_.counters.note("write", error);
    }
}

}  // namespace cx3
