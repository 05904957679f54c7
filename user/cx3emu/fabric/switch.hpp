// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <vector>

#include "cx3emu/fabric/packet.hpp"
#include "cx3emu/fabric/port_info.hpp"

namespace cx3 {

class Port;

// The InfiniBand switch, with a port for each port of each card.
//
// Until a subnet manager writes a forwarding table, it finds a LID by itself and sends multicast
// everywhere. From then on it follows the tables alone, until the last card closes its ports.
class Switch {
public:
    static constexpr uint16_t kHomeLid = 1;
    static constexpr size_t kUnicastLids = 4096;
    static constexpr size_t kMulticastLids = 1024;

    Switch();

    void plug(Port& port);
    void unplug(Port& port);
    // The port has been opened, closed or reset.
    void link_changed(const Port& port);
    // Brings both ends of the port's link to INIT, or down if one of them is disabled.
    void retrain(const Port& port);

    Reply forward(const Port& from, const Packet& packet);

private:
    static constexpr uint64_t kGuid = 0x0002'c903'00c3'f000;
    static constexpr size_t kPortsPerMask = 16;
    static constexpr uint8_t kNoRoute = 0xff;
    using MulticastMasks = std::array<uint16_t, kMulticastLids>;

    struct End {
        Port* peer = nullptr;
        PortInfo info;

        bool linked() const;
    };

    void power_on();
    size_t number_of(const Port& port) const;
    void retrain(End& end, PortState before);

    Reply send(size_t out, const Packet& packet);
    size_t route(uint16_t lid) const;
    bool replicates(uint16_t lid, size_t out) const;
    void take_management(size_t in, const Packet& packet);
    size_t follow_path(size_t in, Mad& smp);

    // The management agent.
    Mad answer(size_t in, const Mad& request);
    mad::Status serve(size_t in, const Query& query);
    mad::Status exchange_switch_info(const Query& query);
    mad::Status exchange_port_info(size_t in, const Query& query);
    void report_link_change();

    std::vector<End> ends_{1};  // by port number; 0 is the switch itself
    bool managed_ = false;
    bool port_state_changed_ = false;
    uint64_t traps_sent_ = 0;
    uint16_t highest_lid_ = 0;
    uint8_t packet_lifetime_ = 0;
    std::array<uint8_t, kUnicastLids> unicast_{};
    std::vector<MulticastMasks> multicast_;  // one for each sixteen ports
};

}  // namespace cx3
