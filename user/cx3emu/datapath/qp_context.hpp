// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <array>

#include "cx3emu/base/field.hpp"

namespace cx3 {

using QpContext = std::array<uint8_t, 248>;

enum class QpState : uint8_t { kReset, kInit, kRtr, kRts, kSendError, kDrained, kError };
// With kMlx the driver builds the headers: QP0, QP1 and Ethernet.
enum class Transport : uint8_t { kRc = 0, kUc = 1, kUd = 3, kMlx = 7 };

namespace qpc {
constexpr Be32 kState = Be32(0x00).bits(31, 28);
constexpr Be32 kTransport = Be32(0x00).bits(23, 16);
constexpr Be32 kMigrationState = Be32(0x00).bits(12, 11);
constexpr Be32 kPd = Be32(0x04).bits(23, 0);
constexpr Byte kMtu = Byte(0x08).bits(7, 5);
constexpr Byte kLogMaxMessage = Byte(0x08).bits(4, 0);
constexpr Byte kLogRqSize = Byte(0x09).bits(6, 3);
constexpr Byte kLogRqStride = Byte(0x09).bits(2, 0);
constexpr Byte kLogSqSize = Byte(0x0a).bits(6, 3);
constexpr Byte kLogSqStride = Byte(0x0a).bits(2, 0);
constexpr Byte kReservedLkey = Byte(0x0b).bit(4);
constexpr Be32 kDoorbellPage = Be32(0x0c).bits(23, 0);
constexpr Be32 kRemoteQpn = Be32(0x14).bits(23, 0);

constexpr size_t kPath = 0x18;
constexpr size_t kAlternatePath = 0x44;
constexpr size_t kPathSize = 0x2c;
constexpr Byte kForcesLoopback = Byte(kPath).bit(7);
constexpr Byte kPkeyIndex = Byte(kPath + 0x03).bits(6, 0);
constexpr Byte kCounterIndex(kPath + 0x04);
constexpr Byte kHasGrh = Byte(kPath + 0x05).bit(7);
constexpr Byte kPathBits = Byte(kPath + 0x05).bits(6, 0);
constexpr Be16 kRemoteLid(kPath + 0x06);
constexpr Byte kAckTimeout = Byte(kPath + 0x08).bits(7, 3);
constexpr Byte kGidIndex = Byte(kPath + 0x09).bits(6, 0);
constexpr Byte kOffsetsGids = Byte(kPath + 0x09).bit(7);
constexpr Byte kHopLimit(kPath + 0x0b);
constexpr Be32 kClassAndFlow = Be32(kPath + 0x0c).bits(27, 0);
constexpr size_t kRemoteGid = kPath + 0x10;
constexpr Byte kScheduleQueue(kPath + 0x20);
constexpr Byte kPortIndex = kScheduleQueue.bit(6);
constexpr Byte kServiceLevel = kScheduleQueue.bits(5, 2);
// On Ethernet.
constexpr Byte kMacIndex = kPathBits;
constexpr Byte kHidesVlan = Byte(kPath).bit(2);
constexpr Byte kBlockedOutgoing = Byte(kPath + 0x01).bits(6, 4);
constexpr Byte kBlockedIncoming = Byte(kPath + 0x01).bits(2, 0);
constexpr Byte kPriority = kScheduleQueue.bits(5, 3);
constexpr Byte kVlanIndex = Byte(kPath + 0x21).bits(6, 0);
constexpr Byte kChecksSource = Byte(kPath + 0x22).bit(5);
constexpr Byte kForcesVlan = Byte(kPath + 0x22).bit(3);
constexpr Byte kHearsOneVlan = Byte(kPath + 0x23).bit(0);
constexpr size_t kRemoteMac = kPath + 0x26;

constexpr Be32 kLogInitiatorDepth = Be32(0x70).bits(23, 21);
constexpr Be32 kRetryCount = Be32(0x70).bits(18, 16);
constexpr Be32 kRnrRetryCount = Be32(0x70).bits(15, 13);
constexpr Be32 kFastRegister = Be32(0x70).bit(11);
constexpr Be32 kNextSendPsn = Be32(0x78).bits(23, 0);
constexpr Be32 kSendCqn = Be32(0x7c).bits(23, 0);
constexpr Be32 kLogResponderDepth = Be32(0x90).bits(23, 21);
constexpr Be32 kRemoteRead = Be32(0x90).bit(15);
constexpr Be32 kRemoteWrite = Be32(0x90).bit(14);
constexpr Be32 kRemoteAtomic = Be32(0x90).bit(13);
constexpr Be32 kRnrTimer = Be32(0x94).bits(28, 24);
constexpr Be32 kNextReceivePsn = Be32(0x94).bits(23, 0);
constexpr Be32 kReceiveCqn = Be32(0x9c).bits(23, 0);
constexpr Be64 kReceiveRecord(0xa0);
constexpr Be32 kQkey(0xa8);
constexpr Be32 kHasSrq = Be32(0xac).bit(24);
constexpr Be32 kSrqn = Be32(0xac).bits(23, 0);
constexpr Be16 kReceiveCounter(0xb4);
constexpr Be16 kSendCounter(0xb6);
constexpr Byte kKeepsTags = Byte(0xc0).bit(6);
constexpr size_t kBuffer = 0xc8;
}  // namespace qpc

}  // namespace cx3
