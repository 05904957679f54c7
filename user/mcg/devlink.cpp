// SPDX-License-Identifier: GPL-2.0-only
#include "mcg/devlink.hpp"

#include <fmt/format.h>
#include <linux/devlink.h>
#include <linux/netlink.h>

#include <cerrno>

#include "base/error.hpp"
#include "mcg/sources.hpp"

namespace mcg {
namespace {

// The kernel's NLA_U32, which libnl need not number alike.
constexpr std::uint8_t kDevlinkTypeU32 = 3;

class DevlinkDevice {
public:
    explicit DevlinkDevice(std::string pci_address)
        : address_(std::move(pci_address)),
          family_(find_family(socket_, DEVLINK_GENL_NAME, "").value_or(GenericFamily{}).id) {}

    NetlinkRequest request(devlink_command command) const {
        return NetlinkRequest::generic(family_, command, 0)
            .with(DEVLINK_ATTR_BUS_NAME, "pci")
            .with(DEVLINK_ATTR_DEV_NAME, address_);
    }

    void ask(const NetlinkRequest& request, const NetlinkHandler& handle) {
        socket_.ask(request, handle);
    }

    void change(const NetlinkRequest& request, const std::string& what, const char* advice) {
        const auto ignore = [](const NetlinkMessage&) {};
        const int error = family_ == 0 ? ENOENT : socket_.ask(request, ignore).error;
        if (error != 0) {
            throw call_failed(error == EPERM ? ErrorKind::unavailable : ErrorKind::failed,
                              fmt::format("devlink's {} of pci/{}", what, address_), error,
                              error == EPERM ? "Run this as root." : advice);
        }
    }

private:
    NetlinkSocket socket_{NETLINK_GENERIC};
    std::string address_;
    int family_;
};

}  // namespace

std::optional<std::uint32_t> devlink_value(const std::string& pci_address,
                                           const std::string& name) {
    std::optional<std::uint32_t> found;
    DevlinkDevice device(pci_address);
    device.ask(
        device.request(DEVLINK_CMD_PARAM_GET).with(DEVLINK_ATTR_PARAM_NAME, name),
        [&found](const NetlinkMessage& message) {
            for (const auto& param : message.generic_attributes().nests(DEVLINK_ATTR_PARAM)) {
                for (const auto& value : param.entries(DEVLINK_ATTR_PARAM_VALUES_LIST)) {
                    found = value.u32(DEVLINK_ATTR_PARAM_VALUE_DATA);
                }
            }
        });
    return found;
}

void set_devlink_value(const std::string& pci_address, const std::string& name,
                       std::uint32_t value) {
    DevlinkDevice device(pci_address);
    device.change(device.request(DEVLINK_CMD_PARAM_SET)
                      .with(DEVLINK_ATTR_PARAM_NAME, name)
                      .with_byte(DEVLINK_ATTR_PARAM_TYPE, kDevlinkTypeU32)
                      .with_byte(DEVLINK_ATTR_PARAM_VALUE_CMODE, DEVLINK_PARAM_CMODE_DRIVERINIT)
                      .with(DEVLINK_ATTR_PARAM_VALUE_DATA, value),
                  "change to " + name, "The card was not reloaded.");
}

void reload_card(const std::string& pci_address) {
    DevlinkDevice device(pci_address);
    device.change(device.request(DEVLINK_CMD_RELOAD), "reload",
                  "The card may be down: run 'mcgtool doctor'.");
}

CardListener::CardListener() : events_(NETLINK_GENERIC) {
    const auto family = find_family(events_, DEVLINK_GENL_NAME, DEVLINK_GENL_MCGRP_CONFIG_NAME);
    if (const int error = family && family->group ? events_.subscribe(*family->group) : ENOENT) {
        throw call_failed(ErrorKind::unavailable, "subscribing to devlink's events", error,
                          "This kernel cannot run mlx4_core without them.");
    }
    read_states();
}

void CardListener::read_states() {
    states_.clear();
    for (const HostDevice& device : list_devices()) {
        if (device.is_mlx4() && is_up(device)) {
            states_[device.pci_address] = State::up;
        }
    }
}

// The driver has a card's first port for as long as the card is up. devlink announces the card
// itself at its probe, and again after each reload.
std::optional<TableEvent::Kind> CardListener::advance(State& state, const NetlinkMessage& message) {
    const bool up = state == State::up || state == State::restarted;
    const bool first_port = message.generic_attributes().u32(DEVLINK_ATTR_PORT_INDEX) == 1U;
    if (message.command() == DEVLINK_CMD_PORT_NEW && first_port && !up) {
        state = state == State::restarting ? State::restarted : State::up;
        return TableEvent::Kind::card_up;
    }
    if (message.command() == DEVLINK_CMD_PORT_DEL && first_port && up) {
        state = State::restarting;
        return TableEvent::Kind::card_down;
    }
    if (message.command() == DEVLINK_CMD_NEW && state == State::restarted) {
        state = State::up;
        return TableEvent::Kind::card_reloaded;
    }
    if (message.command() == DEVLINK_CMD_DEL && !up) {
        state = State::down;
    }
    return std::nullopt;
}

std::vector<TableEvent> CardListener::take() {
    std::vector<TableEvent> events;
    const auto handle = [&](const NetlinkMessage& message) {
        const auto address = message.generic_attributes().text(DEVLINK_ATTR_DEV_NAME).value_or("");
        if (!states_.contains(address) && !is_mlx4_function(address)) {
            return;
        }
        if (const auto kind = advance(states_[address], message)) {
            events.push_back({*kind, address});
        }
    };
    bool overrun = false;
    NetlinkEnding unused;
    for (int error = 0; error == 0 || error == ENOBUFS; error = events_.receive(handle, unused)) {
        overrun |= error == ENOBUFS;
    }
    if (overrun) {
        events.push_back({TableEvent::Kind::overrun});
        read_states();
    }
    return events;
}

}  // namespace mcg
