// SPDX-License-Identifier: GPL-2.0-only
#include "cx3emu/datapath/flow_table.hpp"

#include <algorithm>
#include <limits>

#include "cx3emu/datapath/limits.hpp"

namespace cx3 {
namespace {

auto find_member(std::vector<Member>& members, uint32_t qpn) {
    return std::ranges::find(members, qpn, &Member::qpn);
}

void require_room(size_t members) {
    require(members < limits::kQpsPerFlow, Mistake::limit_exceeded, "the group is full", members);
}

}  // namespace

FlowTable::Handle FlowTable::attach(ConstBytes mailbox) {
    const FlowRule rule = FlowRule::parse(mailbox);
    if (rule.type == FlowRule::Type::kRegular) {
        add_to_match(rule, last_handle_ + 1);
    } else {
        require_room(listeners(rule).size());
        listeners(rule).push_back(rule.member);
    }
    rules_.emplace(++last_handle_, rule);
    return last_handle_;
}

void FlowTable::detach(Handle handle) {
    const auto found = rules_.find(handle);
    require(found != rules_.end(), Mistake::bad_index, "no such rule", handle);
    const FlowRule& rule = found->second;
    if (rule.type == FlowRule::Type::kRegular) {
        remove_from_match(rule, handle);
    } else {
        listeners(rule).erase(find_member(listeners(rule), rule.member.qpn));
    }
    rules_.erase(found);
}

void FlowTable::add_to_match(const FlowRule& rule, Handle handle) {
    const auto same_mask = matches_.find(rule.mask);
    if (same_mask == matches_.end() || !same_mask->second.contains(rule.value)) {
        require(match_count_ < max_matches_, Mistake::limit_exceeded, "the flow table is full",
                match_count_);
        ++match_count_;
    }
    Match& match = matches_[rule.mask][rule.value];
    require_room(match.size());
    match.push_back(handle);
}

void FlowTable::remove_from_match(const FlowRule& rule, Handle handle) {
    auto& by_value = matches_.at(rule.mask);
    std::erase(by_value.at(rule.value), handle);
    if (by_value.at(rule.value).empty()) {
        by_value.erase(rule.value);
        --match_count_;
    }
    if (by_value.empty()) {
        matches_.erase(rule.mask);
    }
}

std::vector<Member>& FlowTable::listeners(const FlowRule& rule) {
    using enum FlowRule::Type;
    if (rule.type >= kMirrorReceived) {
        return mirrors_[{rule.port, rule.type}];
    }
    return defaults_.at(rule.port, rule.type == kAllDefault ? Cast::kUnicast : Cast::kMulticast);
}

void FlowTable::find(const FlowKey& packet, std::vector<Member>& members) const {
    members.clear();
    uint16_t best = std::numeric_limits<uint16_t>::max();
    for (const auto& [mask, by_value] : matches_) {
        const auto match = by_value.find(masked(packet, mask));
        if (match == by_value.end()) {
            continue;
        }
        for (const Handle handle : match->second) {
            const FlowRule& rule = rules_.at(handle);
            if (rule.priority < best) {
                best = rule.priority;
                members.clear();
            }
            // A QP gets one copy, however many of its rules match.
            if (rule.priority == best && find_member(members, rule.member.qpn) == members.end()) {
                members.push_back(rule.member);
            }
        }
    }
}

void FlowTable::look_up(Protocol /*protocol*/, const Gid& gid, std::vector<Member>& members) const {
    find(flow_key(gid), members);
}

void FlowTable::match_frame(const Port& port, const FrameFields& frame,
                            std::vector<Member>& members) const {
    find(flow_key(port.number(), frame), members);
}

std::vector<Member> FlowTable::mirrors(uint8_t port, Direction direction, Cast cast) const {
    using enum FlowRule::Type;
    std::vector<Member> members;
    const auto add = [&](FlowRule::Type type) {
        if (const auto found = mirrors_.find({port, type}); found != mirrors_.end()) {
            members.insert(members.end(), found->second.begin(), found->second.end());
        }
    };
    if (direction == Direction::kOut) {
        add(kMirrorSent);
    } else {
        add(kMirrorReceived);
        add(cast == Cast::kUnicast ? kUnicastSniffer : kMulticastSniffer);
    }
    return members;
}

const std::vector<Member>& FlowTable::default_members(uint8_t port, Cast cast) const {
    // The rule for all frames is filed as unicast, and catches what no other default does.
    const std::vector<Member>& members = defaults_.at(port, cast);
    return members.empty() ? defaults_.at(port, Cast::kUnicast) : members;
}

std::vector<Group> FlowTable::groups() const {
    std::map<std::pair<Protocol, Gid>, std::vector<Member>> joined;
    for (const auto& [handle, rule] : rules_) {
        if (const auto group = rule.group()) {
            joined[*group].push_back(rule.member);
        }
    }
    std::vector<Group> found;
    found.reserve(joined.size());
    for (const auto& [group, members] : joined) {
        found.push_back({static_cast<uint32_t>(found.size()), group.second, group.first, members});
    }
    return found;
}

}  // namespace cx3
