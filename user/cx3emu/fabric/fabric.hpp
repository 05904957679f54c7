// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <vector>

#include "cx3emu/fabric/packet.hpp"

namespace cx3 {

class Port;

// What joins the ports of all cards: unicast goes by LID and multicast to every other port.
class Fabric {
public:
    static constexpr uint16_t kSwitchLid = 1;

    void plug(Port& port) { ports_.push_back(&port); }
    void unplug(Port& port) { std::erase(ports_, &port); }

    Reply carry(const Port& from, const Packet& packet);

private:
    std::vector<Port*> ports_;
};

}  // namespace cx3
