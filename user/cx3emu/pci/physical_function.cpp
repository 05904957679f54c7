// SPDX-License-Identifier: GPL-2.0-only
#include "cx3emu/pci/physical_function.hpp"

#include <linux/pci_regs.h>

#include <algorithm>

namespace cx3 {
namespace {

constexpr uint32_t kCommandRegister = 0x80680;
constexpr uint32_t kOwnership = 0x8069c;
constexpr uint32_t kResetRegister = 0xf0010;
constexpr uint32_t kResetSemaphore = 0xf03fc;
constexpr uint32_t kMsixTable = 0x7c000;

constexpr uint32_t kRoutingCapability = 0x150;
constexpr uint32_t kSriov = 0x160;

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

PhysicalFunction::PhysicalFunction(Board& board, Firmware& firmware, InterruptSink interrupts)
    : PciFunction(firmware, FunctionNumber::kHost, Msix(0, kMsixTable, std::move(interrupts))),
      board_(board) {
    define_config();
}

void PhysicalFunction::define_config() {
    constexpr uint16_t kConnectX3 = 0x1003;
    define_function(kMellanox, kConnectX3);
    config_.define_bar(PCI_BASE_ADDRESS_0, kRegistersSize);
    config_.define_bar(PCI_BASE_ADDRESS_2, kDoorbellsSize);
    if (board_.settings.vfs > 0) {
        config_.define_express(PCI_EXP_TYPE_ENDPOINT);
        config_.define_error_reporting(kRoutingCapability);
        // Alternative routing IDs, which allow more than eight functions on a link.
        config_.define_extended_capability(kRoutingCapability, PCI_EXT_CAP_ID_ARI, kSriov);
        define_sriov();
    }
}

void PhysicalFunction::define_sriov() {
    config_.define_extended_capability(kSriov, PCI_EXT_CAP_ID_SRIOV, 0);
    config_.define(kSriov + PCI_SRIOV_CTRL, 2, 0,
                   PCI_SRIOV_CTRL_VFE | PCI_SRIOV_CTRL_MSE | PCI_SRIOV_CTRL_ARI);
    config_.define(kSriov + PCI_SRIOV_INITIAL_VF, 2, board_.settings.vfs);
    config_.define(kSriov + PCI_SRIOV_TOTAL_VF, 2, board_.settings.vfs);
    config_.define(kSriov + PCI_SRIOV_NUM_VF, 2, 0, 0xffff);
    config_.define(kSriov + PCI_SRIOV_VF_OFFSET, 2, 1);
    config_.define(kSriov + PCI_SRIOV_VF_STRIDE, 2, 1);
    config_.define(kSriov + PCI_SRIOV_VF_DID, 2, kConnectX3Vf);
    config_.define(kSriov + PCI_SRIOV_SUP_PGSIZE, 4, 1);  // 4 KiB
    config_.define(kSriov + PCI_SRIOV_SYS_PGSIZE, 4, 1);
    config_.define_bar(kSriov + PCI_SRIOV_BAR + 2 * 4, kVfDoorbellsSize);
}

void PhysicalFunction::power_on() {
    define_config();
    reset();
}

void PhysicalFunction::reset() {
    board_.counters.add(Statistic::resets);
    firmware_.reset();
    msix_.forget_pending();
    command_register_ = {};
}

void PhysicalFunction::note_error(bool fatal) {
    config_.raise(ConfigSpace::kErrorReporting + PCI_ERR_UNCOR_STATUS,
                  fatal ? PCI_ERR_UNC_MALF_TLP : PCI_ERR_UNC_COMP_TIME);
}

std::optional<PciFunction::Location> PhysicalFunction::decode(uint64_t bus_address) const {
    if (const auto offset = config_.decode(PCI_BASE_ADDRESS_0, kRegistersSize, bus_address)) {
        return Location{Bar::kRegisters, *offset};
    }
    if (const auto offset = config_.decode(PCI_BASE_ADDRESS_2, kDoorbellsSize, bus_address)) {
        return Location{Bar::kDoorbells, *offset};
    }
    return std::nullopt;
}

unsigned PhysicalFunction::enabled_vfs() const {
    return config_.has(kSriov + PCI_SRIOV_CTRL, PCI_SRIOV_CTRL_VFE)
               ? std::min(config_.read(kSriov + PCI_SRIOV_NUM_VF, 2), board_.settings.vfs)
               : 0;
}

std::optional<uint32_t> PhysicalFunction::decode_vfs(uint64_t bus_address) const {
    return config_.decode(kSriov + PCI_SRIOV_BAR + 2 * 4,
                          uint64_t{kVfDoorbellsSize} * enabled_vfs(), bus_address);
}

uint32_t PhysicalFunction::read(Location where) {
    constexpr uint32_t kFirmwareError = 1;
    const uint32_t offset = where.offset;
    require(where.bar == Bar::kRegisters, Mistake::bad_register_access, "doorbells cannot be read",
            offset);
    if (offset - kCommandRegister < command_register_.size()) {
        return __builtin_bswap32(Be32(offset - kCommandRegister).get(command_register_));
    }
    if (msix_.contains(offset)) {
        return msix_.read(offset);
    }
    if (offset - Firmware::kErrorBuffer < Firmware::kErrorBufferWords * 4) {
        const bool reports = firmware_.crashed() && offset == Firmware::kErrorBuffer;
        return reports ? __builtin_bswap32(kFirmwareError) : 0;
    }
    if (offset - Channel::kHostOffset < Channel::kSize) {
        return firmware_.channel().word(offset - Channel::kHostOffset);
    }
    // With a single physical function, nobody else can hold either lock.
    require(offset == kOwnership || offset == kResetSemaphore, Mistake::bad_register_access,
            "no such register", offset);
    return 0;
}

void PhysicalFunction::write(Location where, uint32_t value) {
    const uint32_t offset = where.offset;
    const uint32_t big_endian = __builtin_bswap32(value);
    if (where.bar == Bar::kDoorbells) {
        ring_doorbell(offset, value);
    } else if (offset - kCommandRegister < command_register_.size()) {
        Be32(offset - kCommandRegister).set(command_register_, big_endian);
        if (offset - kCommandRegister == hcr::kLastWord && hcr::kGo.is_set(command_register_)) {
            run_command();
        }
    } else if (msix_.contains(offset)) {
        msix_.write(offset, value);
    } else if (offset - Channel::kHostOffset < Channel::kSize) {
        firmware_.channel().word(offset - Channel::kHostOffset) = value;
    } else if (offset == kResetRegister && big_endian == 1) {
        reset();
    } else {
        require(offset == kOwnership, Mistake::bad_register_access, "no such register", offset);
    }
}

void PhysicalFunction::run_command() {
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
