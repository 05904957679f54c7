// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "cx3emu/base/payload.hpp"

namespace cx3 {

using Gid = std::array<uint8_t, 16>;
using Mac = std::array<uint8_t, 6>;

constexpr uint32_t kMulticastQpn = 0xffffff;
constexpr uint16_t kFirstMulticastLid = 0xc000;
constexpr uint16_t kPermissiveLid = 0xffff;
constexpr uint32_t kPortMtu = 4096;
constexpr size_t kGrhSize = 40;

constexpr bool is_multicast_lid(uint16_t lid) {
    return lid >= kFirstMulticastLid && lid != kPermissiveLid;
}

constexpr bool is_multicast_mac(const Mac& mac) {
    return (mac[0] & 1) != 0;
}

struct GlobalRoute {
    Gid source{};
    Gid destination{};
    uint32_t class_and_flow = 0;  // 8 bits of traffic class, then 20 of flow label
    uint8_t hop_limit = 0;
};

// The headers that get a packet to a port.
struct Route {
    uint16_t slid = 0;
    uint16_t dlid = 0;
    uint8_t service_level = 0;
    std::optional<GlobalRoute> global;
    bool management = false;  // on the lane that is QP0's alone
    // On Ethernet, in place of the LIDs.
    Mac source_mac{};
    Mac destination_mac{};
};

// With kFrame the payload is a whole Ethernet frame.
enum class Service { kRc, kUc, kUd, kFrame };
enum class Operation { kSend, kWrite, kRead, kCompareSwap, kFetchAdd };

// A plain atomic is a masked one whose masks select the whole word, as one field.
struct AtomicOperands {
    uint64_t swap_or_add = 0;
    uint64_t compare = 0;
    uint64_t swap_mask = ~uint64_t{0};
    uint64_t compare_mask = ~uint64_t{0};
    uint64_t field_boundaries = 0;  // an addition carries nothing out of these bits
};

// A whole message. It crosses the fabric in one step, however many MTUs it is long.
struct Packet {
    Route route;
    Service service = Service::kUd;
    Operation operation = Operation::kSend;
    uint16_t pkey = 0;
    uint32_t source_qpn = 0;
    uint32_t destination_qpn = 0;
    uint32_t psn = 0;
    uint32_t qkey = 0;
    uint32_t mtu = kPortMtu;
    bool solicited = false;
    std::optional<uint32_t> immediate;
    std::optional<uint32_t> invalidate_key;

    uint64_t remote_address = 0;
    uint32_t remote_key = 0;
    AtomicOperands atomic;

    // The sender's own memory: the data to send or, for a read or an atomic, room for the answer.
    const Payload* payload = nullptr;

    // Whether the data flows back to the requester.
    bool awaits_data() const {
        return operation != Operation::kSend && operation != Operation::kWrite;
    }
    bool is_atomic() const { return awaits_data() && operation != Operation::kRead; }

    // How many packets the message would take on a wire, and so how many sequence numbers.
    uint32_t wire_packets() const {
        const uint64_t size = payload->size();
        return size <= mtu || is_atomic() ? 1 : static_cast<uint32_t>((size - 1) / mtu + 1);
    }
};

// What a reliable responder answers.
struct Reply {
    enum Kind { kNone, kAck, kNotReady, kInvalidRequest, kAccessError, kOperationError };

    Kind kind = kNone;
    uint8_t rnr_timer = 0;
};

// The global route header of a datagram, as a receiver finds it before the payload.
std::array<uint8_t, kGrhSize> encode_grh(const Packet& packet, const GlobalRoute& global);

}  // namespace cx3
