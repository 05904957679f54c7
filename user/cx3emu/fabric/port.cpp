// SPDX-License-Identifier: GPL-2.0-only
#include "cx3emu/fabric/port.hpp"

#include <algorithm>

#include "cx3emu/fabric/fabric.hpp"

namespace cx3 {

Port::Port(Fabric& fabric, uint8_t number, uint64_t guid, uint16_t home_lid)
    : fabric_(fabric), number_(number), guid_(guid), home_lid_(home_lid) {
    fabric_.plug(*this);
}

Port::~Port() {
    fabric_.unplug(*this);
}

void Port::reset(const Settings& settings) {
    constexpr uint32_t kSystemImageGuidSupported = 1 << 11;
    info = {};
    info.guids[0] = guid_;
    info.capabilities = kSystemImageGuidSupported;
    info.state = PortState::kInit;
    if (settings.ports_start_active) {
        info.state = PortState::kActive;
        info.lid = home_lid_;
        info.sm_lid = Fabric::kSwitchLid;
    }
}

Gid Port::gid(size_t index) const {
    Gid gid{};
    Be64(0).set(gid, info.gid_prefix);
    Be64(8).set(gid, info.guids[index % info.guids.size()]);
    return gid;
}

bool Port::has_gid(const Gid& gid) const {
    const uint64_t prefix = Be64(0).get(gid);
    const uint64_t guid = Be64(8).get(gid);
    return (prefix == info.gid_prefix || prefix == PortInfo().gid_prefix) && guid != 0 &&
           std::find(info.guids.begin(), info.guids.end(), guid) != info.guids.end();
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

Reply Port::transmit(const Packet& packet) {
    if (info.state != PortState::kActive) {
        return {};
    }
    if (has_lid(packet.route.dlid)) {
        return hand_up(packet, true);
    }
    // A switch never sends a packet back the way it came.
    if (is_multicast_lid(packet.route.dlid)) {
        hand_up(packet, true);
    }
    return fabric_.carry(*this, packet);
}

Reply Port::hand_up(const Packet& packet, bool looped_back) {
    if (owner_ == nullptr || info.state < PortState::kArmed) {
        return {};
    }
    return owner_->receive(*this, packet, looped_back);
}

}  // namespace cx3
