// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <array>

#include "cx3emu/fabric/mad.hpp"

namespace cx3 {

enum class PortState : uint8_t { kDown = 1, kInit = 2, kArmed = 3, kActive = 4 };

// What a subnet manager reads and sets, on a card's port or the switch's.
struct PortInfo {
    static constexpr size_t kPkeys = 128;
    static constexpr uint64_t kDefaultPrefix = 0xfe80'0000'0000'0000;
    static constexpr uint8_t kMtu4096 = 5;
    static constexpr uint32_t kSendsTraps = 1 << 3;
    static constexpr uint32_t kHasSystemGuid = 1 << 11;
    static constexpr uint32_t kReregistersClients = 1 << 25;

    // Takes all of a Set of PortInfo or none of it. A link that must train again is left down.
    mad::Status set(ConstBytes given);
    void describe(size_t arrival_port, Bytes answer) const;
    // For the attributes that are this port's tables. Any other is unsupported.
    mad::Status exchange_table(const Query& query);

    PortState state = PortState::kDown;
    bool disabled = false;
    uint16_t lid = 0;
    uint8_t lmc = 0;
    uint16_t sm_lid = 0;
    uint8_t sm_service_level = 0;
    uint8_t neighbour_mtu = kMtu4096;
    uint8_t subnet_timeout = 18;
    uint64_t gid_prefix = kDefaultPrefix;
    uint32_t capabilities = kHasSystemGuid;
    uint16_t pkey_violations = 0;
    uint16_t qkey_violations = 0;
    size_t guid_count = 32;  // a card with SR-IOV uses the whole table
    std::array<uint64_t, 128> guids{};
    std::array<uint16_t, kPkeys> pkeys{0xffff};
};

}  // namespace cx3
