// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <bitset>
#include <string>
#include <vector>

#include "lib/measure/histogram.hpp"
#include "lib/multicast/members.hpp"
#include "lib/multicast/stress_model.hpp"

namespace mcg {

// What one thread did and saw.
struct StressLog {
    uint64_t joins = 0;
    uint64_t leaves = 0;
    uint64_t destroys = 0;
    uint64_t group_full = 0;
    uint64_t table_full = 0;
    uint64_t errors = 0;  // tolerated ones
    Histogram join_time;
    Histogram leave_time;
    std::vector<std::string> disagreements;

    uint64_t operations() const { return joins + leaves + destroys; }
    void merge(const StressLog& other);
};

// The groups and QPs of a stress run, and which QP is in which group. Each operation is made on
// the device and judged against the model. Threads may work at once, each on its own members.
//
// Groups come in banks of kGroupsPerQp, and a member serves one bank.
class StressArena {
public:
    StressArena(Members& members, std::vector<Group> groups, bool allow_errors);

    Member add_member(uint32_t bank);

    StressModel::Verdict join(Member member, uint32_t group, StressLog& log);
    bool leave(Member member, uint32_t group, StressLog& log);
    // Returns whether it is in no group now.
    bool leave_all(Member member, StressLog& log);
    // Leaves every group, destroys the QP and creates another.
    void destroy(Member member, StressLog& log);

    static uint32_t bank_of(uint32_t group) { return group / kGroupsPerQp; }
    uint32_t banks() const { return static_cast<uint32_t>(banks_.size()); }
    const std::vector<Member>& bank(uint32_t index) const { return banks_[index]; }
    uint32_t group_count() const { return static_cast<uint32_t>(groups_.size()); }
    const Group& group(uint32_t index) const { return groups_[index]; }
    bool is_in(Member member, uint32_t group) const {
        return seats_[member].joined[group % kGroupsPerQp];
    }
    size_t groups_of(Member member) const { return seats_[member].joined.count(); }
    // Only while no thread works.
    std::vector<Member> members_of(uint32_t group) const;
    StressModel& model() { return model_; }

private:
    struct Seat {
        uint32_t bank = 0;
        std::bitset<kGroupsPerQp> joined;
        // After a failed detach the kernel has forgotten a membership that the device still has,
        // and refuses for good to destroy the QP.
        std::bitset<kGroupsPerQp> forgotten;
        bool indestructible = false;
    };

    void failed(std::string_view call, Member member, uint32_t group, int error, StressLog& log);

    Members& members_;
    std::vector<Group> groups_;
    bool allow_errors_;
    StressModel model_;
    std::vector<Seat> seats_;
    std::vector<std::vector<Member>> banks_;
};

}  // namespace mcg
