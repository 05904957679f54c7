// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <string>

#include "cx3emu/firmware/firmware.hpp"

namespace cx3 {

// What the control channel prints about a card. `hca` is null while no driver has opened it.
std::string describe_table(const Hca* hca);
std::string describe_rules(const Hca* hca);
std::string describe_port(const Port& port, const Hca* hca);
std::string describe_controller(const Controller& controller);
std::string describe_held(const Board& board, const FirmwareState& state);

}  // namespace cx3
