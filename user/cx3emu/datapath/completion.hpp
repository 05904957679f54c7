// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include "cx3emu/datapath/rings.hpp"

namespace cx3 {

enum class Syndrome : uint8_t {
    kLocalLength = 0x01,
    kLocalOperation = 0x02,
    kLocalProtection = 0x04,
    kFlushed = 0x05,
    kBind = 0x06,
    kRemoteInvalidRequest = 0x12,
    kRemoteAccess = 0x13,
    kRemoteOperation = 0x14,
    kRetriesExceeded = 0x15,
    kRnrRetriesExceeded = 0x16,
};

// How a work request that ran into this mistake completes.
constexpr Syndrome syndrome_for(Mistake mistake) {
    switch (mistake) {
    case Mistake::bad_length:
        return Syndrome::kLocalLength;
    case Mistake::bad_registration:
        return Syndrome::kBind;
    case Mistake::bad_access_rights:
    case Mistake::bad_dma_address:
    case Mistake::bad_memory_key:
    case Mistake::bad_mtt_entry:
    case Mistake::out_of_bounds:
    case Mistake::unmapped_icm:
        return Syndrome::kLocalProtection;
    default:
        return Syndrome::kLocalOperation;
    }
}

namespace cqe {
constexpr Be32 kQpn = Be32(0x00).bits(23, 0);
constexpr Be32 kImmediate(0x04);  // or the invalidated key, or else the P_Key index
constexpr Be32 kHasGrh = Be32(0x08).bit(31);
constexpr Be32 kPathBits = Be32(0x08).bits(30, 24);
constexpr Be32 kSourceQpn = Be32(0x08).bits(23, 0);
constexpr Be16 kServiceLevel = Be16(0x0c).bits(15, 12);
constexpr Be16 kSourceLid(0x0e);
constexpr size_t kSourceMac = 0x0e;  // on Ethernet
constexpr Be32 kByteCount(0x14);
constexpr Be16 kWqeIndex(0x18);
constexpr Byte kSyndrome(0x1b);
constexpr Byte kIsSend = Byte(0x1f).bit(6);
constexpr Byte kOpcode = Byte(0x1f).bits(4, 0);

// A send completes with the opcode of its work request.
enum Opcode : uint8_t {
    kReceivedWriteImmediate = 0x00,
    kReceived = 0x01,
    kReceivedImmediate = 0x02,
    kReceivedInvalidate = 0x03,
    kResize = 0x16,
    kError = 0x1e,
};
}  // namespace cqe

enum class Side { kSend, kReceive };

struct Completion {
    Completion(Side queue, uint32_t qpn, uint32_t wqe_index, uint8_t opcode) : side(queue) {
        cqe::kQpn.set(entry, qpn);
        cqe::kWqeIndex.set(entry, wqe_index);
        cqe::kIsSend.set(entry, side == Side::kSend ? 1 : 0);
        cqe::kOpcode.set(entry, opcode);
    }

    static Completion failed(Side side, uint32_t qpn, uint32_t wqe_index, Syndrome syndrome) {
        Completion completion(side, qpn, wqe_index, cqe::kError);
        cqe::kSyndrome.set(completion.entry, static_cast<uint8_t>(syndrome));
        completion.solicited = true;
        return completion;
    }

    Side side;
    bool solicited = false;
    ProducerRing::Entry entry{};
};

}  // namespace cx3
