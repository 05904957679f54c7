// SPDX-License-Identifier: GPL-2.0-only
#include "net/restore/managers.hpp"

#include <fmt/format.h>

#include "base/strings.hpp"

namespace mcg::net {
namespace {

std::string networkd_state(std::uint32_t index, const Sysfs& root) {
    return root.text(fmt::format("/run/systemd/netif/links/{}", index)).value_or("");
}

std::string network_manager_state(std::uint32_t index, const Sysfs& root) {
    return root.text(fmt::format("/run/NetworkManager/devices/{}", index)).value_or("");
}

}  // namespace

bool awaits_udev(std::uint32_t index, const Sysfs& root) {
    return root.exists("/run/udev/control") &&
           (root.exists("/run/udev/queue") ||
            !root.exists(fmt::format("/run/udev/data/n{}", index)));
}

bool awaits_manager(std::uint32_t index, const Sysfs& root) {
    if (root.exists("/run/systemd/netif/state")) {
        const std::string state = networkd_state(index, root);
        if (!contains(state, "ADMIN_STATE=configured") &&
            !contains(state, "ADMIN_STATE=unmanaged") && !contains(state, "ADMIN_STATE=failed")) {
            return true;
        }
    }
    // It would take an interface that already has an address for somebody else's.
    const std::string state = network_manager_state(index, root);
    return root.exists("/run/NetworkManager/devices") &&
           (state.empty() ||
            (contains(state, "managed=true") && !contains(state, "connection-uuid=")));
}

bool has_manager(std::uint32_t index, const Sysfs& root) {
    return contains(networkd_state(index, root), "ADMIN_STATE=configur") ||
           contains(network_manager_state(index, root), "connection-uuid=");
}

}  // namespace mcg::net
