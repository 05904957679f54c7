// SPDX-License-Identifier: GPL-2.0-only
#include "mcgtool/stress/memberships.hpp"

#include <fmt/format.h>

#include <cerrno>

#include "base/clock.hpp"
#include "base/error.hpp"

namespace mcg::stress {

void OperationLog::merge(const OperationLog& other) {
    joins += other.joins;
    leaves += other.leaves;
    destroys += other.destroys;
    group_full += other.group_full;
    table_full += other.table_full;
    errors += other.errors;
    join_time.merge(other.join_time);
    leave_time.merge(other.leave_time);
    disagreements.insert(disagreements.end(), other.disagreements.begin(),
                         other.disagreements.end());
}

Memberships::Memberships(verbs::Members& members, std::vector<verbs::Group> groups,
                         bool allow_errors)
    : members_(members),
      groups_(std::move(groups)),
      allow_errors_(allow_errors),
      model_(group_count(), members.limits().qps_per_group),
      banks_(bank_of(group_count() - 1) + 1) {}

verbs::Member Memberships::add_member(uint32_t bank) {
    const verbs::Member member = members_.add();
    states_.push_back({bank});
    banks_[bank].push_back(member);
    return member;
}

OccupancyModel::Verdict Memberships::join(verbs::Member member, uint32_t group, OperationLog& log) {
    using Verdict = OccupancyModel::Verdict;
    const OccupancyModel::JoinStart begun = model_.begin_join(group);
    const Clock::time_point start = Clock::now();
    const int error = members_.attach(member, groups_[group]);
    log.join_time.record(nanoseconds_between(start, Clock::now()));
    const Verdict verdict = model_.end_join(begun, error);

    ++log.joins;
    states_[member].joined[group % verbs::kGroupsPerQp] = error == 0;
    log.group_full += verdict == Verdict::group_full ? 1 : 0;
    log.table_full += verdict == Verdict::table_full ? 1 : 0;
    if (verdict == Verdict::over_limit) {
        log.disagreements.push_back(fmt::format(
            "QP {} was let into {}, which already had the advertised {} members.",
            members_.qpn(member), groups_[group].mgid.text(), members_.limits().qps_per_group));
    } else if (verdict == Verdict::refused_with_room) {
        log.disagreements.push_back(
            fmt::format("QP {} was refused by {}, which had {} of {} members, with {} of our "
                        "groups in the table.",
                        members_.qpn(member), groups_[group].mgid.text(), model_.members(group),
                        members_.limits().qps_per_group, model_.groups_in_use()));
    } else if (verdict == Verdict::failed) {
        failed("ibv_attach_mcast", member, group, error, log);
    }
    return verdict;
}

bool Memberships::leave(verbs::Member member, uint32_t group, OperationLog& log) {
    MemberState& state = states_[member];
    const size_t bit = group % verbs::kGroupsPerQp;
    ++log.leaves;
    // Attaching again, which changes nothing on the device, reminds the kernel.
    if (const int error = state.forgotten[bit] ? members_.attach(member, groups_[group]) : 0) {
        failed("ibv_attach_mcast", member, group, error, log);
        return false;
    }
    model_.begin_leave(group);
    const Clock::time_point start = Clock::now();
    const int error = members_.detach(member, groups_[group]);
    log.leave_time.record(nanoseconds_between(start, Clock::now()));
    model_.end_leave(group, error);

    state.joined[bit] = state.forgotten[bit] = error != 0;
    if (error != 0) {
        state.indestructible = true;
        failed("ibv_detach_mcast", member, group, error, log);
    }
    return error == 0;
}

bool Memberships::leave_all(verbs::Member member, OperationLog& log) {
    const MemberState& state = states_[member];
    for (uint32_t bit = 0; bit < verbs::kGroupsPerQp; ++bit) {
        if (state.joined[bit]) {
            leave(member, state.bank * verbs::kGroupsPerQp + bit, log);
        }
    }
    return state.joined.none();
}

void Memberships::destroy(verbs::Member member, OperationLog& log) {
    ++log.destroys;
    if (!leave_all(member, log) || states_[member].indestructible) {
        return;
    }
    if (const int error = members_.replace(member)) {
        states_[member].indestructible = true;
        log.disagreements.push_back(
            fmt::format("ibv_destroy_qp failed for QP {}, which is in no group: {}.",
                        members_.qpn(member), errno_text(error)));
    }
}

std::vector<verbs::Member> Memberships::members_of(uint32_t group) const {
    std::vector<verbs::Member> members = banks_[bank_of(group)];
    std::erase_if(members, [&](verbs::Member member) { return !is_in(member, group); });
    return members;
}

void Memberships::failed(std::string_view call, verbs::Member member, uint32_t group, int error,
                         OperationLog& log) {
    if (allow_errors_) {
        ++log.errors;
        return;
    }
    log.disagreements.push_back(fmt::format("{} failed for QP {} and {}: {}.", call,
                                            members_.qpn(member), groups_[group].mgid.text(),
                                            errno_text(error)));
}

OccupancyModel::OccupancyModel(uint32_t groups, uint32_t qps_per_group)
    : groups_(groups), qps_per_group_(qps_per_group) {}

void OccupancyModel::set_table_floor(uint32_t groups) {
    const std::lock_guard lock(mutex_);
    table_floor_ = groups;
}

OccupancyModel::JoinStart OccupancyModel::begin_join(uint32_t group) {
    const std::lock_guard lock(mutex_);
    Counts& counts = groups_[group];
    groups_opened_ += counts.most() == 0 ? 1 : 0;
    ++counts.joins_begun;
    return {group, counts.gone, counts.stayed, groups_closed_};
}

OccupancyModel::Verdict OccupancyModel::end_join(const JoinStart& start, int error) {
    const std::lock_guard lock(mutex_);
    Counts& counts = groups_[start.group];
    if (error == 0) {
        ++counts.stayed;
        return counts.fewest() > qps_per_group_ ? Verdict::over_limit : Verdict::joined;
    }
    count_gone(counts);
    if (error != ENOMEM) {
        return Verdict::failed;
    }
    // Bounds over the whole call, leaving out this join and its group.
    const int64_t most_members = counts.joins_begun - start.gone - 1;
    const int64_t fewest_members = start.stayed - counts.leaves_begun;
    const int64_t most_groups = groups_opened_ - start.groups_closed - 1;
    if (most_members >= qps_per_group_) {
        return Verdict::group_full;
    }
    return fewest_members <= 0 && most_groups >= table_floor_ ? Verdict::table_full
                                                              : Verdict::refused_with_room;
}

void OccupancyModel::begin_leave(uint32_t group) {
    const std::lock_guard lock(mutex_);
    ++groups_[group].leaves_begun;
}

void OccupancyModel::end_leave(uint32_t group, int error) {
    const std::lock_guard lock(mutex_);
    if (error == 0) {
        count_gone(groups_[group]);
    } else {
        ++groups_[group].stayed;
    }
}

void OccupancyModel::count_gone(Counts& counts) {
    ++counts.gone;
    groups_closed_ += counts.most() == 0 ? 1 : 0;
}

uint32_t OccupancyModel::members(uint32_t group) const {
    const std::lock_guard lock(mutex_);
    return static_cast<uint32_t>(groups_[group].fewest());
}

uint32_t OccupancyModel::groups_in_use() const {
    const std::lock_guard lock(mutex_);
    return static_cast<uint32_t>(groups_opened_ - groups_closed_);
}

}  // namespace mcg::stress
