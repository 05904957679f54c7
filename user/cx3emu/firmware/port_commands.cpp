// SPDX-License-Identifier: GPL-2.0-only
// Ports and their management.
#include <bit>

#include "cx3emu/fabric/node_agent.hpp"
#include "cx3emu/firmware/command.hpp"

namespace cx3 {
namespace {

Port& addressed_port(const Call& call) {
    return call.board.node.port(call.command.input_modifier & 0xff);
}

void query_port(Call& call) {
    const Port& port = addressed_port(call);
    std::array<uint8_t, 0x40> box{};
    Byte(0x00).bit(7).set(box, 1);  // the link is up
    Byte(0x00).bit(0).set(box, 1);  // InfiniBand
    Byte(0x01).set(box, 5);         // MTU 4096
    Byte(0x06).set(box, 3);         // 1x and 4x
    Byte(0x07).bits(7, 4).set(box, std::countr_zero(port.info.guids.size()));
    Byte(0x07).bits(3, 0).set(box, std::countr_zero(port.info.pkeys.size()));
    Byte(0x0a).set(box, 0x77);  // log of the VLANs and of the MACs
    Byte(0x0b).set(box, 1);     // virtual lanes
    call.reply(box);
}

void set_port(Call& call) {
    call.require_modifier(0);
    PortInfo& info = addressed_port(call).info;
    const auto inbox = call.inbox<8>();
    if (Be32(0).bit(0).is_set(inbox)) {
        info.qkey_violations = 0;
    }
    info.capabilities = Be32(4).get(inbox);
}

// The link is up from the reset on, so opening and closing a port changes nothing.
void check_port(Call& call) {
    addressed_port(call);
}

void set_node(Call& call) {
    call.board.node.description = call.inbox<decltype(Node::description)>();
}

void process_mad(Call& call) {
    call.reply(answer_mad(call.board.node, addressed_port(call), call.inbox<Mad>()));
}

constexpr std::array<CommandType, 6> kPortCommands{{
    {0x009, "INIT_PORT", Stage::kOpen, check_port},
    {0x00a, "CLOSE_PORT", Stage::kOpen, check_port},
    {0x00c, "SET_PORT", Stage::kOpen, set_port},
    {0x024, "MAD_IFC", Stage::kOpen, process_mad},
    {0x043, "QUERY_PORT", Stage::kReset, query_port},
    {0x05a, "SET_NODE", Stage::kOpen, set_node},
}};

}  // namespace

CommandTypes port_commands() {
    return kPortCommands;
}

}  // namespace cx3
