// SPDX-License-Identifier: GPL-2.0-only
#include "cx3emu/datapath/flow_rule.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace cx3 {
namespace {

// A field's place in a FlowKey.
struct KeyPart {
    std::string_view name;
    size_t offset;
    size_t size;

    ConstBytes of(const FlowKey& whole) const { return ConstBytes(whole).subspan(offset, size); }
    void fill(FlowKey& whole) const { std::fill_n(whole.begin() + offset, size, 0xff); }
};

namespace key {
constexpr Byte kPort(0);  // 0 for an InfiniBand group, which both ports share
constexpr Byte kLayers(1);
constexpr KeyPart kDestination{"dst_mac", 2, 6};
constexpr KeyPart kSource{"src_mac", 8, 6};
constexpr KeyPart kTag{"vlan", 14, 2};
constexpr KeyPart kEtherType{"ether_type", 16, 2};
constexpr KeyPart kSourceAddress{"src_ip", 18, 4};
constexpr KeyPart kDestinationAddress{"dst_ip", 22, 4};
constexpr KeyPart kSourcePort{"src_port", 26, 2};
constexpr KeyPart kDestinationPort{"dst_port", 28, 2};
constexpr KeyPart kGid{"gid", 32, 16};
constexpr std::array kParts{kDestination, kSource,          kTag,
                            kEtherType,   kSourceAddress,   kDestinationAddress,
                            kSourcePort,  kDestinationPort, kGid};
}  // namespace key

// A rule is a control segment, then one specification for each layer.
namespace flow {
constexpr Be16 kPriority(0x00);
constexpr Byte kType(0x02);
constexpr Byte kAllowsLoopback = Byte(0x03).bit(3);
constexpr Byte kPort(0x07);
constexpr Be32 kQpn = Be32(0x08).bits(23, 0);
constexpr size_t kControlSize = 0x10;

constexpr Be16 kSpecificationId(0x02);
enum Id : uint16_t {
    kEthernet = 0xe001,
    kIpv4 = 0xe002,
    kTcp = 0xe004,
    kInfiniBand = 0xe005,
    kUdp = 0xe006
};
}  // namespace flow

FlowKey mask_of(const KeyPart& part) {
    FlowKey mask{};
    key::kPort.set(mask, 0xff);
    part.fill(mask);
    return mask;
}

// Adds the first specification to the rule, and returns its size.
size_t read_specification(ConstBytes rest, FlowRule& rule) {
    const auto sized = [&](size_t size) {
        require(rest.size() >= size, Mistake::bad_parameter, "rule too short", rest.size());
        return size;
    };
    const auto take = [&](const KeyPart& part, size_t value, size_t mask) {
        sized(std::max(value, mask) + part.size);
        write_bytes(rule.value, part.offset, rest.subspan(value, part.size));
        write_bytes(rule.mask, part.offset, rest.subspan(mask, part.size));
    };
    const auto needs = [&](FrameFields::Layer layer) {
        key::kLayers.set(rule.mask, key::kLayers.get(rule.mask) | layer);
        key::kLayers.copy(rule.value, rule.mask);
    };
    sized(4);
    switch (const uint16_t id = flow::kSpecificationId.get(rest)) {
    case flow::kEthernet:
        take(key::kDestination, 0x0a, 0x12);
        take(key::kSource, 0x1a, 0x22);
        take(key::kTag, 0x2e, 0x2c);
        if (Byte(0x29).is_set(rest)) {
            take(key::kEtherType, 0x2a, 0x2a);
            key::kEtherType.fill(rule.mask);
        }
        return sized(0x30);
    case flow::kIpv4:
        needs(FrameFields::kIpv4);
        take(key::kDestinationAddress, 0x08, 0x0c);
        take(key::kSourceAddress, 0x10, 0x14);
        return sized(0x18);
    case flow::kTcp:
    case flow::kUdp:
        needs(id == flow::kTcp ? FrameFields::kTcp : FrameFields::kUdp);
        take(key::kDestinationPort, 0x0a, 0x0e);
        take(key::kSourcePort, 0x12, 0x16);
        return sized(0x18);
    case flow::kInfiniBand:
        take(key::kGid, 0x10, 0x20);
        key::kPort.set(rule.value, 0);
        return sized(0x30);
    default:
        throw GuestError{Mistake::bad_parameter, "unsupported kind of rule", id};
    }
}

std::string describe_match(const FlowKey& mask, const FlowKey& value) {
    const uint8_t layers = key::kLayers.get(mask);
    std::string text = (layers & FrameFields::kTcp) != 0   ? "tcp"
                       : (layers & FrameFields::kUdp) != 0 ? "udp"
                       : layers != 0                       ? "ipv4"
                       : key::kPort.is_set(value)          ? "ethernet"
                                                           : "infiniband";
    for (const KeyPart& part : key::kParts) {
        const auto is_all = [&](uint8_t byte) {
            return std::ranges::count(part.of(mask), byte) == std::ssize(part.of(mask));
        };
        if (!is_all(0)) {
            text += fmt::format(" {}={:02x}", part.name, fmt::join(part.of(value), ""));
            text += is_all(0xff) ? "" : fmt::format("/{:02x}", fmt::join(part.of(mask), ""));
        }
    }
    return text;
}

}  // namespace

FlowKey flow_key(uint8_t port, const FrameFields& frame) {
    FlowKey whole{};
    key::kPort.set(whole, port);
    key::kLayers.set(whole, frame.layers);
    write_bytes(whole, key::kDestination.offset, frame.destination);
    write_bytes(whole, key::kSource.offset, frame.source);
    Be16(key::kTag.offset).set(whole, frame.tag);
    Be16(key::kEtherType.offset).set(whole, frame.ether_type);
    Be32(key::kSourceAddress.offset).set(whole, frame.source_address);
    Be32(key::kDestinationAddress.offset).set(whole, frame.destination_address);
    Be16(key::kSourcePort.offset).set(whole, frame.source_port);
    Be16(key::kDestinationPort.offset).set(whole, frame.destination_port);
    return whole;
}

FlowKey flow_key(const Gid& group) {
    FlowKey whole{};
    write_bytes(whole, key::kGid.offset, group);
    return whole;
}

FlowKey masked(FlowKey key, const FlowKey& mask) {
    std::ranges::transform(key, mask, key.begin(), std::bit_and<uint8_t>());
    return key;
}

FlowRule FlowRule::parse(ConstBytes mailbox) {
    require(mailbox.size() >= flow::kControlSize, Mistake::bad_parameter, "rule too short",
            mailbox.size());
    FlowRule rule{Type{flow::kType.get(mailbox)},
                  flow::kPort.get(mailbox),
                  flow::kPriority.get(mailbox),
                  {flow::kQpn.get(mailbox), !flow::kAllowsLoopback.is_set(mailbox)}};
    require(rule.port == 1 || rule.port == 2, Mistake::bad_parameter, "no such port", rule.port);
    if (rule.type != Type::kRegular) {
        require(rule.type == Type::kAllDefault ||
                    (rule.type >= Type::kMulticastDefault && rule.type <= Type::kMulticastSniffer),
                Mistake::bad_parameter, "unsupported type of rule", flow::kType.get(mailbox));
        return rule;
    }
    key::kPort.set(rule.mask, 0xff);
    key::kPort.set(rule.value, rule.port);
    for (ConstBytes rest = mailbox.subspan(flow::kControlSize); !rest.empty();) {
        rest = rest.subspan(read_specification(rest, rule));
    }
    rule.value = masked(rule.value, rule.mask);
    require(key::kPort.is_set(rule.value) || rule.mask == mask_of(key::kGid),
            Mistake::bad_parameter, "an InfiniBand rule must match one whole GID", rule.member.qpn);
    return rule;
}

std::optional<std::pair<Protocol, Gid>> FlowRule::group() const {
    if (mask == mask_of(key::kGid)) {
        return std::pair(Protocol::kInfiniBand, read_array<Gid>(value, key::kGid.offset));
    }
    if (mask == mask_of(key::kDestination)) {
        const auto mac = read_array<Mac>(value, key::kDestination.offset);
        return std::pair(Protocol::kEthernet, ethernet_gid(port, cast_of(mac), mac));
    }
    return std::nullopt;
}

std::string FlowRule::describe() const {
    switch (type) {
    case Type::kAllDefault:
        return "default";
    case Type::kMulticastDefault:
        return "multicast_default";
    case Type::kMirrorReceived:
        return "mirror_received";
    case Type::kMirrorSent:
        return "mirror_sent";
    case Type::kUnicastSniffer:
        return "unicast_sniffer";
    case Type::kMulticastSniffer:
        return "multicast_sniffer";
    case Type::kRegular:
        break;
    }
    return describe_match(mask, value);
}

}  // namespace cx3
