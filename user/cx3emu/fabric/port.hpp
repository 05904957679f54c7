// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <array>
#include <cstdint>

#include "cx3emu/base/settings.hpp"
#include "cx3emu/fabric/packet.hpp"

namespace cx3 {

class Fabric;
class Port;

// The card behind a port.
class PortOwner {
public:
    virtual ~PortOwner() = default;
    // `looped_back` is true if the packet was sent through this same port.
    virtual Reply receive(Port& port, const Packet& packet, bool looped_back) = 0;
};

enum class PortState : uint8_t { kDown = 1, kInit = 2, kArmed = 3, kActive = 4 };

// What a subnet manager reads and sets.
struct PortInfo {
    PortState state = PortState::kDown;
    uint16_t lid = 0;
    uint8_t lmc = 0;
    uint16_t sm_lid = 0;
    uint64_t gid_prefix = 0xfe80'0000'0000'0000;
    uint32_t capabilities = 0;
    uint16_t pkey_violations = 0;
    uint16_t qkey_violations = 0;
    std::array<uint64_t, 32> guids{};
    std::array<uint16_t, 128> pkeys{0xffff};
};

// One end of a cable. It stays plugged into the fabric for as long as it exists.
class Port {
public:
    // `home_lid` is the LID that it has on a subnet that is already running.
    Port(Fabric& fabric, uint8_t number, uint64_t guid, uint16_t home_lid);
    Port(const Port&) = delete;
    Port& operator=(const Port&) = delete;
    ~Port();

    void reset(const Settings& settings);
    void set_owner(PortOwner* owner) { owner_ = owner; }

    uint8_t number() const { return number_; }
    uint64_t guid() const { return guid_; }
    Gid gid(size_t index) const;
    bool has_gid(const Gid& gid) const;
    bool has_lid(uint16_t lid) const;
    uint16_t source_lid(uint8_t path_bits) const;
    uint8_t path_bits(uint16_t lid) const;
    uint16_t pkey(size_t index) const { return info.pkeys[index % info.pkeys.size()]; }

    // From the card, towards the fabric or back to the card itself.
    Reply transmit(const Packet& packet);
    // From the fabric.
    Reply arrive(const Packet& packet) { return hand_up(packet, false); }

    PortInfo info;

private:
    Reply hand_up(const Packet& packet, bool looped_back);

    Fabric& fabric_;
    uint8_t number_;
    uint64_t guid_;
    uint16_t home_lid_;
    PortOwner* owner_ = nullptr;
};

// Two P_Keys match if they name the same partition and at least one is a full member.
constexpr bool pkeys_match(uint16_t a, uint16_t b) {
    return (a & 0x7fff) != 0 && ((a ^ b) & 0x7fff) == 0 && ((a | b) & 0x8000) != 0;
}

}  // namespace cx3
