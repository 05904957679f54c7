// SPDX-License-Identifier: GPL-2.0-only
// What the host needs in order to serve the VFs.
#include "cx3emu/firmware/command.hpp"

namespace cx3 {
namespace {

Function& addressed_function(const Call& call) {
    return call.hca().function(call.command.input_modifier & Call::kFunctionBits);
}

void query_function(Call& call) {
    addressed_function(call);
    std::array<uint8_t, 0x10> box{};
    Be16(0x04).set(box, 4);  // reserved EQs, whose doorbell page holds a VF's channel
    Be16(0x06).set(box, 1 << limits::kLogFunctionEqs);
    Byte(0x0b).set(box, 1);  // reserved doorbell pages
    call.reply(box);
}

void arm_channel(Call& call) {
    call.channel.arm(call.hca());
}

// The low bits of each address name the function whose memory it is.
void copy_memory(Call& call) {
    const uint32_t size = call.command.input_modifier;
    require(size <= Call::kMailboxSize, Mistake::bad_parameter, "copy larger than a mailbox", size);
    const auto memory_at = [&](uint64_t address) {
        const FunctionNumber owner = call.hca().function(address & Call::kFunctionBits).number;
        return call.board.memory_of(owner).at(address & ~Call::kFunctionBits, size).data();
    };
    std::memmove(memory_at(call.command.output), memory_at(call.command.input), size);
}

void generate_event(Call& call) {
    constexpr size_t kGivenSize = 28;
    EventQueues& events = addressed_function(call).events;
    const uint32_t eqn = call.command.input_modifier >> 16 & 0x3ff;
    events.require_exists(eqn);
    Event event(EventType::kCompletion);
    write_bytes(event.entry, 0, call.inbox<kGivenSize>());
    events.post_to(eqn, event);
}

void finish_function_reset(Call& call) {
    call.channel.end_reset(call.hca(), addressed_function(call).number);
}

void query_traffic(Call& call) {
    constexpr uint32_t kClears = uint32_t{1} << 31;
    auto& report = call.hca().traffic[static_cast<uint8_t>(call.command.input_modifier)];
    call.reply(report);
    if ((call.command.input_modifier & kClears) != 0) {
        report = {};
    }
}

constexpr std::array<CommandType, 6> kFunctionCommands{{
    {0x02e, "ACCESS_MEM", Stage::kOpen, copy_memory},
    {0x054, "QUERY_IF_STAT", Stage::kOpen, query_traffic},
    {0x056, "QUERY_FUNC", Stage::kOpen, query_function},
    {0x057, "ARM_COMM_CHANNEL", Stage::kOpen, arm_channel},
    {0x058, "GEN_EQE", Stage::kOpen, generate_event},
    {0x05b, "INFORM_FLR_DONE", Stage::kOpen, finish_function_reset},
}};

}  // namespace

CommandTypes function_commands() {
    return kFunctionCommands;
}

}  // namespace cx3
