// SPDX-License-Identifier: GPL-2.0-only
#include "cx3emu/fabric/headers.hpp"

#include <algorithm>

#include "cx3emu/base/counters.hpp"

namespace cx3 {
namespace {

enum EtherType : uint16_t { kIpv4 = 0x0800, kVlan = 0x8100, kIpv6 = 0x86dd, kRoce = 0x8915 };
enum IpProtocol : uint8_t { kTcp = 6, kUdp = 17 };

struct Network {
    uint16_t type;
    size_t offset;
};

Network find_network_header(const Headers& headers) {
    const size_t tag = Be16(kEtherTypeOffset).get(headers) == kVlan ? kVlanTagSize : 0;
    return {Be16(kEtherTypeOffset + tag).get(headers), kEthernetHeaderSize + tag};
}

size_t decode_grh(ConstBytes grh, Packet& packet) {
    packet.route.global = {read_array<Gid>(grh, 8), read_array<Gid>(grh, 24),
                           Be32(0).bits(27, 0).get(grh), Byte(7).get(grh)};
    return kGrhSize;
}

// The base and datagram transport headers, and the immediate data if there is any.
size_t decode_transport(ConstBytes header, Packet& packet) {
    constexpr uint8_t kSend = 0x64;
    constexpr uint8_t kSendImmediate = 0x65;
    constexpr size_t kSize = 20;
    const uint8_t opcode = Byte(0).get(header);
    require(opcode == kSend || opcode == kSendImmediate, Mistake::bad_work_request,
            "the headers are not those of a datagram", opcode);
    packet.service = Service::kUd;
    packet.solicited = Byte(1).bit(7).is_set(header);
    packet.pkey = Be16(2).get(header);
    packet.destination_qpn = Be32(4).get(header) & k24Bits;
    packet.psn = Be32(8).get(header) & k24Bits;
    packet.qkey = Be32(12).get(header);
    packet.source_qpn = Be32(16).get(header) & k24Bits;
    if (opcode == kSend) {
        return kSize;
    }
    packet.immediate = Be32(kSize).get(header);
    return kSize + sizeof(uint32_t);
}

// The sum of the big-endian words in [begin, end), where `begin` is even.
uint64_t sum_words(const Payload& frame, size_t begin, size_t end) {
    uint64_t sum = 0;
    size_t start = 0;
    for (const Bytes piece : frame.pieces()) {
        for (size_t at = std::max(begin, start); at < std::min(end, start + piece.size()); ++at) {
            sum += uint64_t{piece[at - start]} << (at % 2 == 0 ? 8 : 0);
        }
        start += piece.size();
    }
    return sum;
}

}  // namespace

size_t decode_infiniband_datagram(const Headers& headers, Packet& packet) {
    constexpr uint8_t kManagementLane = 15;
    constexpr uint8_t kGrhFollows = 3;
    packet.route.management = Byte(0).bits(7, 4).get(headers) == kManagementLane;
    packet.route.service_level = Byte(1).bits(7, 4).get(headers);
    packet.route.dlid = Be16(2).get(headers);
    packet.route.slid = Be16(6).get(headers);
    size_t length = 8;
    if (Byte(1).bits(1, 0).get(headers) == kGrhFollows) {
        length += decode_grh(ConstBytes(headers).subspan(length), packet);
    }
    return length + decode_transport(ConstBytes(headers).subspan(length), packet);
}

size_t decode_roce_datagram(const Headers& headers, Packet& packet) {
    auto [type, length] = find_network_header(headers);
    require(type == kRoce, Mistake::bad_work_request, "the headers are not those of RoCE v1", type);
    packet.route.destination_mac = read_array<Mac>(headers);
    packet.route.source_mac = read_array<Mac>(headers, sizeof(Mac));
    length += decode_grh(ConstBytes(headers).subspan(length), packet);
    return length + decode_transport(ConstBytes(headers).subspan(length), packet);
}

FrameFields read_frame_fields(const Payload& frame) {
    Headers headers{};
    frame.read(0, headers);
    return read_frame_fields(headers);
}

FrameFields read_frame_fields(const Headers& headers) {
    const auto [type, ip] = find_network_header(headers);
    FrameFields fields{read_array<Mac>(headers), read_array<Mac>(headers, sizeof(Mac))};
    if (ip > kEthernetHeaderSize) {
        fields.tagged = true;
        fields.tag = Be16(kEthernetHeaderSize).get(headers);
    }
    fields.ether_type = type;
    if (type != kIpv4) {
        return fields;
    }
    fields.layers = FrameFields::kIpv4;
    fields.source_address = Be32(ip + 12).get(headers);
    fields.destination_address = Be32(ip + 16).get(headers);
    const uint8_t protocol = Byte(ip + 9).get(headers);
    const bool is_fragment = Be16(ip + 6).bits(13, 0).is_set(headers);
    if (!is_fragment && (protocol == kTcp || protocol == kUdp)) {
        const size_t ports = ip + size_t{4} * Byte(ip).bits(3, 0).get(headers);
        fields.layers |= protocol == kTcp ? FrameFields::kTcp : FrameFields::kUdp;
        fields.source_port = Be16(ports).get(headers);
        fields.destination_port = Be16(ports + 2).get(headers);
    }
    return fields;
}

size_t insert_vlan_tag(Headers& headers, size_t length, uint16_t tag) {
    std::shift_right(headers.begin() + kEtherTypeOffset, headers.end(), kVlanTagSize);
    Be16(kEtherTypeOffset).set(headers, kVlan);
    Be16(kEtherTypeOffset + 2).set(headers, tag);
    return length + kVlanTagSize;
}

void insert_transport_checksum(Headers& headers, const Payload& frame) {
    const auto [type, ip] = find_network_header(headers);
    const bool v4 = type == kIpv4;
    const uint8_t protocol = Byte(ip + (v4 ? 9 : 6)).get(headers);
    const size_t begin = ip + (v4 ? 4 * Byte(ip).bits(3, 0).get(headers) : 40);
    const size_t end = v4 ? ip + Be16(ip + 2).get(headers) : begin + Be16(ip + 4).get(headers);
    if ((!v4 && type != kIpv6) || (protocol != kTcp && protocol != kUdp) || end < begin) {
        return;
    }

    const Be16 checksum(begin + (protocol == kTcp ? 16 : 6));
    checksum.set(headers, 0);
    const uint64_t addresses =
        v4 ? sum_words(frame, ip + 12, ip + 20) : sum_words(frame, ip + 8, ip + 40);
    const uint64_t sum = addresses + protocol + (end - begin) + sum_words(frame, begin, end);
    // In ones' complement. This never gives zero, which in UDP would mean that there is none.
    checksum.set(headers, 0xffff - sum % 0xffff);
}

}  // namespace cx3
