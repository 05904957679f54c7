// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <vector>

#include "cx3emu/fabric/switch.hpp"

namespace cx3 {

// What joins the ports of all cards: a switch for InfiniBand, and one segment for Ethernet, on
// which every port sees every frame and picks its own.
class Fabric {
public:
    void plug(Port& port);
    void unplug(Port& port);

    Reply carry(const Port& from, const Packet& packet);

    Switch infiniband;

private:
    std::vector<Port*> ports_;
};

}  // namespace cx3
