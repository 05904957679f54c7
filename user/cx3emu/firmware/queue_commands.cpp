// SPDX-License-Identifier: GPL-2.0-only
// Handing memory keys, EQs, CQs and SRQs to the card and taking them back.
#include "cx3emu/firmware/command.hpp"

namespace cx3 {
namespace {

uint32_t object_number(const Call& call) {
    return call.command.input_modifier;
}

void take_key(Call& call) {
    call.hca().keys.take(call.function().number, object_number(call),
                         call.inbox<MemoryKeys::Entry>());
}

void query_key(Call& call) {
    call.reply(call.hca().keys.query(object_number(call)));
}

void give_back_key(Call& call) {
    // When it clears up after a VF, the driver asks for the entry and gives no mailbox.
    if (call.command.opcode_modifier == 0 && call.command.output != 0) {
        query_key(call);
    }
    call.hca().keys.give_back(object_number(call));
}

// The card caches no translation, so there is nothing to bring up to date.
void sync_translations(Call& /*call*/) {}

void create_eq(Call& call) {
    call.function().events.create(object_number(call), call.inbox<EventQueues::kContextSize>());
}

void destroy_eq(Call& call) {
    call.function().events.destroy(object_number(call));
}

void map_eq(Call& call) {
    constexpr uint32_t kUnmap = uint32_t{1} << 31;
    if ((object_number(call) & kUnmap) != 0) {
        call.hca().events.unmap(call.command.input);
    } else {
        call.hca().events.map(call.command.input, object_number(call));
    }
}

void create_cq(Call& call) {
    Hca& hca = call.hca();
    const uint32_t cqn = object_number(call);
    hca.cqs.create(cqn, hca.board, hca.mtt, hca.events, call.function(), cqn,
                   call.inbox<CompletionQueue::kContextSize>());
}

void destroy_cq(Call& call) {
    call.hca().cqs.destroy(object_number(call));
}

void modify_cq(Call& call) {
    call.require_modifier(1);
    CompletionQueue& cq = call.hca().cqs.at(object_number(call));
    const auto context = call.inbox<CompletionQueue::kContextSize>();
    if (call.command.opcode_modifier == 0) {
        cq.resize(context);
    } else {
        cq.moderate(context);
    }
}

void create_srq(Call& call) {
    Hca& hca = call.hca();
    const uint32_t srqn = object_number(call);
    hca.srqs.create(srqn, hca.mtt, hca.events, call.function().number, srqn,
                    call.inbox<SharedReceiveQueue::Context>());
}

void destroy_srq(Call& call) {
    call.hca().srqs.destroy(object_number(call));
}

void query_srq(Call& call) {
    call.reply(call.hca().srqs.at(object_number(call)).context());
}

void arm_srq(Call& call) {
    call.hca().srqs.at(object_number(call)).arm(static_cast<uint16_t>(call.command.input));
}

constexpr std::array<CommandType, 14> kQueueCommands{{
    {0x00d, "SW2HW_MPT", Stage::kOpen, take_key},
    {0x00e, "QUERY_MPT", Stage::kOpen, query_key},
    {0x00f, "HW2SW_MPT", Stage::kOpen, give_back_key},
    {0x02f, "SYNC_TPT", Stage::kOpen, sync_translations},
    {0x012, "MAP_EQ", Stage::kOpen, map_eq},
    {0x013, "SW2HW_EQ", Stage::kOpen, create_eq},
    {0x014, "HW2SW_EQ", Stage::kOpen, destroy_eq},
    {0x016, "SW2HW_CQ", Stage::kOpen, create_cq},
    {0x017, "HW2SW_CQ", Stage::kOpen, destroy_cq},
    {0x02c, "MODIFY_CQ", Stage::kOpen, modify_cq},
    {0x035, "SW2HW_SRQ", Stage::kOpen, create_srq},
    {0x036, "HW2SW_SRQ", Stage::kOpen, destroy_srq},
    {0x037, "QUERY_SRQ", Stage::kOpen, query_srq},
    {0x040, "ARM_SRQ", Stage::kOpen, arm_srq},
}};

}  // namespace

CommandTypes queue_commands() {
    return kQueueCommands;
}

}  // namespace cx3
