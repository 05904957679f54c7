// SPDX-License-Identifier: GPL-2.0-only
#include "cx3emu/datapath/frame_policy.hpp"

namespace cx3 {
namespace {

// `blocked` has a bit each for frames with no tag, with only a priority, and with a VLAN.
bool is_blocked(uint8_t blocked, const FrameFields& frame) {
    const unsigned kind = !frame.tagged ? 0 : frame.vlan() == 0 ? 1 : 2;
    return (blocked >> kind & 1) != 0;
}

uint16_t forced_vlan(Hca& hca, const QueuePair& qp) {
    return hca.port_of(qp).ethernet.vlans[qpc::kVlanIndex.get(qp.context)];
}

}  // namespace

std::optional<size_t> police_outgoing(Hca& hca, const QueuePair& qp, Headers& headers,
                                      size_t length) {
    const QpContext& context = qp.context;
    const FrameFields frame = read_frame_fields(headers);
    if (qpc::kChecksSource.is_set(context) &&
        frame.source != hca.port_of(qp).mac(qpc::kMacIndex.get(context))) {
        hca.board.counters.add(Statistic::source_blocked);
        return std::nullopt;
    }
    if (is_blocked(qpc::kBlockedOutgoing.get(context), frame)) {
        hca.board.counters.add(Statistic::vlan_blocked);
        return std::nullopt;
    }
    if (!qpc::kForcesVlan.is_set(context)) {
        return length;
    }
    const auto tag =
        static_cast<uint16_t>(qpc::kPriority.get(context) << 13 | forced_vlan(hca, qp));
    if (!frame.tagged) {
        return insert_vlan_tag(headers, length, tag);
    }
    Be16(kEthernetHeaderSize).set(headers, tag);
    return length;
}

const Payload* police_incoming(Hca& hca, const QueuePair& qp, const Payload& frame) {
    const QpContext& context = qp.context;
    const uint8_t blocked = qpc::kBlockedIncoming.get(context);
    const bool is_confined = qpc::kHearsOneVlan.is_set(context);
    if (blocked == 0 && !is_confined) {
        return &frame;
    }
    const FrameFields fields = read_frame_fields(frame);
    if (is_blocked(blocked, fields) || (is_confined && fields.vlan() != forced_vlan(hca, qp))) {
        hca.board.counters.add(Statistic::vlan_blocked);
        return nullptr;
    }
    if (!fields.tagged || !qpc::kHidesVlan.is_set(context) || qpc::kKeepsTags.is_set(context)) {
        return &frame;
    }
    hca.untagged.clear();
    hca.untagged.append(frame, 0, kEtherTypeOffset);
    hca.untagged.append(frame, kEtherTypeOffset + kVlanTagSize, frame.size());
    return &hca.untagged;
}

}  // namespace cx3
