// SPDX-License-Identifier: GPL-2.0-only
// Ports and their management.
#include <bit>

#include "cx3emu/datapath/a0_table.hpp"
#include "cx3emu/fabric/node_agent.hpp"
#include "cx3emu/firmware/command.hpp"

namespace cx3 {
namespace {

Port& addressed_port(const Call& call) {
    return call.board.node.port(call.command.input_modifier & 0xff);
}

Port& addressed_ethernet_port(const Call& call) {
    Port& port = addressed_port(call);
    require(port.is_ethernet(), Mistake::bad_parameter, "not an Ethernet port", port.number());
    return port;
}

void query_port(Call& call) {
    const Port& port = addressed_port(call);
    const size_t gids = port.is_ethernet() ? port.ethernet.gids.size() : port.info.guid_count;
    std::array<uint8_t, 0x40> box{};
    Byte(0x00).bit(7).set(box, port.info.state == PortState::kDown ? 0 : 1);
    Byte(0x00).bits(1, 0).set(box, port.is_ethernet() ? 2 : 1);  // the only type that it supports
    Byte(0x01).set(box, PortInfo::kMtu4096);
    Be16(0x02).set(box, EthernetInfo::kLongestFrame - 100);  // the MTU leaves room for headers
    Byte(0x05).set(box, 0x40);                               // 40 Gb/s on Ethernet
    Byte(0x06).set(box, 3);                                  // 1x and 4x
    Byte(0x07).bits(7, 4).set(box, std::countr_zero(gids));
    Byte(0x07).bits(3, 0).set(box, std::countr_zero(port.info.pkeys.size()));
    Byte(0x0a).set(box, 0x77);  // log of the VLANs and of the MACs
    Byte(0x0b).set(box, 1);     // virtual lanes
    // The MAC is the GUID without its two middle bytes.
    Be64(0x10).set(box, port.guid() >> 40 << 24 | (port.guid() & k24Bits));
    call.reply(box);
}

void set_infiniband_port(const Call& call) {
    PortInfo& info = addressed_port(call).info;
    const auto inbox = call.inbox<8>();
    if (Be32(0).bit(0).is_set(inbox)) {
        info.qkey_violations = 0;
    }
    info.capabilities = Be32(4).get(inbox);
}

void set_ethernet_port(const Call& call) {
    enum Part : uint8_t {
        kGeneral = 0,
        kReceiveQps = 1,
        kMacTable = 2,
        kVlanTable = 3,
        kGidTable = 5
    };
    EthernetInfo& info = addressed_ethernet_port(call).ethernet;
    const auto inbox = call.inbox<sizeof info.gids>();
    const uint32_t part = call.command.input_modifier >> 8 & 0xff;
    switch (part) {
    case kGeneral:
        if (Byte(3).bit(0).is_set(inbox)) {
            info.longest_frame = Be16(6).get(inbox);
        }
        break;
    case kReceiveQps:
        call.steering_as<A0Table>().configure(addressed_port(call).number(), inbox);
        break;
    case kMacTable:
        for (size_t i = 0; i < info.macs.size(); ++i) {
            const bool valid = Byte(8 * i).bit(7).is_set(inbox);
            info.macs[i] = valid ? read_array<Mac>(inbox, 8 * i + 2) : Mac{};
        }
        break;
    case kVlanTable:
        for (size_t i = 0; i < info.vlans.size(); ++i) {
            info.vlans[i] = Be16(4 * i + 2).bits(11, 0).get(inbox);
        }
        break;
    case kGidTable:
        for (size_t i = 0; i < info.gids.size(); ++i) {
            info.gids[i] = read_array<Gid>(inbox, sizeof(Gid) * i);
        }
        break;
    default:
        throw GuestError{Mistake::bad_parameter, "unsupported part of an Ethernet port", part};
    }
}

void set_port(Call& call) {
    call.require_modifier(1);
    if (call.command.opcode_modifier == 0) {
        set_infiniband_port(call);
    } else {
        set_ethernet_port(call);
    }
}

void open_port(Call& call) {
    addressed_port(call).open();
}

void close_port(Call& call) {
    addressed_port(call).close();
}

void set_multicast_filter(Call& call) {
    enum Mode : uint8_t { kAdd, kDisable, kEnable };
    constexpr Byte kClearsFirst = Byte(0).bit(7);
    call.require_modifier(kEnable);
    MulticastFilter& filter = addressed_ethernet_port(call).ethernet.multicast_filter;
    if (call.command.opcode_modifier == kDisable) {
        filter.disable();
    } else if (call.command.opcode_modifier == kEnable) {
        filter.enable();
    } else {
        std::array<uint8_t, 8> input{};
        Be64(0).set(input, call.command.input);
        if (kClearsFirst.is_set(input)) {
            filter.clear();
        }
        // To empty the filter, the driver clears it and adds the address zero.
        if (const auto mac = read_array<Mac>(input, 2); is_multicast_mac(mac)) {
            filter.add(mac);
        }
    }
}

// The mailbox is one big-endian number, with a bit for each VLAN.
void set_vlan_filter(Call& call) {
    VlanFilter& filter = addressed_ethernet_port(call).ethernet.vlan_filter;
    const auto inbox = call.inbox<VlanFilter::Vlans().size() / 8>();
    VlanFilter::Vlans& vlans = filter.listed.emplace();
    for (unsigned vlan = 0; vlan < vlans.size(); ++vlan) {
        vlans[vlan] = Byte(inbox.size() - 1 - vlan / 8).bit(vlan % 8).is_set(inbox);
    }
}

// The port counts only multicast. The driver has its own counts of packets and bytes.
void dump_statistics(Call& call) {
    constexpr Be64 kUntaggedMulticast(0x358);
    constexpr uint32_t kClears = 0x100;
    Port& port = addressed_ethernet_port(call);
    std::array<uint8_t, Call::kMailboxSize> counters{};
    kUntaggedMulticast.set(counters, port.multicast_arrivals);
    call.reply(counters);
    if ((call.command.input_modifier & kClears) != 0) {
        port.multicast_arrivals = 0;
    }
}

void set_node(Call& call) {
    call.board.node.description = call.inbox<decltype(Node::description)>();
}

void process_mad(Call& call) {
    call.reply(answer_mad(call.board.node, addressed_port(call), call.inbox<Mad>()));
}

constexpr std::array<CommandType, 9> kPortCommands{{
    {0x009, "INIT_PORT", Stage::kOpen, open_port},
    {0x00a, "CLOSE_PORT", Stage::kOpen, close_port},
    {0x00c, "SET_PORT", Stage::kOpen, set_port},
    {0x024, "MAD_IFC", Stage::kOpen, process_mad},
    {0x043, "QUERY_PORT", Stage::kReset, query_port},
    {0x047, "SET_VLAN_FLTR", Stage::kOpen, set_vlan_filter},
    {0x048, "SET_MCAST_FLTR", Stage::kOpen, set_multicast_filter},
    {0x049, "DUMP_ETH_STATS", Stage::kOpen, dump_statistics},
    {0x05a, "SET_NODE", Stage::kOpen, set_node},
}};

}  // namespace

CommandTypes port_commands() {
    return kPortCommands;
}

}  // namespace cx3
