// SPDX-License-Identifier: GPL-2.0-only
#include "cx3emu/pci/virtual_function.hpp"

#include <linux/pci_regs.h>

#include "cx3emu/pci/physical_function.hpp"

namespace cx3 {
namespace {

namespace vf {
enum Register : uint32_t { kRequest = 0x0, kAnswer = 0x4, kCapabilities = 0x8, kFlags = 0xc };
constexpr uint32_t kMsixTable = 0x2000;

constexpr uint32_t kCanReset = 1 << 30;
constexpr uint32_t kResetAsked = 1 << 16;
constexpr uint32_t kOffline = 1 << 9;
constexpr uint32_t kResetDone = 1 << 8;
}  // namespace vf

}  // namespace

VirtualFunction::VirtualFunction(Firmware& firmware, FunctionNumber number,
                                 InterruptSink interrupts, SeenBy seen_by)
    : PciFunction(firmware, number, Msix(2, vf::kMsixTable, std::move(interrupts))),
      seen_by_(seen_by) {
    power_on();
}

void VirtualFunction::power_on() {
    if (seen_by_ == SeenBy::kGuest) {
        define_function(kMellanox, kConnectX3Vf);
        config_.define_bar(PCI_BASE_ADDRESS_2, PhysicalFunction::kVfDoorbellsSize);
    } else {
        // A VF's identity is in the SR-IOV capability of its physical function.
        define_function(0xffff, 0xffff);
        config_.define_express(PCI_EXP_TYPE_ENDPOINT, PCI_EXP_DEVCAP_FLR);
    }
    reset_asked_ = reset_done_ = false;
}

void VirtualFunction::reset() {
    power_on();
    firmware_.channel().begin_reset(firmware_.hca(), number_);
}

std::optional<uint32_t> VirtualFunction::decode(uint64_t bus_address) const {
    return config_.decode(PCI_BASE_ADDRESS_2, PhysicalFunction::kVfDoorbellsSize, bus_address);
}

void VirtualFunction::write_config(uint32_t offset, uint32_t value, unsigned size) {
    PciFunction::write_config(offset, value, size);
    if (config_.has(ConfigSpace::kExpress + PCI_EXP_DEVCTL, PCI_EXP_DEVCTL_BCR_FLR)) {
        reset();
    }
}

uint32_t& VirtualFunction::channel_word(uint32_t offset) {
    return firmware_.channel().word(static_cast<uint32_t>(number_) * Channel::kFunctionSize +
                                    offset);
}

uint32_t VirtualFunction::read(Location where) {
    if (where.offset <= vf::kFlags && firmware_.channel().is_cut_off()) {
        return ~uint32_t{0};
    }
    switch (where.offset) {
    case vf::kRequest:
    case vf::kAnswer:
        return channel_word(where.offset);
    case vf::kCapabilities:
        return __builtin_bswap32(vf::kCanReset);
    case vf::kFlags:
        return __builtin_bswap32((reset_asked_ ? vf::kResetAsked : 0) |
                                 (reset_done_ ? vf::kResetDone : 0) |
                                 (firmware_.channel().is_online(number_) ? 0 : vf::kOffline));
    default:
        require(msix_.contains(where.offset), Mistake::bad_register_access,
                "doorbells cannot be read", where.offset);
        return msix_.read(where.offset);
    }
}

void VirtualFunction::write(Location where, uint32_t value) {
    if (where.offset == vf::kRequest) {
        firmware_.channel().request(firmware_.hca(), number_, value);
    } else if (where.offset == vf::kAnswer) {
        channel_word(where.offset) = value;
    } else if (where.offset == vf::kFlags) {
        reset_asked_ = (__builtin_bswap32(value) & vf::kResetAsked) != 0;
        if (reset_asked_ != reset_done_ && !firmware_.settings().ignore_vf_reset) {
            reset_done_ = reset_asked_;
            firmware_.channel().begin_reset(firmware_.hca(), number_);
        }
    } else if (msix_.contains(where.offset)) {
        msix_.write(where.offset, value);
    } else {
        ring_doorbell(where.offset, value);
    }
}

}  // namespace cx3
