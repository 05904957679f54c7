// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>

// What QUERY_DEV_CAP promises and the rest of the card holds the driver to.
namespace cx3::limits {

constexpr unsigned kLogObjects = 24;  // QPs, CQs, SRQs and memory keys
constexpr unsigned kLogFirmwareQps = 6;
constexpr unsigned kLogEqs = 9;
constexpr unsigned kLogCqEntries = 22;
constexpr unsigned kLogWorkQueueEntries = 14;
constexpr unsigned kLogMessageSize = 30;
constexpr unsigned kLogMinPageSize = 9;
constexpr unsigned kLogMaxPageSize = 31;

constexpr uint32_t kSendDescriptorSize = 1008;
constexpr uint32_t kReceiveDescriptorSize = 512;

constexpr uint32_t kQpEntrySize = 256;
constexpr uint32_t kCqEntrySize = 128;
constexpr uint32_t kSrqEntrySize = 128;
constexpr uint32_t kEqEntrySize = 128;
constexpr uint32_t kMptEntrySize = 64;
constexpr uint32_t kMttEntrySize = 8;

constexpr uint32_t kReservedLkey = 0x500;
constexpr uint32_t kQpsPerFlow = 244;

// With SR-IOV.
constexpr unsigned kVirtualFunctions = 64;
constexpr unsigned kLogFunctionEqs = 7;
constexpr unsigned kLogFunctionDoorbellMib = 1;
constexpr unsigned kTrafficCounters = 256;

}  // namespace cx3::limits
