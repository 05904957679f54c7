// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "cx3emu/base/settings.hpp"
#include "cx3emu/fabric/frame_filters.hpp"
#include "cx3emu/fabric/packet.hpp"
#include "cx3emu/fabric/port_info.hpp"

namespace cx3 {

class Fabric;
class Port;

// The card behind a port.
class PortOwner {
public:
    virtual ~PortOwner() = default;
    // `looped_back` is true if the packet was sent through this same port.
    virtual Reply receive(Port& port, const Packet& packet, bool looped_back) = 0;
    // The port has become active, or has ceased to be.
    virtual void port_changed(const Port& port) = 0;
};

// What the driver sets on an Ethernet port. An unused address is all zeros.
struct EthernetInfo {
    static constexpr uint16_t kLongestFrame = 9900;

    uint16_t longest_frame = kLongestFrame;  // with its check sequence
    std::array<Mac, 128> macs{};
    std::array<uint16_t, 128> vlans{};
    std::array<Gid, 128> gids{};
    MulticastFilter multicast_filter;
    VlanFilter vlan_filter;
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
    // The other end sees a link only while the port is open.
    void open();
    void close();
    void set_state(PortState state);
    // A subnet manager's Set of PortInfo.
    mad::Status configure(ConstBytes given);

    bool is_open() const { return open_; }
    bool is_ethernet() const { return is_ethernet_; }
    uint8_t number() const { return number_; }
    uint64_t guid() const { return guid_; }
    Gid gid(size_t index) const;
    bool has_gid(const Gid& gid) const;
    bool has_lid(uint16_t lid) const;
    uint16_t source_lid(uint8_t path_bits) const;
    uint8_t path_bits(uint16_t lid) const;
    uint16_t pkey(size_t index) const { return info.pkeys[index % info.pkeys.size()]; }
    std::optional<uint8_t> find_pkey(uint16_t pkey) const;
    Mac mac(size_t index) const { return ethernet.macs[index % ethernet.macs.size()]; }

    // From the card, towards the fabric or back to the card itself.
    Reply transmit(const Packet& packet);
    Reply loop_back(const Packet& packet) { return hand_up(packet, true); }
    // From the fabric.
    Reply arrive(const Packet& packet);

    PortInfo info;
    EthernetInfo ethernet;
    // From the fabric, whether or not the card has a use for them.
    uint64_t multicast_arrivals = 0;

private:
    bool is_own_address(const Route& route) const;
    bool is_group_address(const Route& route) const;
    Reply hand_up(const Packet& packet, bool looped_back);

    Fabric& fabric_;
    uint8_t number_;
    uint64_t guid_;
    uint16_t home_lid_;
    bool is_ethernet_ = false;
    bool starts_active_ = false;
    bool is_shared_ = false;  // among functions
    bool open_ = false;
    PortOwner* owner_ = nullptr;
};

// Two P_Keys match if they name the same partition and at least one is a full member.
constexpr bool pkeys_match(uint16_t a, uint16_t b) {
    return (a & 0x7fff) != 0 && ((a ^ b) & 0x7fff) == 0 && ((a | b) & 0x8000) != 0;
}

}  // namespace cx3
