// SPDX-License-Identifier: GPL-2.0-only
// The MCG table, and the flow rules that replace it in device-managed steering.
#include "cx3emu/datapath/flow_table.hpp"
#include "cx3emu/datapath/mcg_table.hpp"
#include "cx3emu/firmware/command.hpp"

namespace cx3 {
namespace {

void read_mcg(Call& call) {
    call.reply(call.steering_as<McgTable>().read(call.command.input_modifier));
}

// Modifier 1 writes a port's default entry, which is not in the table.
void write_mcg(Call& call) {
    call.require_modifier(1);
    auto& table = call.steering_as<McgTable>();
    auto entry = call.inbox<Call::kMailboxSize>();
    const uint32_t where = call.command.input_modifier;
    if (call.command.opcode_modifier == 0) {
        table.write(where, entry);
    } else {
        require(!call.hca().profile.a0_steering, Mistake::bad_command_order,
                "A0 steering has no default entries", where);
        table.write_default(where >> 16 & 0xff, static_cast<Cast>(where >> 1 & 1), entry);
    }
}

void hash_mgid(Call& call) {
    call.require_modifier(1);
    call.result = call.steering_as<McgTable>().hash(Protocol{call.command.opcode_modifier},
                                                    call.inbox<Gid>());
}

void attach_flow(Call& call) {
    const uint64_t size = uint64_t{call.command.input_modifier} * 4;
    require(size <= Call::kMailboxSize, Mistake::bad_parameter, "rule larger than a mailbox", size);
    const auto inbox = call.inbox<Call::kMailboxSize>();
    call.result = call.steering_as<FlowTable>().attach(ConstBytes(inbox).first(size));
}

void detach_flow(Call& call) {
    call.steering_as<FlowTable>().detach(call.command.input);
}

// The request has the form of a command: a WRITE_MCG, whose entry lists the QPs to add or remove.
void fetch_request(Call& call, const Controller::Request& request) {
    constexpr uint16_t kWriteMcg = 0x026;
    constexpr size_t kEntry = 0x20;
    std::array<uint8_t, 0x100> box{};
    Be16(0x1a).set(box, kWriteMcg);
    Byte(kEntry + 0x04).bits(7, 6).set(box, static_cast<uint8_t>(Protocol::kEthernet));
    Byte(kEntry + 0x04).bit(0).set(box, request.leaves ? 1 : 0);
    Be32(kEntry + 0x04).bits(23, 0).set(box, 1);
    write_bytes(box, kEntry + 0x10, request.gid);
    Be32(kEntry + 0x20).set(box, request.qpn);
    call.reply(box);
}

// Modifier 0 fetches the firmware's oldest request, and modifier 1 answers it.
void serve_request(Call& call) {
    call.require_modifier(1);
    Controller& controller = call.hca().controller;
    require(!controller.pending.empty(), Mistake::bad_command_order,
            "the firmware has asked for nothing", call.command.opcode_modifier);
    if (call.command.opcode_modifier == 0) {
        fetch_request(call, controller.pending.front());
    } else {
        controller.pending.pop_front();
        controller.last_answer = static_cast<int32_t>(call.command.input_modifier);
        ++controller.answered;
    }
}

constexpr std::array<CommandType, 6> kSteeringCommands{{
    {0x025, "READ_MCG", Stage::kOpen, read_mcg},
    {0x026, "WRITE_MCG", Stage::kOpen, write_mcg},
    {0x027, "MGID_HASH", Stage::kOpen, hash_mgid},
    {0x059, "GET_OP_REQ", Stage::kOpen, serve_request},
    {0x065, "QP_FLOW_STEERING_ATTACH", Stage::kOpen, attach_flow},
    {0x066, "QP_FLOW_STEERING_DETACH", Stage::kOpen, detach_flow},
}};

}  // namespace

CommandTypes steering_commands() {
    return kSteeringCommands;
}

}  // namespace cx3
