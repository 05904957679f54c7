// SPDX-License-Identifier: GPL-2.0-only
#include "cx3emu/pci/bridge.hpp"

#include <linux/pci_regs.h>

#include <bit>

namespace cx3 {
namespace {

constexpr uint32_t kBusSize = 1 << 20;
constexpr uint32_t kDomainSize = 2 * kBusSize;
constexpr uint32_t kSecondWindowSize = 1 << 20;
constexpr uint32_t kMsiCapability = 0x40;
constexpr uint32_t kRootErrors = ConfigSpace::kErrorReporting;

}  // namespace

// The window has room to spare, for the gaps that aligning the BARs leaves.
Bridge::Bridge(uint32_t card_bytes, InterruptSink interrupts)
    : msix(4, 0, interrupts),
      window_size_(std::bit_ceil(card_bytes + (16U << 20))),
      interrupts_(std::move(interrupts)) {
    power_on();
}

void Bridge::power_on() {
    define_slot();
    define_root_port();
    msix.reset();
}

void Bridge::define_slot() {
    constexpr uint16_t kIntel = 0x8086;
    // With this model, Linux after 5.10 lets the interrupts from behind the bridge go straight to
    // the CPU.
    constexpr uint16_t kVmd = 0x28c0;
    constexpr uint16_t kRaidController = 0x0104;
    slot = {};
    slot.define_identity(kIntel, kVmd, kRaidController);
    slot.define_bar(PCI_BASE_ADDRESS_0, kDomainSize);
    slot.define_bar(PCI_BASE_ADDRESS_2, window_size_);
    slot.define_bar(PCI_BASE_ADDRESS_4, kSecondWindowSize);  // empty but for the MSI-X table
    // 5.10 gives no function more vectors than this, and cannot allocate its records for 128.
    msix.define_capability(slot, 32);
}

void Bridge::define_root_port() {
    constexpr uint16_t kRedHat = 0x1b36;
    constexpr uint16_t kGenericRootPort = 0x000c;
    constexpr uint16_t kPciBridge = 0x0604;
    root_port = {};
    root_port.define_identity(kRedHat, kGenericRootPort, kPciBridge);
    root_port.define(PCI_HEADER_TYPE, 1, PCI_HEADER_TYPE_BRIDGE);
    root_port.define(PCI_PRIMARY_BUS, 4, 0, 0x00ff'ffff);
    root_port.define(PCI_MEMORY_BASE, 4, 0, 0xfff0'fff0);
    root_port.define(PCI_BRIDGE_CONTROL, 2, 0, PCI_BRIDGE_CTL_SERR | PCI_BRIDGE_CTL_BUS_RESET);

    root_port.define_capability(kMsiCapability, PCI_CAP_ID_MSI);
    root_port.define(kMsiCapability + PCI_MSI_FLAGS, 2, 0, PCI_MSI_FLAGS_ENABLE);
    root_port.define(kMsiCapability + PCI_MSI_ADDRESS_LO, 4, 0, ~uint32_t{3});
    root_port.define(kMsiCapability + PCI_MSI_DATA_32, 2, 0, 0xffff);

    root_port.define_express(PCI_EXP_TYPE_ROOT_PORT);
    root_port.define(ConfigSpace::kExpress + PCI_EXP_DEVCAP2, 4, PCI_EXP_DEVCAP2_ARI);
    root_port.define(ConfigSpace::kExpress + PCI_EXP_DEVCTL2, 2, 0, PCI_EXP_DEVCTL2_ARI);

    root_port.define_error_reporting(0);
    root_port.define(kRootErrors + PCI_ERR_ROOT_COMMAND, 4, 0, 0x7);
    root_port.define(kRootErrors + PCI_ERR_ROOT_STATUS, 4, 0, 0, 0x7f);
}

std::optional<Bridge::Target> Bridge::decode(uint64_t bus_address) const {
    const auto offset = slot.decode(PCI_BASE_ADDRESS_0, kDomainSize, bus_address);
    if (!offset) {
        return std::nullopt;
    }
    const uint32_t bus = *offset / kBusSize;
    Target target{Target::kNowhere, *offset % kBusSize / ConfigSpace::kSize,
                  *offset % ConfigSpace::kSize};
    if (bus == 0 && target.function == 0) {
        target.place = Target::kRootPort;
    } else if (bus != 0 && bus == root_port.read(PCI_SECONDARY_BUS, 1)) {
        target.place = Target::kCard;
    }
    return target;
}

std::optional<uint32_t> Bridge::decode_msix(uint64_t bus_address) const {
    const auto offset = slot.decode(PCI_BASE_ADDRESS_4, kSecondWindowSize, bus_address);
    return offset && msix.contains(*offset) ? offset : std::nullopt;
}

// Where the bridge's own vectors are in use, a message's destination field picks one of them.
void Bridge::interrupt(uint64_t address, uint32_t data) {
    if (msix.enabled()) {
        msix.raise(static_cast<uint8_t>(address >> 12));
    } else {
        interrupts_(address, data);
    }
}

bool Bridge::holds_card_in_reset() const {
    return root_port.has(PCI_BRIDGE_CONTROL, PCI_BRIDGE_CTL_BUS_RESET);
}

void Bridge::report_error(bool fatal) {
    const uint32_t kind =
        fatal ? PCI_ERR_ROOT_FIRST_FATAL | PCI_ERR_ROOT_FATAL_RCV : PCI_ERR_ROOT_NONFATAL_RCV;
    root_port.raise(kRootErrors + PCI_ERR_ROOT_STATUS, PCI_ERR_ROOT_UNCOR_RCV | kind);
    root_port.define(kRootErrors + PCI_ERR_ROOT_ERR_SRC, 4,
                     root_port.read(PCI_SECONDARY_BUS, 1) << 24);
    const uint32_t enable = fatal ? PCI_ERR_ROOT_CMD_FATAL_EN : PCI_ERR_ROOT_CMD_NONFATAL_EN;
    if (root_port.has(kRootErrors + PCI_ERR_ROOT_COMMAND, enable) &&
        root_port.has(kMsiCapability + PCI_MSI_FLAGS, PCI_MSI_FLAGS_ENABLE)) {
        interrupt(root_port.read(kMsiCapability + PCI_MSI_ADDRESS_LO, 4),
                  root_port.read(kMsiCapability + PCI_MSI_DATA_32, 2));
    }
}

}  // namespace cx3
