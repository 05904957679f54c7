// SPDX-License-Identifier: GPL-2.0-only
#include "cx3emu/fabric/switch.hpp"

#include <algorithm>

#include "cx3emu/fabric/port.hpp"

namespace cx3 {

bool Switch::End::linked() const {
    return peer != nullptr && peer->is_open() && !peer->is_ethernet();
}

Switch::Switch() {
    power_on();
}

void Switch::power_on() {
    for (End& end : ends_) {
        end.info = {};
    }
    PortInfo& own = ends_[0].info;
    own.state = PortState::kActive;
    own.lid = kHomeLid;
    own.guids[0] = kGuid;
    own.capabilities |= PortInfo::kSendsTraps;
    managed_ = false;
    highest_lid_ = 0;
    unicast_.fill(kNoRoute);
    std::fill(multicast_.begin(), multicast_.end(), MulticastMasks{});
}

void Switch::plug(Port& port) {
    ends_.push_back({&port, {}});
    multicast_.resize((ends_.size() - 1) / kPortsPerMask + 1);
}

void Switch::unplug(Port& port) {
    ends_[number_of(port)] = {};
    while (ends_.size() > 1 && ends_.back().peer == nullptr) {
        ends_.pop_back();
    }
}

size_t Switch::number_of(const Port& port) const {
    const auto is_its_end = [&](const End& end) { return end.peer == &port; };
    return std::find_if(ends_.begin(), ends_.end(), is_its_end) - ends_.begin();
}

void Switch::link_changed(const Port& port) {
    if (std::none_of(ends_.begin(), ends_.end(), std::mem_fn(&End::linked))) {
        power_on();
    }
    End& end = ends_[number_of(port)];
    if (end.linked() && !managed_ && !end.info.disabled) {
        end.info.state = port.info.state;
        report_link_change();
    } else {
        retrain(port);
    }
}

void Switch::retrain(const Port& port) {
    End& end = ends_[number_of(port)];
    retrain(end, end.info.state);
}

void Switch::retrain(End& end, PortState before) {
    const bool up = end.linked() && !end.info.disabled && !end.peer->info.disabled;
    end.info.state = up ? PortState::kInit : PortState::kDown;
    if (end.linked()) {
        end.peer->set_state(end.info.state);
    }
    if (up || before != PortState::kDown) {
        report_link_change();
    }
}

Reply Switch::forward(const Port& from, const Packet& packet) {
    const size_t in = number_of(from);
    const uint16_t lid = packet.route.dlid;
    if (lid == kPermissiveLid || lid == ends_[0].info.lid) {
        take_management(in, packet);
        return {};
    }
    if (!is_multicast_lid(lid)) {
        return send(route(lid), packet);
    }
    for (size_t out = 1; out < ends_.size(); ++out) {
        if (out != in && replicates(lid, out)) {
            send(out, packet);
        }
    }
    return {};
}

Reply Switch::send(size_t out, const Packet& packet) {
    Port* peer = out < ends_.size() ? ends_[out].peer : nullptr;
    return peer == nullptr || peer->is_ethernet() ? Reply{} : peer->arrive(packet);
}

size_t Switch::route(uint16_t lid) const {
    if (managed_) {
        return lid <= highest_lid_ ? unicast_[lid] : kNoRoute;
    }
    const auto has_it = [&](const End& end) {
        return end.peer != nullptr && end.peer->has_lid(lid);
    };
    return std::find_if(ends_.begin(), ends_.end(), has_it) - ends_.begin();
}

bool Switch::replicates(uint16_t lid, size_t out) const {
    const size_t index = lid - kFirstMulticastLid;
    return !managed_ || (index < kMulticastLids &&
                         (multicast_[out / kPortsPerMask][index] >> out % kPortsPerMask & 1) != 0);
}

void Switch::take_management(size_t in, const Packet& packet) {
    Mad smp{};
    if (!packet.route.management || packet.payload->size() != smp.size()) {
        return;
    }
    packet.payload->read(0, smp);
    Payload payload;
    payload.append(smp);
    Packet next = packet;
    next.payload = &payload;

    const bool directed = mad::kClass.get(smp) == mad::kDirectedRoute;
    if (directed && packet.route.dlid == kPermissiveLid) {
        send(follow_path(in, smp), next);
    } else if (!directed && is_query(smp)) {
        smp = answer(in, smp);
        std::swap(next.route.slid, next.route.dlid);
        send(in, next);
    }
}

// Moves a directed-route packet on by one hop, or makes it the response if its path ends here.
// Returns the port to send it through.
size_t Switch::follow_path(size_t in, Mad& smp) {
    const size_t hop = mad::kHopPointer.get(smp);
    const size_t hops = mad::kHopCount.get(smp);
    if (hops >= mad::kPathSize || hop == 0 || hop > hops) {
        return kNoRoute;
    }
    if (mad::kReturning.is_set(smp)) {
        mad::kHopPointer.set(smp, hop - 1);
        return hop > 1 ? smp[mad::kReturnPath + hop - 1] : kNoRoute;
    }
    smp[mad::kReturnPath + hop] = static_cast<uint8_t>(in);
    if (hop < hops) {
        mad::kHopPointer.set(smp, hop + 1);
        return smp[mad::kInitialPath + hop + 1];
    }
    if (!is_query(smp)) {
        return kNoRoute;
    }
    smp = answer(in, smp);
    mad::kReturning.set(smp, 1);
    return in;
}

}  // namespace cx3
