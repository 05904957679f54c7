// SPDX-License-Identifier: GPL-2.0-only
#include "cx3emu/datapath/frame_receive.hpp"

#include "cx3emu/datapath/delivery.hpp"
#include "cx3emu/datapath/frame_policy.hpp"
#include "cx3emu/fabric/headers.hpp"

namespace cx3 {
namespace {

// A member may stand for a set of QPs to spread frames over. This card uses only the default one.
QueuePair* frame_receiver(Hca& hca, const Port& port, uint32_t qpn) {
    constexpr Be32 kSpreads = Be32(0x00).bit(13);
    constexpr Be32 kDefaultQpn = Be32(0x40).bits(23, 0);
    QueuePair* qp = hca.find_qp(qpn);
    if (qp != nullptr && kSpreads.is_set(qp->context)) {
        qp = hca.find_qp(kDefaultQpn.get(qp->context));
    }
    if (qp == nullptr) {
        hca.board.counters.add(Statistic::no_such_qp, hca.controller.frames.contains(qpn) ? 0 : 1);
        return nullptr;
    }
    const bool listens = qp->transport() == Transport::kMlx && !hca.is_special(*qp) &&
                         qp->can_receive() && qp->port_number() == port.number();
    return listens ? qp : nullptr;
}

void deliver_frame(Hca& hca, QueuePair& qp, const Payload& frame) {
    const auto request = take_receive(hca, qp);
    // The completion vouches for no checksum, so the driver's stack checks them all.
    if (request && !deliver(hca, qp, *request, 0, {}, frame,
                            Completion(Side::kReceive, qp.qpn, request->index(), cqe::kReceived))) {
        hca.board.counters.add_traffic(Direction::kIn, frame.size());
    }
}

void deliver_to(Hca& hca, const Port& port, const std::vector<Member>& members,
                const Payload& frame, std::optional<uint32_t> deaf_pd = std::nullopt) {
    for (const Member& member : members) {
        QueuePair* qp = frame_receiver(hca, port, member.qpn);
        if (qp == nullptr || qp->domain().pd == deaf_pd) {
            continue;
        }
        if (const Payload* policed = police_incoming(hca, *qp, frame)) {
            deliver_frame(hca, *qp, *policed);
        }
    }
}

bool passes_filters(Hca& hca, const Port& port, const FrameFields& fields) {
    const bool is_spared =
        (hca.board.settings.inert_multicast_filter && !hca.profile.a0_steering) ||
        (!hca.members.empty() && hca.steering->overrides_multicast_filter());
    if (is_multicast_mac(fields.destination) && !is_spared &&
        !port.ethernet.multicast_filter.passes(fields.destination)) {
        hca.board.counters.add(Statistic::multicast_filtered);
        return false;
    }
    // mlx4_en expects every VLAN in promiscuous mode, yet leaves this filter as it is.
    const bool promiscuous = !hca.steering->default_members(port.number(), Cast::kUnicast).empty();
    if (!promiscuous && !port.ethernet.vlan_filter.passes(fields.vlan())) {
        hca.board.counters.add(Statistic::vlan_filtered);
        return false;
    }
    return true;
}

// Leaves the frame's own listeners in hca.members. False if the port drops it.
bool admit_frame(Hca& hca, const Port& port, const Payload& frame) {
    constexpr size_t kCheckSequenceSize = 4;
    const FrameFields fields = read_frame_fields(frame);
    if (frame.size() + kCheckSequenceSize > port.ethernet.longest_frame ||
        (is_multicast_mac(fields.destination) && hca.board.settings.drop_deliveries)) {
        return false;
    }
    try {
        hca.steering->match_frame(port, fields, hca.members);
        // The filters list only what the host wants.
        hca.controller.hear(hca.members);
        return passes_filters(hca, port, fields);
    } catch (const GuestError& error) {
        hca.board.counters.note("steering", error);
        return false;
    }
}

}  // namespace

void receive_frame(Hca& hca, const Port& port, const Packet& frame,
                   std::optional<uint32_t> deaf_pd) {
    if (admit_frame(hca, port, *frame.payload)) {
        const Cast cast = cast_of(frame.route.destination_mac);
        deliver_to(
            hca, port,
            hca.members.empty() ? hca.steering->default_members(port.number(), cast) : hca.members,
            *frame.payload, deaf_pd);
    }
}

bool switch_frame(Hca& hca, const Port& port, const Packet& frame) {
    if (!admit_frame(hca, port, *frame.payload) || hca.members.empty()) {
        return false;
    }
    deliver_to(hca, port, hca.members, *frame.payload);
    return true;
}

void mirror_frame(Hca& hca, const Port& port, Direction direction, const Payload& frame) {
    Mac destination{};
    frame.read(0, destination);
    deliver_to(hca, port, hca.steering->mirrors(port.number(), direction, cast_of(destination)),
               frame);
}

}  // namespace cx3
