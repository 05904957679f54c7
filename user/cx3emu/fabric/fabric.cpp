// SPDX-License-Identifier: GPL-2.0-only
#include "cx3emu/fabric/fabric.hpp"

#include "cx3emu/fabric/port.hpp"

namespace cx3 {

Reply Fabric::carry(const Port& from, const Packet& packet) {
    for (Port* port : ports_) {
        if (port == &from) {
            continue;
        }
        if (is_multicast_lid(packet.route.dlid)) {
            port->arrive(packet);
        } else if (port->has_lid(packet.route.dlid)) {
            return port->arrive(packet);
        }
    }
    return {};
}

}  // namespace cx3
