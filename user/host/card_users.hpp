// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <string>
#include <vector>

#include "host/devices.hpp"
#include "host/qp_owners.hpp"

namespace mcg {

// What a reload of a card breaks, as far as this user and these namespaces can see.
struct CardUsers {
    struct Interface {
        std::string name;
        std::vector<std::string> addresses;  // "192.0.2.1/24", without the link-local ones
    };
    struct VirtualFunction {
        unsigned number;
        std::string pci_address;
        std::string driver;  // empty if it has none
    };

    std::vector<QpOwner> programs;  // processes, and kernel modules such as nvme_rdma
    std::vector<Interface> interfaces;
    std::vector<VirtualFunction> virtual_functions;

    bool empty() const {
        return programs.empty() && interfaces.empty() && virtual_functions.empty();
    }
};

// Those that are up or have an address. Under another root, both read only files.
std::vector<CardUsers::Interface> interfaces_in_use(const HostDevice& card, const Sysfs& sysfs);
CardUsers find_card_users(const HostDevice& card, const Sysfs& sysfs = {});

}  // namespace mcg
