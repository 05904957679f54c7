// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <map>
#include <optional>
#include <utility>

#include "cx3emu/datapath/steering.hpp"

namespace cx3 {

// Device-managed flow steering: the driver hands over rules, and the firmware keeps the table.
// It takes the rules that attaching to a group makes: one exact GID or MAC, or a port's default.
class FlowTable final : public Steering {
public:
    explicit FlowTable(uint32_t max_groups) : max_groups_(max_groups) {}

    // Returns the handle that detach() takes.
    uint64_t attach(ConstBytes rule);
    void detach(uint64_t handle);

    void look_up(Protocol protocol, const Gid& gid, std::vector<Member>& members) const override;
    const std::vector<Member>& default_members(uint8_t port, Cast cast) const override {
        // The rule for all frames is filed as unicast, and catches what no other default does.
        const std::vector<Member>& members = defaults_.at(port, cast);
        return members.empty() ? defaults_.at(port, Cast::kUnicast) : members;
    }
    std::vector<Group> groups() const override;

private:
    using Key = std::pair<Protocol, Gid>;
    struct Rule {
        uint32_t qpn;
        uint8_t port;
        std::optional<Key> group;  // absent in a default rule
        Cast cast;                 // of a default rule
    };

    static Rule parse(ConstBytes rule);
    std::vector<Member>& members_of(const Rule& rule);

    uint32_t max_groups_;
    uint64_t last_handle_ = 0;
    std::map<uint64_t, Rule> rules_;
    std::map<Key, std::vector<Member>> groups_;
    DefaultEntries defaults_;
};

}  // namespace cx3
