// SPDX-License-Identifier: GPL-2.0-only
#include "cx3emu/firmware/firmware.hpp"

#include <fmt/format.h>

namespace cx3 {
namespace {

auto command_families() {
    return std::array{boot_commands(), capability_commands(), function_commands(), port_commands(),
                      qp_commands(),   queue_commands(),      steering_commands()};
}

Status status_for(Mistake mistake) {
    switch (mistake) {
    case Mistake::unknown_command:
        return Status::kBadOpcode;
    case Mistake::bad_command_order:
        return Status::kBadSystemState;
    case Mistake::limit_exceeded:
        return Status::kExceedsLimit;
    case Mistake::bad_object_state:
        return Status::kBadResourceState;
    case Mistake::bad_index:
        return Status::kBadIndex;
    case Mistake::unmapped_icm:
        return Status::kIcmError;
    case Mistake::bad_qp_state:
        return Status::kBadQpState;
    case Mistake::bad_resize:
        return Status::kBadSize;
    case Mistake::bad_dma_address:
        return Status::kInternalError;
    default:
        return Status::kBadParameter;
    }
}

Event command_event(const Command& command, const Firmware::Result& result) {
    Event event(EventType::kCommand);
    Be16(0x06).set(event.entry, command.token);
    Byte(0x0f).set(event.entry, static_cast<uint8_t>(result.status));
    Be64(0x10).set(event.entry, result.output);
    return event;
}

}  // namespace

std::optional<uint16_t> opcode_named(std::string_view name) {
    for (const CommandTypes family : command_families()) {
        for (const CommandType& type : family) {
            if (type.name == name) {
                return type.opcode;
            }
        }
    }
    return std::nullopt;
}

Firmware::Firmware(Board& board) : board_(board), channel_(board.timers) {
    for (const CommandTypes family : command_families()) {
        for (const CommandType& type : family) {
            commands_.emplace(type.opcode, Known{type});
        }
    }
    reset();
}

void Firmware::reset() {
    constexpr std::string_view kDescription = "cx3emu ConnectX-3";
    state_ = {};
    channel_.cut_off();
    crashed_ = false;
    board_.icm.clear();
    board_.node.description = {};
    std::copy(kDescription.begin(), kDescription.end(), board_.node.description.begin());
    for (Port& port : board_.node.ports) {
        port.reset(board_.settings);
    }
}

void Firmware::crash() {
    state_.hca.reset();
    channel_.cut_off();
    crashed_ = true;
    board_.counters.add(Statistic::faults_injected);
}

std::optional<Firmware::Result> Firmware::execute(const Command& command) {
    const auto result = dispatch(command);
    if (result && command.wants_event && state_.hca) {
        state_.hca->events.post(command_event(command, *result));
    }
    return result;
}

std::optional<Firmware::Result> Firmware::dispatch(const Command& command) {
    const auto known = commands_.find(command.opcode);
    if (known == commands_.end()) {
        board_.counters.note("command", {Mistake::unknown_command, "opcode", command.opcode});
        return Result{Status::kBadOpcode, 0};
    }
    const CommandType& type = known->second.type;
    ++known->second.count;

    bool fails = false;
    bool hangs = false;
    auto& armed = board_.settings.faults.commands;
    for (const uint16_t opcode : {command.opcode, Faults::kAnyCommand}) {
        if (const auto faults = armed.find(opcode); faults != armed.end()) {
            fails |= board_.inject(faults->second.fail);
            fails |= board_.inject(faults->second.fail_every);
            hangs |= board_.inject(faults->second.time_out);
        }
    }
    known->second.failed += fails || hangs ? 1 : 0;
    if (hangs) {
        return std::nullopt;
    }
    if (fails || crashed_) {
        return Result{Status::kInternalError, 0};
    }

    try {
        require(state_.stage() >= type.needs, Mistake::bad_command_order,
                "the card is not ready for it", command.opcode);
        Call call{board_, state_, channel_, command};
        type.run(call);
        return Result{Status::kOk, call.result};
    } catch (const GuestError& error) {
        board_.counters.note(type.name, error);
        return Result{status_for(error.mistake), 0};
    }
}

std::string Firmware::report() const {
    std::string lines;
    for (const auto& [opcode, known] : commands_) {
        lines += fmt::format("cmd.{} {}\n", known.type.name, known.count);
        if (known.failed > 0) {
            lines += fmt::format("failed.{} {}\n", known.type.name, known.failed);
        }
    }
    return lines;
}

}  // namespace cx3
