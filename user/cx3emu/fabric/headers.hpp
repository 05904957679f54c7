// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <array>

#include "cx3emu/fabric/packet.hpp"

namespace cx3 {

// A copy of the start of a message, padded with zeros. It holds any headers that the card reads.
using Headers = std::array<uint8_t, 128>;

constexpr size_t kEthernetHeaderSize = 14;
constexpr size_t kEtherTypeOffset = 12;
constexpr size_t kVlanTagSize = 4;

// These fill in `packet` from headers that the driver has built, and return their length.
size_t decode_infiniband_datagram(const Headers& headers, Packet& packet);
size_t decode_roce_datagram(const Headers& headers, Packet& packet);

// What filters and flow rules look at. A field that the frame lacks is zero.
struct FrameFields {
    enum Layer : uint8_t { kIpv4 = 1, kTcp = 2, kUdp = 4 };

    uint16_t vlan() const { return tag & 0xfff; }

    Mac destination{};
    Mac source{};
    bool tagged = false;  // by 802.1Q
    uint16_t tag = 0;
    uint16_t ether_type = 0;
    uint8_t layers = 0;
    uint32_t source_address = 0;
    uint32_t destination_address = 0;
    uint16_t source_port = 0;
    uint16_t destination_port = 0;
};
FrameFields read_frame_fields(const Headers& headers);
FrameFields read_frame_fields(const Payload& frame);

// Inserts an 802.1Q tag into the first `length` bytes of a frame, and returns their new length.
size_t insert_vlan_tag(Headers& headers, size_t length, uint16_t tag);
// Writes the TCP or UDP checksum of an IP packet into `headers`, with which `frame` must begin.
// Any other frame stays as it is.
void insert_transport_checksum(Headers& headers, const Payload& frame);

}  // namespace cx3
