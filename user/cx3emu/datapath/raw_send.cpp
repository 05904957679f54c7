// SPDX-License-Identifier: GPL-2.0-only
#include "cx3emu/datapath/raw_send.hpp"

#include <algorithm>

#include "cx3emu/datapath/frame_policy.hpp"
#include "cx3emu/datapath/frame_receive.hpp"
#include "cx3emu/datapath/responder.hpp"
#include "cx3emu/fabric/headers.hpp"

namespace cx3 {
namespace {

namespace mlx_control {
constexpr Be16 kVlanTag(4);
constexpr Byte kInsertsVlan = Byte(6).bit(6);
constexpr Be32 kKeepsSourceLid = Be32(8).bit(16);
constexpr Be32 kInsertsChecksum = Be32(8).bit(5);
constexpr Be32 kForcesLoopback = Be32(8).bit(0);
}  // namespace mlx_control

void unwrap_datagram(Hca& hca, const Port& port, ConstBytes control, const Headers& headers,
                     Packet& packet) {
    constexpr size_t kRoomForCrc = 4;
    const size_t length = port.is_ethernet() ? decode_roce_datagram(headers, packet)
                                             : decode_infiniband_datagram(headers, packet);
    const uint64_t size = hca.gathered.size();
    require(size >= length + kRoomForCrc && size - length - kRoomForCrc <= kPortMtu,
            Mistake::bad_length, "not the length of a datagram", size);
    hca.reframed.append(hca.gathered, length, size - length - kRoomForCrc);
    if (!mlx_control::kKeepsSourceLid.is_set(control)) {
        packet.route.slid = port.source_lid(static_cast<uint8_t>(packet.route.slid));
    }
}

// The card may not write to the sender's memory, so a frame leaves with a copy of its headers.
// False if the QP may not send it.
bool finish_frame(Hca& hca, const QueuePair& qp, ConstBytes control, Headers& headers,
                  Packet& packet) {
    constexpr uint64_t kCopied = sizeof(Headers) - sizeof(uint32_t);  // leaves room for a tag
    const uint64_t size = hca.gathered.size();
    require(size >= kEthernetHeaderSize, Mistake::bad_length, "frame too short", size);
    size_t length = std::min(size, kCopied);
    if (mlx_control::kInsertsVlan.is_set(control)) {
        length = insert_vlan_tag(headers, length, mlx_control::kVlanTag.get(control));
    }
    const auto policed = police_outgoing(hca, qp, headers, length);
    if (!policed) {
        return false;
    }
    hca.reframed.append(Bytes(headers).first(*policed));
    hca.reframed.append(hca.gathered, kCopied, size);
    if (mlx_control::kInsertsChecksum.is_set(control)) {
        insert_transport_checksum(headers, hca.reframed);
    }
    packet.service = Service::kFrame;
    packet.route.destination_mac = read_array<Mac>(headers);
    return true;
}

// A driver that shares its port repeats the destination in two spare fields of the request.
bool may_stay_on_card(ConstBytes control, const Mac& destination) {
    Mac repeated{};
    Be16(0).set(repeated, Be16(8).get(control));
    Be32(2).set(repeated, Be32(12).get(control));
    return repeated == destination;
}

void send_frame(Hca& hca, const QueuePair& qp, Port& port, ConstBytes control,
                const Packet& frame) {
    const Mac& destination = frame.route.destination_mac;
    mirror_frame(hca, port, Direction::kOut, *frame.payload);
    if (is_multicast_mac(destination)) {
        // Other functions and raw QPs hear multicast from their own port, but mlx4_en must not
        // hear itself.
        port.transmit(frame);
        receive_frame(hca, port, frame, qp.domain().pd);
    } else if (!may_stay_on_card(control, destination) || !switch_frame(hca, port, frame)) {
        port.transmit(frame);
    }
}

}  // namespace

uint64_t send_raw(Hca& hca, const QueuePair& qp, SendRequest& request) {
    Port& port = hca.port_of(qp);
    require(request.opcode() == SendOpcode::kSend || request.opcode() == SendOpcode::kSendImmediate,
            Mistake::bad_work_request, "opcode not valid on this QP",
            static_cast<uint8_t>(request.opcode()));
    request.gather(hca.keys, qp.domain(), Access::kLocalRead, EthernetInfo::kLongestFrame,
                   hca.gathered);
    Headers headers{};
    hca.gathered.read(0, headers);
    hca.reframed.clear();

    Packet packet;
    packet.payload = &hca.reframed;
    if (hca.is_special(qp) || qp.is_tunnel()) {
        unwrap_datagram(hca, port, request.control(), headers, packet);
    } else {
        require(port.is_ethernet(), Mistake::bad_work_request, "a frame on an InfiniBand port",
                qp.qpn);
        if (!finish_frame(hca, qp, request.control(), headers, packet)) {
            return 0;
        }
    }
    if (qp.is_tunnel()) {
        receive_tunnelled(hca, port, packet);
    } else if (mlx_control::kForcesLoopback.is_set(request.control())) {
        port.loop_back(packet);
    } else if (packet.service == Service::kFrame) {
        send_frame(hca, qp, port, request.control(), packet);
    } else {
        port.transmit(packet);
    }
    hca.board.counters.add_traffic(Direction::kOut, hca.reframed.size());
    return hca.reframed.size();
}

}  // namespace cx3
