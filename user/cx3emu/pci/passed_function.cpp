// SPDX-License-Identifier: GPL-2.0-only
#include "cx3emu/pci/passed_function.hpp"

namespace cx3 {

PassedFunction::PassedFunction(Card& card, FunctionNumber number, InterruptSink interrupts)
    : card_(card),
      number_(number),
      function_(card.firmware(), number, std::move(interrupts), VirtualFunction::SeenBy::kGuest) {
    card_.pass(number_, function_);
}

PassedFunction::~PassedFunction() {
    function_.reset();
    card_.take_back(number_);
}

uint32_t PassedFunction::read_config(uint32_t offset, unsigned size) const {
    return function_.read_config(offset, size);
}

void PassedFunction::write_config(uint32_t offset, uint32_t value, unsigned size) {
    function_.write_config(offset, value, size);
}

PciFunction::Location PassedFunction::locate(uint64_t bus_address, unsigned size) const {
    const auto offset = function_.decode(bus_address);
    require(offset && is_aligned_word(bus_address, size), Mistake::bad_register_access,
            "not an aligned word in a BAR", bus_address);
    require(card_.is_enabled(number_), Mistake::bad_register_access,
            "the host has disabled this VF", static_cast<uint64_t>(number_));
    return {PciFunction::Bar::kDoorbells, offset.value_or(0)};
}

uint64_t PassedFunction::read(uint64_t bus_address, unsigned size) {
    try {
        return function_.read_words(locate(bus_address, size), size);
    } catch (const GuestError& error) {
        card_.board().counters.note("a guest's read", error);
        return ~uint64_t{0};
    }
}

void PassedFunction::write(uint64_t bus_address, uint64_t value, unsigned size) {
    try {
        function_.write_words(locate(bus_address, size), value, size);
    } catch (const GuestError& error) {
        card_.board().counters.note("a guest's write", error);
    }
}

void PassedFunction::power_on() {
    function_.reset();
}

GuestMemory& PassedFunction::memory() {
    return card_.board().passed_memory[number_];
}

}  // namespace cx3
