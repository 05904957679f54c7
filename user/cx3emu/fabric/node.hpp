// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <array>

#include "cx3emu/base/counters.hpp"
#include "cx3emu/fabric/fabric.hpp"
#include "cx3emu/fabric/port.hpp"

namespace cx3 {

// A card as the fabric sees it.
struct Node {
    static constexpr uint8_t kPorts = 2;

    // `index` tells the cards on one fabric apart.
    Node(Fabric& fabric, unsigned index)
        : guid(0x0002'c903'00c3'0000 + 0x10 * uint64_t{index}),
          ports{Port(fabric, 1, guid + 1, home_lid(index, 1)),
                Port(fabric, 2, guid + 2, home_lid(index, 2))} {}

    Port& port(uint64_t number) {
        require(number >= 1 && number <= kPorts, Mistake::bad_parameter, "no such port", number);
        return ports[number - 1];
    }

    uint64_t guid;
    std::array<uint8_t, 64> description{};
    std::array<Port, kPorts> ports;

private:
    static uint16_t home_lid(unsigned index, unsigned port) {
        return static_cast<uint16_t>(Switch::kHomeLid + kPorts * index + port);
    }
};

}  // namespace cx3
