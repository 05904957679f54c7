// SPDX-License-Identifier: GPL-2.0-only
// Flow rules as mlx4_core builds them.
#pragma once

#include <algorithm>

#include "unit/cx3emu/host.hpp"

namespace cx3::test {

// On port 1. Add the layers from the outermost in.
struct Rule {
    enum Transport : uint16_t { kTcp = 0xe004, kUdp = 0xe006 };

    explicit Rule(uint32_t qpn, uint16_t priority = 0x5000, uint8_t type = 0) {
        Be16(0).set(bytes, priority);
        bytes[2] = type;
        bytes[7] = 1;
        Be32(8).set(bytes, qpn);
    }

    Rule& mac(const Mac& destination, uint16_t vlan = 0) {
        const Bytes layer = add(0xe001, 0x30);
        write_bytes(layer, 0x0a, destination);
        std::fill_n(layer.begin() + 0x12, 6, 0xff);
        Be16(0x2c).set(layer, vlan == 0 ? 0 : 0xfff);
        Be16(0x2e).set(layer, vlan);
        return *this;
    }

    Rule& to_address(uint32_t address, uint32_t mask = ~0U) {
        const Bytes layer = add(0xe002, 0x18);
        Be32(0x08).set(layer, address);
        Be32(0x0c).set(layer, mask);
        return *this;
    }

    Rule& to_port(Transport transport, uint16_t port) {
        const Bytes layer = add(transport, 0x18);
        Be16(0x0a).set(layer, port);
        Be16(0x0e).set(layer, 0xffff);
        return *this;
    }

    Request attach() const {
        return {Op::kFlowAttach, static_cast<uint32_t>(bytes.size() / 4), bytes};
    }

    Buffer bytes = Buffer(0x10);

private:
    Bytes add(uint16_t id, size_t size) {
        bytes.resize(bytes.size() + size);
        const Bytes layer = Bytes(bytes).last(size);
        Be32(0).set(layer, size / 4 << 24 | id);
        return layer;
    }
};

}  // namespace cx3::test
