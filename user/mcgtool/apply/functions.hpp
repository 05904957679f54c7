// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "host/card_users.hpp"
#include "mcg/card.hpp"

// A reload forgets what each VF may do, and a VF's driver restarts by itself. So each is kept from
// running until the card has its settings again.
namespace mcg {

struct MachineProcess {
    std::uint32_t pid = 0;
    std::uint64_t started = 0;  // in ticks since the boot, since a pid is used again
    std::string name;
    bool was_stopped = false;
};

struct FunctionUse {
    unsigned number = 0;
    std::string address;
    std::string driver;
    std::vector<MachineProcess> machines;  // that have it open through VFIO
    bool has_unseen_user = false;          // it is active, and nothing on this host drives it

    bool is_held() const { return has_unseen_user || !machines.empty(); }
};

std::vector<FunctionUse> read_function_uses(const Card& card, const CardUsers& users,
                                            const Sysfs& sysfs = {});

// Unbinds its driver, or stops its virtual machine. Both may be repeated, and throw failed.
void withdraw_function(const FunctionUse& function, const Sysfs& sysfs = {});
void release_function(const FunctionUse& function, const Sysfs& sysfs = {});

}  // namespace mcg
