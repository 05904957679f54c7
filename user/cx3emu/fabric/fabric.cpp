// SPDX-License-Identifier: GPL-2.0-only
#include "cx3emu/fabric/fabric.hpp"

#include "cx3emu/fabric/port.hpp"

namespace cx3 {

void Fabric::plug(Port& port) {
    infiniband.plug(port);
    ports_.push_back(&port);
}

void Fabric::unplug(Port& port) {
    infiniband.unplug(port);
    std::erase(ports_, &port);
}

Reply Fabric::carry(const Port& from, const Packet& packet) {
    if (!from.is_ethernet()) {
        return infiniband.forward(from, packet);
    }
    for (Port* port : ports_) {
        if (port == &from || !port->is_ethernet()) {
            continue;
        }
        if (const Reply reply = port->arrive(packet); reply.kind != Reply::kNone) {
            return reply;
        }
    }
    return {};
}

}  // namespace cx3
