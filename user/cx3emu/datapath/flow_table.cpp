// SPDX-License-Identifier: GPL-2.0-only
#include "cx3emu/datapath/flow_table.hpp"

#include <algorithm>

#include "cx3emu/datapath/limits.hpp"

namespace cx3 {
namespace {

namespace flow {
constexpr Byte kType(0x02);
constexpr Byte kAllowsLoopback = Byte(0x03).bit(3);
constexpr Byte kPort(0x07);
constexpr Be32 kQpn = Be32(0x08).bits(23, 0);
constexpr size_t kControlSize = 0x10;
enum Type : uint8_t { kRegular = 0, kAllDefault = 1, kMulticastDefault = 3 };

constexpr Be16 kSpecificationId(0x02);
constexpr uint16_t kEthernetId = 0xe001;
constexpr size_t kEthernetSize = 0x30;
constexpr size_t kMac = 0x0a;
constexpr size_t kMacMask = 0x12;
constexpr Be16 kVlanMask(0x2c);
constexpr uint16_t kInfiniBandId = 0xe005;
constexpr size_t kInfiniBandSize = 0x30;
constexpr size_t kGid = 0x10;
constexpr size_t kGidMask = 0x20;
}  // namespace flow

bool is_exact(ConstBytes mask) {
    return std::all_of(mask.begin(), mask.end(), [](uint8_t byte) { return byte == 0xff; });
}

auto find_member(std::vector<Member>& members, uint32_t qpn) {
    return std::find_if(members.begin(), members.end(),
                        [&](const Member& member) { return member.qpn == qpn; });
}

}  // namespace

FlowTable::Rule FlowTable::parse(ConstBytes rule) {
    require(rule.size() >= flow::kControlSize, Mistake::bad_parameter, "rule too short",
            rule.size());
    Rule parsed{flow::kQpn.get(rule), flow::kPort.get(rule), std::nullopt, Cast::kUnicast};
    require(parsed.port == 1 || parsed.port == 2, Mistake::bad_parameter, "no such port",
            parsed.port);
    const uint8_t type = flow::kType.get(rule);
    if (type == flow::kAllDefault || type == flow::kMulticastDefault) {
        parsed.cast = type == flow::kAllDefault ? Cast::kUnicast : Cast::kMulticast;
        return parsed;
    }

    const ConstBytes match = rule.subspan(flow::kControlSize);
    const auto is = [&](uint16_t id, size_t size) {
        return type == flow::kRegular && match.size() == size &&
               flow::kSpecificationId.get(match) == id;
    };
    if (is(flow::kInfiniBandId, flow::kInfiniBandSize) &&
        is_exact(match.subspan(flow::kGidMask, sizeof(Gid)))) {
        parsed.group = Key(Protocol::kInfiniBand, read_array<Gid>(match, flow::kGid));
    } else if (is(flow::kEthernetId, flow::kEthernetSize) &&
               is_exact(match.subspan(flow::kMacMask, sizeof(Mac))) &&
               !flow::kVlanMask.is_set(match)) {
        const auto mac = read_array<Mac>(match, flow::kMac);
        const Cast cast = is_multicast_mac(mac) ? Cast::kMulticast : Cast::kUnicast;
        parsed.group = Key(Protocol::kEthernet, ethernet_gid(parsed.port, cast, mac));
    }
    require(parsed.group.has_value(), Mistake::bad_parameter, "unsupported kind of rule", type);
    return parsed;
}

std::vector<Member>& FlowTable::members_of(const Rule& rule) {
    return rule.group ? groups_[*rule.group] : defaults_.at(rule.port, rule.cast);
}

uint64_t FlowTable::attach(ConstBytes rule) {
    const Rule parsed = parse(rule);
    require(!parsed.group || groups_.contains(*parsed.group) || groups_.size() < max_groups_,
            Mistake::limit_exceeded, "the flow table is full", groups_.size());
    std::vector<Member>& members = members_of(parsed);
    require(members.size() < limits::kQpsPerFlow, Mistake::limit_exceeded, "the group is full",
            members.size());
    members.push_back({parsed.qpn, !flow::kAllowsLoopback.is_set(rule)});
    rules_.emplace(++last_handle_, parsed);
    return last_handle_;
}

void FlowTable::detach(uint64_t handle) {
    const auto found = rules_.find(handle);
    require(found != rules_.end(), Mistake::bad_index, "no such rule", handle);
    const Rule& rule = found->second;
    std::vector<Member>& members = members_of(rule);
    members.erase(find_member(members, rule.qpn));
    if (members.empty() && rule.group) {
        groups_.erase(*rule.group);
    }
    rules_.erase(found);
}

void FlowTable::look_up(Protocol protocol, const Gid& gid, std::vector<Member>& members) const {
    members.clear();
    const auto found = groups_.find({protocol, gid});
    if (found == groups_.end()) {
        return;
    }
    // A QP gets one copy, however many of its rules match.
    for (const Member& member : found->second) {
        if (find_member(members, member.qpn) == members.end()) {
            members.push_back(member);
        }
    }
}

std::vector<Group> FlowTable::groups() const {
    std::vector<Group> found;
    found.reserve(groups_.size());
    for (const auto& [key, members] : groups_) {
        found.push_back({static_cast<uint32_t>(found.size()), key.second, key.first, members});
    }
    return found;
}

}  // namespace cx3
