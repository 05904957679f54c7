// SPDX-License-Identifier: GPL-2.0-only
#include "cx3emu/fabric/port.hpp"

#include <algorithm>
#include <utility>

#include "cx3emu/fabric/fabric.hpp"

namespace cx3 {
namespace {

template <typename Address, size_t kSize>
bool lists(const std::array<Address, kSize>& table, const Address& address) {
    return address != Address{} && std::find(table.begin(), table.end(), address) != table.end();
}

}  // namespace

Port::Port(Fabric& fabric, uint8_t number, uint64_t guid, uint16_t home_lid)
    : fabric_(fabric), number_(number), guid_(guid), home_lid_(home_lid) {
    fabric_.plug(*this);
}

Port::~Port() {
    fabric_.unplug(*this);
}

void Port::reset(const Settings& settings) {
    is_ethernet_ = settings.ethernet;
    starts_active_ = settings.ports_start_active;
    is_shared_ = settings.vfs > 0;
    ethernet = {};
    multicast_arrivals = 0;
    close();
}

void Port::open() {
    if (std::exchange(open_, true)) {
        return;
    }
    if (is_ethernet_) {
        set_state(PortState::kActive);
    } else {
        fabric_.infiniband.link_changed(*this);
        // The host brings its VFs' ports up only after it has seen its own come up.
        if (is_shared_ && owner_ != nullptr && info.state == PortState::kActive) {
            owner_->port_changed(*this);
        }
    }
}

// An InfiniBand port does not wait for open() to show its first state: the driver reads it
// before that, and would miss an event that came at once.
void Port::close() {
    open_ = false;
    set_state(PortState::kDown);
    info = {};
    info.guids[0] = guid_;
    if (is_shared_) {
        info.guid_count = info.guids.size();
    }
    info.capabilities |= PortInfo::kReregistersClients;
    if (!is_ethernet_) {
        info.state = starts_active_ ? PortState::kActive : PortState::kInit;
        info.lid = starts_active_ ? home_lid_ : 0;
        info.sm_lid = starts_active_ ? Switch::kHomeLid : 0;
    }
    fabric_.infiniband.link_changed(*this);
}

void Port::set_state(PortState state) {
    const bool was_active = std::exchange(info.state, state) == PortState::kActive;
    if (owner_ != nullptr && was_active != (state == PortState::kActive)) {
        owner_->port_changed(*this);
    }
}

mad::Status Port::configure(ConstBytes given) {
    if (is_ethernet_) {
        return mad::kUnsupported;
    }
    const PortState before = info.state;
    const mad::Status status = info.set(given);
    set_state(std::exchange(info.state, before));
    if (info.state == PortState::kDown) {
        fabric_.infiniband.retrain(*this);
    }
    return status;
}

Gid Port::gid(size_t index) const {
    if (is_ethernet_) {
        return ethernet.gids[index % ethernet.gids.size()];
    }
    Gid gid{};
    Be64(0).set(gid, info.gid_prefix);
    Be64(8).set(gid, info.guids[index % info.guid_count]);
    return gid;
}

bool Port::has_gid(const Gid& gid) const {
    if (is_ethernet_) {
        return lists(ethernet.gids, gid);
    }
    const uint64_t prefix = Be64(0).get(gid);
    return (prefix == info.gid_prefix || prefix == PortInfo::kDefaultPrefix) &&
           lists(info.guids, Be64(8).get(gid));
}

bool Port::has_lid(uint16_t lid) const {
    return info.lid != 0 && lid >> info.lmc == info.lid >> info.lmc;
}

uint16_t Port::source_lid(uint8_t bits) const {
    return info.lid | path_bits(bits);
}

uint8_t Port::path_bits(uint16_t lid) const {
    return static_cast<uint8_t>(lid & ((1U << info.lmc) - 1));
}

std::optional<uint8_t> Port::find_pkey(uint16_t pkey) const {
    for (size_t index = 0; index < info.pkeys.size(); ++index) {
        if (pkeys_match(pkey, info.pkeys[index])) {
            return static_cast<uint8_t>(index);
        }
    }
    return std::nullopt;
}

bool Port::is_own_address(const Route& route) const {
    return is_ethernet_ ? lists(ethernet.macs, route.destination_mac) : has_lid(route.dlid);
}

bool Port::is_group_address(const Route& route) const {
    return is_ethernet_ ? is_multicast_mac(route.destination_mac) : is_multicast_lid(route.dlid);
}

Reply Port::transmit(const Packet& packet) {
    if (info.state < (packet.route.management ? PortState::kInit : PortState::kActive)) {
        return {};
    }
    if (packet.service != Service::kFrame) {
        if (is_own_address(packet.route)) {
            return loop_back(packet);
        }
        // The fabric never sends a packet back the way it came.
        if (is_group_address(packet.route)) {
            loop_back(packet);
        }
    }
    return fabric_.carry(*this, packet);
}

Reply Port::arrive(const Packet& packet) {
    const Route& route = packet.route;
    constexpr Mac kBroadcast{0xff, 0xff, 0xff, 0xff, 0xff, 0xff};
    if (open_ && is_group_address(route) && route.destination_mac != kBroadcast) {
        ++multicast_arrivals;
    }
    // The steering table decides about a frame.
    const bool wanted = packet.service == Service::kFrame || is_own_address(route) ||
                        is_group_address(route) ||
                        (route.management && route.dlid == kPermissiveLid);
    return wanted ? hand_up(packet, false) : Reply{};
}

Reply Port::hand_up(const Packet& packet, bool looped_back) {
    if (owner_ == nullptr ||
        info.state < (packet.route.management ? PortState::kInit : PortState::kArmed)) {
        return {};
    }
    return owner_->receive(*this, packet, looped_back);
}

}  // namespace cx3
