// SPDX-License-Identifier: GPL-2.0-only
#include "cx3emu/fabric/node_agent.hpp"

#include <algorithm>

namespace cx3 {
namespace {

namespace mad {
constexpr Byte kClass(1);
constexpr Byte kMethod(3);
constexpr Be16 kStatus(4);
constexpr Be16 kAttribute(16);
constexpr Be32 kModifier(20);
constexpr size_t kData = 64;
constexpr size_t kDataSize = 64;

constexpr uint8_t kLidRouted = 0x01;
constexpr uint8_t kDirectedRoute = 0x81;
constexpr uint8_t kGet = 0x01;
constexpr uint8_t kGetResponse = 0x81;

enum Status : uint16_t { kOk = 0, kUnsupported = 0x0c, kInvalidValue = 0x1c };
enum Attribute : uint16_t {
    kNodeDescription = 0x10,
    kNodeInfo = 0x11,
    kGuidInfo = 0x14,
    kPortInfo = 0x15,
    kPkeyTable = 0x16,
    kSlToVlTable = 0x17,
};
}  // namespace mad

void describe_node(const Node& node, const Port& port, Bytes data) {
    Byte(0).set(data, 1);  // base version
    Byte(1).set(data, 1);  // class version
    Byte(2).set(data, 1);  // a channel adapter
    Byte(3).set(data, Node::kPorts);
    Be64(4).set(data, node.guid + 3);  // system image
    Be64(12).set(data, node.guid);
    Be64(20).set(data, port.guid());
    Be16(28).set(data, port.info.pkeys.size());
    Be16(30).set(data, 0x1003);  // device
    Be32(32).set(data, 1);       // revision
    Byte(36).set(data, port.number());
    Be32(36).bits(23, 0).set(data, 0x0002c9);  // vendor
}

void describe_port(const Port& port, const Port& arrival, Bytes data) {
    const PortInfo& info = port.info;
    Be64(8).set(data, info.gid_prefix);
    Be16(16).set(data, info.lid);
    Be16(18).set(data, info.sm_lid);
    Be32(20).set(data, info.capabilities);
    Byte(28).set(data, arrival.number());
    Byte(29).set(data, 3);             // widths enabled: 1x and 4x
    Byte(30).set(data, 3);             // and supported
    Byte(31).set(data, 2);             // 4x
    Byte(32).bits(7, 4).set(data, 7);  // speeds up to QDR
    Byte(32).bits(3, 0).set(data, static_cast<uint8_t>(info.state));
    Byte(33).set(data, 0x52);  // link up; polls when down
    Byte(34).set(data, info.lmc);
    Byte(35).set(data, 0x47);  // QDR
    Byte(36).set(data, 0x50);  // the neighbour's MTU is 4096
    Byte(37).set(data, 0x10);  // one virtual lane
    Byte(41).set(data, 0x05);  // our MTU is 4096
    Byte(43).set(data, 0x10);  // one lane in operation
    Be16(46).set(data, info.pkey_violations);
    Be16(48).set(data, info.qkey_violations);
    Byte(50).set(data, info.guids.size());
    Byte(51).set(data, 18);  // subnet time-out
    Byte(52).set(data, 16);  // response time
}

template <typename Word, size_t N>
mad::Status copy_block(const std::array<Word, N>& table, uint32_t block, Bytes data) {
    constexpr size_t kPerBlock = mad::kDataSize / sizeof(Word);
    if (block >= N / kPerBlock) {
        return mad::kInvalidValue;
    }
    for (size_t i = 0; i < kPerBlock; ++i) {
        Field<Word>(i * sizeof(Word)).set(data, table[block * kPerBlock + i]);
    }
    return mad::kOk;
}

mad::Status get_attribute(Node& node, Port& port, const Mad& request, Bytes data) {
    const uint32_t modifier = mad::kModifier.get(request);
    switch (mad::kAttribute.get(request)) {
    case mad::kNodeDescription:
        write_bytes(data, 0, node.description);
        return mad::kOk;
    case mad::kNodeInfo:
        describe_node(node, port, data);
        return mad::kOk;
    case mad::kGuidInfo:
        return copy_block(port.info.guids, modifier, data);
    case mad::kPortInfo:
        if (modifier > Node::kPorts) {
            return mad::kInvalidValue;
        }
        describe_port(modifier == 0 ? port : node.port(modifier), port, data);
        return mad::kOk;
    case mad::kPkeyTable:
        return copy_block(port.info.pkeys, modifier & 0xffff, data);
    case mad::kSlToVlTable:
        return mad::kOk;  // every service level uses lane 0
    default:
        return mad::kUnsupported;
    }
}

}  // namespace

Mad answer_mad(Node& node, Port& port, const Mad& request) {
    Mad response = request;
    const Bytes data = Bytes(response).subspan(mad::kData, mad::kDataSize);
    std::fill(data.begin(), data.end(), 0);

    const uint8_t management_class = mad::kClass.get(request);
    const bool supported =
        (management_class == mad::kLidRouted || management_class == mad::kDirectedRoute) &&
        mad::kMethod.get(request) == mad::kGet;
    mad::kMethod.set(response, mad::kGetResponse);
    mad::kStatus.set(response,
                     supported ? get_attribute(node, port, request, data) : mad::kUnsupported);
    return response;
}

}  // namespace cx3
