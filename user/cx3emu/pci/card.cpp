// SPDX-License-Identifier: GPL-2.0-only
#include "cx3emu/pci/card.hpp"

namespace cx3 {
namespace {

constexpr uint32_t kCommandRegister = 0x80680;
constexpr uint32_t kOwnership = 0x8069c;
constexpr uint32_t kResetRegister = 0xf0010;
constexpr uint32_t kResetSemaphore = 0xf03fc;
constexpr uint32_t kDoorbellPageSize = 4096;

namespace hcr {
constexpr Be64 kInput(0x00);
constexpr Be32 kInputModifier(0x08);
constexpr Be64 kOutput(0x0c);
constexpr Be16 kToken(0x14);
constexpr uint32_t kLastWord = 0x18;
constexpr Byte kStatus(0x18);
constexpr Byte kGo = Byte(0x19).bit(7);
constexpr Byte kWantsEvent = Byte(0x19).bit(6);
constexpr Byte kOpcodeModifier = Byte(0x1a).bits(7, 4);
constexpr Be16 kOpcode = Be16(0x1a).bits(11, 0);
}  // namespace hcr

}  // namespace

Card::Card(Timers& timers, Fabric& fabric, unsigned index, const Settings& settings, Log log,
           InterruptSink interrupts)
    : board_(timers, fabric, index, settings, std::move(log)),
      firmware_(board_),
      msix_(std::move(interrupts)) {
    board_.interrupt = [this](unsigned vector) { msix_.raise(vector); };
}

void Card::power_on() {
    config_ = {};
    msix_.reset();
    reset();
}

void Card::reset() {
    board_.counters.add(Statistic::resets);
    firmware_.reset();
    msix_.forget_pending();
    command_register_ = {};
}

void Card::write_config(uint32_t offset, uint32_t value, unsigned size) {
    config_.write(offset, value, size);
    msix_.configure(config_.msix_enabled(), config_.msix_masked());
}

ConfigSpace::Location Card::locate(uint64_t bus_address, unsigned size) const {
    const auto where = config_.decode(bus_address);
    if (!where || (size != 4 && size != 8) || bus_address % size != 0) {
        throw GuestError{Mistake::bad_register_access, "not an aligned word in a BAR", bus_address};
    }
    return *where;
}

uint64_t Card::read(uint64_t bus_address, unsigned size) {
    try {
        const auto where = locate(bus_address, size);
        const uint64_t high = size == 8 ? read_word({where.bar, where.offset + 4}) : 0;
        return high << 32 | read_word(where);
    } catch (const GuestError& error) {
        board_.counters.note("read", error);
        return 0;
    }
}

void Card::write(uint64_t bus_address, uint64_t value, unsigned size) {
    try {
        const auto where = locate(bus_address, size);
        write_word(where, static_cast<uint32_t>(value));
        if (size == 8) {
            write_word({where.bar, where.offset + 4}, static_cast<uint32_t>(value >> 32));
        }
    } catch (const GuestError& error) {
        board_.counters.note("write", error);
    }
}

uint32_t Card::read_word(ConfigSpace::Location where) const {
    constexpr uint32_t kFirmwareError = 1;
    const uint32_t offset = where.offset;
    require(where.bar == ConfigSpace::Bar::kRegisters, Mistake::bad_register_access,
            "doorbells cannot be read", offset);
    if (offset - kCommandRegister < command_register_.size()) {
        return __builtin_bswap32(Be32(offset - kCommandRegister).get(command_register_));
    }
    if (Msix::contains(offset)) {
        return msix_.read(offset);
    }
    if (offset - Firmware::kErrorBuffer < Firmware::kErrorBufferWords * 4) {
        const bool reports = firmware_.crashed() && offset == Firmware::kErrorBuffer;
        return reports ? __builtin_bswap32(kFirmwareError) : 0;
    }
    // With a single function, nobody else can hold either lock.
    require(offset == kOwnership || offset == kResetSemaphore, Mistake::bad_register_access,
            "no such register", offset);
    return 0;
}

void Card::write_word(ConfigSpace::Location where, uint32_t value) {
    const uint32_t offset = where.offset;
    const uint32_t big_endian = __builtin_bswap32(value);
    if (where.bar == ConfigSpace::Bar::kDoorbells) {
        // A driver cannot know at once that its card has died, so this is no mistake.
        if (Hca* hca = firmware_.hca()) {
            hca->doorbell(offset / kDoorbellPageSize, offset % kDoorbellPageSize, big_endian);
        }
    } else if (offset - kCommandRegister < command_register_.size()) {
        Be32(offset - kCommandRegister).set(command_register_, big_endian);
        if (offset - kCommandRegister == hcr::kLastWord && hcr::kGo.is_set(command_register_)) {
            run_command();
        }
    } else if (Msix::contains(offset)) {
        msix_.write(offset, value);
    } else if (offset == kResetRegister && big_endian == 1) {
        reset();
    } else {
        require(offset == kOwnership, Mistake::bad_register_access, "no such register", offset);
    }
}

void Card::run_command() {
    const Bytes hcr = command_register_;
    const Command command{hcr::kOpcode.get(hcr),        hcr::kOpcodeModifier.get(hcr),
                          hcr::kInputModifier.get(hcr), hcr::kInput.get(hcr),
                          hcr::kOutput.get(hcr),        hcr::kToken.get(hcr),
                          hcr::kWantsEvent.is_set(hcr)};
    const auto result = firmware_.execute(command);
    if (result) {
        hcr::kStatus.set(hcr, static_cast<uint8_t>(result->status));
        hcr::kOutput.set(hcr, result->output);
    }
    // A command that will answer by event frees the register as soon as it is taken.
    if (result || command.wants_event) {
        hcr::kGo.set(hcr, 0);
    }
}

}  // namespace cx3
