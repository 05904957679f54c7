// SPDX-License-Identifier: GPL-2.0-only
// The switch's subnet management agent.
#include <algorithm>
#include <string_view>

#include "cx3emu/fabric/switch.hpp"

namespace cx3 {
namespace {

Mad link_change_trap(uint16_t switch_lid, uint64_t transaction) {
    constexpr uint8_t kGenericAndUrgent = 0x81;
    constexpr uint16_t kLinkStateChanged = 128;
    Mad trap{};
    mad::kBaseVersion.set(trap, 1);
    mad::kClass.set(trap, mad::kLidRouted);
    mad::kClassVersion.set(trap, 1);
    mad::kMethod.set(trap, mad::kTrap);
    mad::kTransaction.set(trap, transaction);
    mad::kAttribute.set(trap, mad::kNotice);
    const Bytes notice = Bytes(trap).subspan(mad::kData, mad::kDataSize);
    Byte(0).set(notice, kGenericAndUrgent);
    Be32(0).bits(23, 0).set(notice, NodeInfo::kSwitch);
    Be16(4).set(notice, kLinkStateChanged);
    Be16(6).set(notice, switch_lid);   // who reports
    Be16(10).set(notice, switch_lid);  // whose link it is
    return trap;
}

}  // namespace

Mad Switch::answer(size_t in, const Mad& request) {
    return respond_with(request, [&](const Query& query) { return serve(in, query); });
}

mad::Status Switch::serve(size_t in, const Query& query) {
    constexpr std::string_view kDescription = "cx3emu switch";
    switch (query.attribute) {
    case mad::kNodeDescription:
        std::copy(kDescription.begin(), kDescription.end(), query.answer.begin());
        return query.sets() ? mad::kUnsupported : mad::kOk;
    case mad::kNodeInfo:
        return NodeInfo{.type = NodeInfo::kSwitch,
                        .ports = ends_.size() - 1,
                        .system_guid = kGuid,
                        .node_guid = kGuid,
                        .port_guid = kGuid,
                        .device = 0,
                        .arrival_port = in}
            .describe(query);
    case mad::kSwitchInfo:
        return exchange_switch_info(query);
    case mad::kPortInfo:
        return exchange_port_info(in, query);
    case mad::kUnicastForwarding:
        managed_ |= query.sets();
        return query.exchange_block(unicast_, query.modifier);
    case mad::kMulticastForwarding: {
        const size_t position = query.modifier >> 28;
        managed_ |= query.sets();
        return position < multicast_.size()
                   ? query.exchange_block(multicast_[position], query.modifier & 0x1ff)
                   : mad::kInvalidValue;
    }
    default:
        return ends_[0].info.exchange_table(query);
    }
}

mad::Status Switch::exchange_switch_info(const Query& query) {
    constexpr Be16 kHighestLid(6);
    constexpr Byte kLifetime = Byte(11).bits(7, 3);
    constexpr Byte kPortStateChanged = Byte(11).bit(2);

    const bool valid = !query.sets() || kHighestLid.get(query.given) < kUnicastLids;
    if (query.sets() && valid) {
        highest_lid_ = kHighestLid.get(query.given);
        packet_lifetime_ = kLifetime.get(query.given);
        // Writing a one clears it.
        port_state_changed_ &= !kPortStateChanged.is_set(query.given);
    }
    Be16(0).set(query.answer, kUnicastLids);
    Be16(4).set(query.answer, kMulticastLids);
    kHighestLid.set(query.answer, highest_lid_);
    kLifetime.set(query.answer, packet_lifetime_);
    kPortStateChanged.set(query.answer, port_state_changed_ ? 1 : 0);
    return valid ? mad::kOk : mad::kInvalidValue;
}

mad::Status Switch::exchange_port_info(size_t in, const Query& query) {
    // The top bit says that the manager knows of extended speeds.
    const size_t number = query.modifier & 0x7fff'ffff;
    if (number >= ends_.size()) {
        return mad::kInvalidValue;
    }
    End& end = ends_[number];
    const PortState before = end.info.state;
    const mad::Status status = query.sets() ? end.info.set(query.given) : mad::kOk;
    if (number == 0) {
        // The switch's own port has no link to take down.
        end.info.state = PortState::kActive;
        end.info.disabled = false;
    } else if (query.sets() && end.info.state == PortState::kDown) {
        retrain(end, before);
    }
    end.info.describe(in, query.answer);
    return status;
}

// The flag alone is not enough: opensm clears it after it has read the ports, and so would never
// learn of a link that changed in between.
void Switch::report_link_change() {
    port_state_changed_ = true;
    const PortInfo& own = ends_[0].info;
    const size_t out = route(own.sm_lid);
    if (own.sm_lid == 0 || out >= ends_.size() || ends_[out].info.state == PortState::kDown) {
        return;
    }
    Payload payload;
    Mad trap = link_change_trap(own.lid, ++traps_sent_);
    payload.append(trap);
    Packet packet;
    packet.route.slid = own.lid;
    packet.route.dlid = own.sm_lid;
    packet.route.management = true;
    packet.pkey = own.pkeys[0];
    packet.payload = &payload;
    send(out, packet);
}

}  // namespace cx3
