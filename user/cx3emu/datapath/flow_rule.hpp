// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <array>
#include <optional>
#include <string>

#include "cx3emu/datapath/steering.hpp"

namespace cx3 {

// Every field that a rule can match, side by side, so that one mask covers them all.
using FlowKey = std::array<uint8_t, 48>;

FlowKey flow_key(uint8_t port, const FrameFields& frame);
FlowKey flow_key(const Gid& group);
FlowKey masked(FlowKey key, const FlowKey& mask);

// A rule of device-managed flow steering.
struct FlowRule {
    enum class Type : uint8_t {
        kRegular = 0,
        kAllDefault = 1,
        kMulticastDefault = 3,
        kMirrorReceived = 4,
        kMirrorSent = 5,
        kUnicastSniffer = 6,
        kMulticastSniffer = 7,
    };

    static FlowRule parse(ConstBytes mailbox);

    // The group that the rule joins, if it matches one whole GID or destination MAC and no more.
    std::optional<std::pair<Protocol, Gid>> group() const;
    // Its type, or the fields that it matches as NAME=VALUE[/MASK] in hexadecimal.
    std::string describe() const;

    Type type;
    uint8_t port;
    uint16_t priority;  // the lowest wins
    Member member;
    FlowKey mask{};
    FlowKey value{};
};

}  // namespace cx3
