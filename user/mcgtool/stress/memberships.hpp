// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <bitset>
#include <mutex>
#include <string>
#include <vector>

#include "mcgtool/traffic/histogram.hpp"
#include "verbs/members.hpp"

namespace mcg::stress {

// How full each group must be, while several threads join and leave. The order in which the kernel
// takes overlapping calls is unknown, so a result is wrong only if no order explains it.
class OccupancyModel {
public:
    enum class Verdict { joined, group_full, table_full, over_limit, refused_with_room, failed };

    // What was settled when a join began.
    struct JoinStart {
        uint32_t group;
        int64_t gone;    // joins that had failed and leaves that were done
        int64_t stayed;  // joins that were done and leaves that had failed
        int64_t groups_closed;
    };

    OccupancyModel(uint32_t groups, uint32_t qps_per_group);

    // With fewer groups than this in use, the table must take another.
    void set_table_floor(uint32_t groups);

    // `error` is the call's 0 or errno value. A call that fails must have changed nothing.
    JoinStart begin_join(uint32_t group);
    Verdict end_join(const JoinStart& start, int error);
    void begin_leave(uint32_t group);
    void end_leave(uint32_t group, int error);

    uint32_t members(uint32_t group) const;
    uint32_t groups_in_use() const;

private:
    // Only ever counted up, so that a JoinStart can tell what happened during its call.
    struct Counts {
        int64_t joins_begun = 0;
        int64_t leaves_begun = 0;
        int64_t gone = 0;
        int64_t stayed = 0;

        int64_t most() const { return joins_begun - gone; }
        int64_t fewest() const { return stayed - leaves_begun; }
    };

    void count_gone(Counts& counts);

    mutable std::mutex mutex_;
    std::vector<Counts> groups_;
    int64_t qps_per_group_;
    int64_t table_floor_ = 0;
    int64_t groups_opened_ = 0;
    int64_t groups_closed_ = 0;
};

// What one thread did and saw.
struct OperationLog {
    uint64_t joins = 0;
    uint64_t leaves = 0;
    uint64_t destroys = 0;
    uint64_t group_full = 0;
    uint64_t table_full = 0;
    uint64_t errors = 0;  // tolerated ones
    traffic::Histogram join_time;
    traffic::Histogram leave_time;
    std::vector<std::string> disagreements;

    uint64_t operations() const { return joins + leaves + destroys; }
    void merge(const OperationLog& other);
};

// The groups and QPs of a stress run, and which QP is in which group. Each operation is made on
// the device and judged against the model. Threads may work at once, each on its own members.
//
// Groups come in banks of kGroupsPerQp, and a member serves one bank.
class Memberships {
public:
    Memberships(verbs::Members& members, std::vector<verbs::Group> groups, bool allow_errors);

    verbs::Member add_member(uint32_t bank);

    OccupancyModel::Verdict join(verbs::Member member, uint32_t group, OperationLog& log);
    bool leave(verbs::Member member, uint32_t group, OperationLog& log);
    // Returns whether it is in no group now.
    bool leave_all(verbs::Member member, OperationLog& log);
    // Leaves every group, destroys the QP and creates another.
    void destroy(verbs::Member member, OperationLog& log);

    static uint32_t bank_of(uint32_t group) { return group / verbs::kGroupsPerQp; }
    uint32_t banks() const { return static_cast<uint32_t>(banks_.size()); }
    const std::vector<verbs::Member>& bank(uint32_t index) const { return banks_[index]; }
    uint32_t group_count() const { return static_cast<uint32_t>(groups_.size()); }
    const verbs::Group& group(uint32_t index) const { return groups_[index]; }
    bool is_in(verbs::Member member, uint32_t group) const {
        return states_[member].joined[group % verbs::kGroupsPerQp];
    }
    size_t groups_of(verbs::Member member) const { return states_[member].joined.count(); }
    // Only while no thread works.
    std::vector<verbs::Member> members_of(uint32_t group) const;
    OccupancyModel& model() { return model_; }

private:
    struct MemberState {
        uint32_t bank = 0;
        std::bitset<verbs::kGroupsPerQp> joined;
        // After a failed detach the kernel has forgotten a membership that the device still has,
        // and refuses for good to destroy the QP.
        std::bitset<verbs::kGroupsPerQp> forgotten;
        bool indestructible = false;
    };

    void failed(std::string_view call, verbs::Member member, uint32_t group, int error,
                OperationLog& log);

    verbs::Members& members_;
    std::vector<verbs::Group> groups_;
    bool allow_errors_;
    OccupancyModel model_;
    std::vector<MemberState> states_;
    std::vector<std::vector<verbs::Member>> banks_;
};

}  // namespace mcg::stress
