// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "host/card_users.hpp"

// A card's settings in sysfs: each port's type and, on InfiniBand, its MTU and each VF's GUID,
// partitions and right to manage the subnet.
namespace mcg {

struct PortFile {
    std::string name;  // under the PCI function's directory, or under the verbs device's iov/
    std::string value;
    std::optional<unsigned> restricts;  // that VF
};

// In the order in which they are to be written.
std::vector<PortFile> read_port_files(const std::string& address, const CardUsers& users,
                                      const Sysfs& sysfs = {});

// Writes it if it differs, and returns an errno. The card's interfaces may be made anew by this.
int restore_port_file(const std::string& address, const PortFile& file, const Sysfs& sysfs = {});

}  // namespace mcg
