// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <map>
#include <optional>
#include <string>

#include "cx3emu/firmware/command.hpp"

namespace cx3 {

std::optional<uint16_t> opcode_named(std::string_view name);

class Firmware {
public:
    // Where QUERY_FW says that the error buffer is, in BAR0.
    static constexpr uint32_t kErrorBuffer = 0x1f020;
    static constexpr uint32_t kErrorBufferWords = 16;

    struct Result {
        Status status;
        uint64_t output;
    };

    explicit Firmware(Board& board);

    // Also posts the command's event, if it wants one. No result means that it never finishes.
    std::optional<Result> execute(const Command& command);
    void reset();
    // A fatal error: the card does nothing more until it is reset.
    void crash();

    bool crashed() const { return crashed_; }
    const Settings& settings() const { return board_.settings; }
    Hca* hca() const { return state_.hca.get(); }
    Channel& channel() { return channel_; }
    const FirmwareState& state() const { return state_; }
    // A line "cmd.NAME COUNT" for each command, and "failed.NAME COUNT" if a switch has failed it.
    std::string report() const;

private:
    struct Known {
        CommandType type;
        uint64_t count = 0;
        uint64_t failed = 0;
    };

    std::optional<Result> dispatch(const Command& command);

    Board& board_;
    std::map<uint16_t, Known> commands_;
    FirmwareState state_;
    Channel channel_;
    bool crashed_ = false;
};

}  // namespace cx3
