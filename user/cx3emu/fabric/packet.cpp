// SPDX-License-Identifier: GPL-2.0-only
#include "cx3emu/fabric/packet.hpp"

namespace cx3 {

std::array<uint8_t, kGrhSize> encode_grh(const Packet& packet, const GlobalRoute& global) {
    constexpr uint64_t kIpVersion = 6;
    constexpr uint64_t kNextHeaderIsBth = 0x1b;
    constexpr uint64_t kBthDethAndIcrc = 12 + 8 + 4;
    const uint64_t padded = (packet.payload->size() + 3) & ~uint64_t{3};

    std::array<uint8_t, kGrhSize> grh{};
    Be32(0).bits(31, 28).set(grh, kIpVersion);
    Be32(0).bits(27, 0).set(grh, global.class_and_flow);
    Be16(4).set(grh, kBthDethAndIcrc + (packet.immediate ? 4 : 0) + padded);
    Byte(6).set(grh, kNextHeaderIsBth);
    Byte(7).set(grh, global.hop_limit);
    write_bytes(grh, 8, global.source);
    write_bytes(grh, 24, global.destination);
    return grh;
}

}  // namespace cx3
