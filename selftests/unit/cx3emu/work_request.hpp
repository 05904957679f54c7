// SPDX-License-Identifier: GPL-2.0-only
// Work requests as libmlx4 and mlx4_ib build them.
#pragma once

#include "unit/cx3emu/host.hpp"

namespace cx3::test {

constexpr uint32_t kPd = 5;
constexpr uint32_t kQkey = 0x1111'2222;
constexpr uint16_t kMlid = 0xc001;

struct Sge {
    uint64_t address;
    uint32_t length;
    uint32_t key;

    Sge part(uint32_t offset, uint32_t size) const { return {address + offset, size, key}; }
    void encode(Bytes segment) const {
        Be32(0).set(segment, length);
        Be32(4).set(segment, key);
        Be64(8).set(segment, address);
    }
};

// Signalled unless it says otherwise. Add the segments in the order that the card expects.
struct Wqe {
    enum Opcode : uint8_t {
        kSendInvalidate = 0x01,
        kWrite = 0x08,
        kWriteImmediate = 0x09,
        kSend = 0x0a,
        kSendImmediate = 0x0b,
        kRead = 0x10,
        kCompareSwap = 0x11,
        kFetchAdd = 0x12,
        kMaskedCompareSwap = 0x14,
        kMaskedFetchAdd = 0x15,
        kFastRegister = 0x19,
        kLocalInvalidate = 0x1b,
    };

    explicit Wqe(Opcode opcode, uint32_t immediate = 0) {
        grow(16);
        bytes[3] = opcode;
        bytes[11] = 0x0c;
        Be32(12).set(bytes, immediate);
    }

    Wqe& unsignalled() {
        bytes[11] &= 0xf3;
        return *this;
    }
    Wqe& solicited() {
        bytes[11] |= 2;
        return *this;
    }

    Wqe& to(uint16_t lid, uint32_t qpn, uint32_t qkey = kQkey) {
        const Bytes segment = grow(48);
        Be32(0).set(segment, 1 << 24 | kPd);
        Be16(6).set(segment, lid);
        Be32(0x20).set(segment, qpn);
        Be32(0x24).set(segment, qkey);
        return *this;
    }
    Wqe& to_group(const Gid& gid) {
        to(kMlid, 0xffffff);
        const Bytes segment = Bytes(bytes).last(48);
        segment[5] = 0x80;
        write_bytes(segment, 0x10, gid);
        return *this;
    }
    Wqe& remote(const Sge& target) { return operands(target.address, uint64_t{target.key} << 32); }
    Wqe& operands(uint64_t first, uint64_t second) {
        const Bytes segment = grow(16);
        Be64(0).set(segment, first);
        Be64(8).set(segment, second);
        return *this;
    }
    Wqe& data(const Sge& sge) {
        sge.encode(grow(16));
        return *this;
    }
    Wqe& text(std::string_view inline_data) {
        const Bytes segment = grow((4 + inline_data.size() + 15) / 16 * 16);
        Be32(0).set(segment, 1U << 31 | inline_data.size());
        std::copy(inline_data.begin(), inline_data.end(), segment.begin() + 4);
        return *this;
    }
    // With every right, and 4 KiB pages whose addresses are listed at `page_list`.
    Wqe& registration(const Sge& region, uint64_t page_list) {
        return operands(0xf800'0000ULL << 32 | region.key, page_list)
            .operands(region.address, region.length)
            .operands(12, 0);
    }
    Wqe& invalidation(uint32_t key) { return operands(0, uint64_t{key} << 32).operands(0, 0); }

    Buffer bytes;

private:
    Bytes grow(size_t size) {
        bytes.resize(bytes.size() + size);
        Byte(7).set(bytes, bytes.size() / 16);
        return Bytes(bytes).last(size);
    }
};

}  // namespace cx3::test
