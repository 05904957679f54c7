// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "host/netlink.hpp"
#include "mcg/events.hpp"

// The kernel's devlink family, through which one card is sized and reloaded.
namespace mcg {

// What a driverinit parameter will be after the next reload.
std::optional<std::uint32_t> devlink_value(const std::string& pci_address, const std::string& name);

// These throw unavailable without CAP_NET_ADMIN, and otherwise failed.
void set_devlink_value(const std::string& pci_address, const std::string& name,
                       std::uint32_t value);
// Returns once the card is up again.
void reload_card(const std::string& pci_address);

// Follows the cards as they go down, come up and are reloaded, under any build of the driver.
class CardListener {
public:
    CardListener();

    int fd() const { return events_.fd(); }
    // What has arrived, without waiting.
    std::vector<TableEvent> take();

private:
    enum class State { down, up, restarting, restarted };

    static std::optional<TableEvent::Kind> advance(State& state, const NetlinkMessage& message);
    void read_states();

    NetlinkSocket events_;
    std::map<std::string, State> states_;
};

}  // namespace mcg
