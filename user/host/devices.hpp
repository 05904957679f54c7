// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <infiniband/verbs.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "host/sysfs.hpp"

namespace mcg {

// A verbs device, or a card that mlx4_core drives. Most are both.
struct HostDevice {
    std::string verbs_name;            // empty while mlx4_ib is not loaded
    std::string pci_address;           // empty for a software device
    std::string driver;                // of the PCI function, such as "mlx4_core"
    std::optional<std::uint8_t> port;  // if the user's name for the device implied one

    bool is_mlx4() const { return driver == "mlx4_core"; }
    bool is_unbound() const { return verbs_name.empty() && driver.empty() && !pci_address.empty(); }
    // A name that find_device() accepts.
    std::string name() const { return verbs_name.empty() ? "pci/" + pci_address : verbs_name; }
};

// By its PCI device ID, which ibv_devinfo calls vendor_part_id.
bool is_mlx4_part(std::uint64_t id);
// Whatever its driver is.
bool is_mlx4_function(const std::string& pci_address, const Sysfs& sysfs = {});

// The address as sysfs spells it, if the text is one, with or without "pci/" and the domain.
std::optional<std::string> pci_address_in(std::string_view text);

std::vector<HostDevice> list_devices(const Sysfs& sysfs = {});

// The mlx4 cards that no driver has taken, but for those that driver_override sets aside.
std::vector<HostDevice> unbound_cards(const Sysfs& sysfs = {});

// A card's own interfaces, and the VLANs, partitions, bonds and bridges on top of them.
std::vector<std::string> interfaces_on(const HostDevice& card, const Sysfs& sysfs = {});

// Resolves "mlx4_0", "pci/0000:01:00.0", either with "/PORT", or a netdev's name. With no name
// it takes the only device. Throws unavailable if there is no such device, and bad_input for a
// bad port or if there is a choice to make.
HostDevice find_device(const std::optional<std::string>& name, const Sysfs& sysfs = {});

// The same, but the device must be one that verbs can open.
HostDevice find_verbs_device(const std::optional<std::string>& name, const Sysfs& sysfs = {});

// The named device, or all of them and at least one.
std::vector<HostDevice> select_devices(const std::optional<std::string>& name,
                                       const Sysfs& sysfs = {});
// The same, for those who watch: unbound cards count too.
std::vector<HostDevice> select_even_unbound(const std::optional<std::string>& name,
                                            const Sysfs& sysfs = {});

using VerbsContext = std::unique_ptr<ibv_context, int (*)(ibv_context*)>;
// Throws unavailable.
VerbsContext open_verbs_device(const std::string& name);

}  // namespace mcg
