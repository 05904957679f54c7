// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <map>

#include "cx3emu/datapath/flow_rule.hpp"

namespace cx3 {

// Device-managed flow steering: the driver hands over rules, and the firmware keeps the table.
// Of the rules that match a packet, those with the best priority get it.
class FlowTable final : public Steering {
public:
    using Handle = uint64_t;

    explicit FlowTable(uint32_t max_matches) : max_matches_(max_matches) {}

    Handle attach(ConstBytes mailbox);
    void detach(Handle handle);
    const std::map<Handle, FlowRule>& rules() const { return rules_; }

    void look_up(Protocol protocol, const Gid& gid, std::vector<Member>& members) const override;
    void match_frame(const Port& port, const FrameFields& frame,
                     std::vector<Member>& members) const override;
    bool overrides_multicast_filter() const override { return true; }
    std::vector<Member> mirrors(uint8_t port, Direction direction, Cast cast) const override;
    const std::vector<Member>& default_members(uint8_t port, Cast cast) const override;
    std::vector<Group> groups() const override;

private:
    // The rules that match the same packets.
    using Match = std::vector<Handle>;

    void find(const FlowKey& packet, std::vector<Member>& members) const;
    void add_to_match(const FlowRule& rule, Handle handle);
    void remove_from_match(const FlowRule& rule, Handle handle);
    std::vector<Member>& listeners(const FlowRule& rule);

    uint32_t max_matches_;
    uint32_t match_count_ = 0;
    Handle last_handle_ = 0;
    std::map<Handle, FlowRule> rules_;
    // By mask and then by value, so that a packet costs one search for each mask in use.
    std::map<FlowKey, std::map<FlowKey, Match>> matches_;
    DefaultEntries defaults_;
    std::map<std::pair<uint8_t, FlowRule::Type>, std::vector<Member>> mirrors_;
};

}  // namespace cx3
