// SPDX-License-Identifier: GPL-2.0-only
#include "mcgtool/attach/run.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <set>
#include <utility>

#include "base/strings.hpp"
#include "verbs/resources.hpp"

namespace mcg::attach {
namespace {

// A full table still takes a group whose hash slot is free, about one in five.
constexpr uint32_t kTableProbes = 16;
constexpr size_t kMessagesToFewGroups = 3;
constexpr size_t kFewGroups = 16;
constexpr uint32_t kRefilledGroupsAtMost = 1024;
constexpr size_t kMostProblems = 20;

class AttachRun {
public:
    AttachRun(verbs::Members& members, const AttachRequest& request,
              const verbs::ProgressHook& progress)
        : members_(members), request_(request), progress_(progress) {
        result_.limits = members.limits();
    }

    void fill() {
        const verbs::MulticastLimits& limits = result_.limits;
        const uint32_t groups = request_.groups.value_or(limits.most_groups() + 1);
        const uint32_t needed =
            request_.fills_groups() ? limits.qps_per_group : request_.qps.value_or(1);
        uint32_t satisfied = 0;
        try {
            while (filled_.size() < groups && satisfied == filled_.size()) {
                fill_group(needed + (request_.fills_groups() ? 1 : 0));
                satisfied += filled_.back().members.size() >= needed ? 1 : 0;
            }
        } catch (const verbs::Shortage& shortage) {
            result_.refusal = {.cause = shortage.cause(), .message = shortage.what()};
            satisfied += filled_.back().members.size() >= needed ? 1 : 0;
        } catch (const verbs::SubnetRefusal& refusal) {
            result_.refusal = {.by_subnet = refusal.cause(), .message = refusal.what()};
        }
        const bool table_full = result_.refusal && result_.refusal->cause == StopCause::table_full;
        result_.complete =
            satisfied == groups || (request_.fills_table() && table_full && satisfied > 0);
        if (!filled_.empty()) {
            result_.first_group = filled_.front().group;
        }
        for (const verbs::Probe& filled : filled_) {
            result_.groups += filled.members.empty() ? 0 : 1;
            result_.attached += filled.members.size();
        }
    }

    void check_delivery() {
        const size_t copies = result_.groups <= kFewGroups ? kMessagesToFewGroups : 1;
        std::vector<verbs::Probe> probes;
        for (size_t group = 0; group < result_.groups; ++group) {
            probes.insert(probes.end(), copies, filled_[group]);
        }
        const verbs::DeliveryReport delivery =
            members_.deliver(probes, verbs::Members::Linger::yes);
        if (!delivery.is_exact() && !members_.port_is_active()) {
            return;
        }
        result_.delivered = result_.attached;
        for (size_t first = 0; first < probes.size(); first += copies) {
            std::set<verbs::Member> failed;
            for (const verbs::Delivery& copy : std::span(delivery.probes).subspan(first, copies)) {
                failed.insert(copy.missed.begin(), copy.missed.end());
                failed.insert(copy.repeated.begin(), copy.repeated.end());
            }
            *result_.delivered -= failed.size();
        }
        report(delivery);
    }

    void detach_all() {
        for (const verbs::Probe& filled : filled_) {
            for (const verbs::Member member : filled.members) {
                detach(member, filled.group);
            }
        }
    }

    void check_silence() {
        // Silence proves nothing where there was no delivery before.
        if (result_.delivered.value_or(0) == 0) {
            return;
        }
        std::vector<verbs::Probe> probes;
        const size_t stride = (result_.groups + kFewGroups - 1) / kFewGroups;
        for (size_t group = 0; group < result_.groups; group += stride) {
            probes.push_back({filled_[group].group});
        }
        const verbs::DeliveryReport delivery =
            members_.deliver(probes, verbs::Members::Linger::yes);
        result_.delivery_stopped = delivery.is_exact();
        report(delivery);
    }

    // With new QPs: a driver would take an old one that it had never removed for a member already.
    // The first group is filled again, and so many others get a member that some of them collide.
    void check_slots() {
        if (result_.attached == 0) {
            return;
        }
        filled_.resize(std::min(result_.groups, kRefilledGroupsAtMost));
        std::set<verbs::Member> renewed;
        std::string failure;
        for (verbs::Probe& filled : filled_) {
            const std::vector<verbs::Member> before = std::exchange(filled.members, {});
            const size_t wanted = &filled == &filled_.front() ? before.size() : 1;
            for (size_t i = 0; i < wanted && failure.empty(); ++i) {
                failure = rejoin(before[i], filled, renewed.insert(before[i]).second);
            }
        }
        detach_all();
        result_.slots_freed = failure.empty();
        if (!failure.empty()) {
            problem(failure);
        }
    }

    const AttachResult& result() const { return result_; }

private:
    void fill_group(uint32_t wanted) {
        if (filled_.size() % verbs::kGroupsPerQp == 0) {
            bank_.clear();
        }
        verbs::Probe& filled = filled_.emplace_back(verbs::Probe{members_.open_group()});
        for (size_t i = 0; i < wanted; ++i) {
            step();
            if (i == bank_.size()) {
                bank_.push_back(members_.add());
            }
            if (const int error = members_.attach(bank_[i], filled.group)) {
                result_.refusal = classify(filled, bank_[i], error);
                return;
            }
            filled.members.push_back(bank_[i]);
        }
    }

    Refusal classify(const verbs::Probe& filled, verbs::Member member, int error) {
        const auto refusal = [&](StopCause cause, bool inferred, const std::string& why) {
            const std::string call = "ibv_attach_mcast to " + filled.group.mgid.text();
            return Refusal{cause, inferred, std::nullopt,
                           call_failed(ErrorKind::failed, call, error, why).what()};
        };
        if (error != ENOMEM) {
            return refusal(StopCause::other, false, "See the kernel log, or run 'mcgtool doctor'.");
        }
        if (!filled.members.empty()) {
            return refusal(StopCause::group_full, false, "The group is full.");
        }
        if (const uint32_t refused = refused_of_fresh_groups(member)) {
            return refusal(
                StopCause::table_full, true,
                fmt::format("So did {} of {} attaches to unused groups: the table is full.",
                            refused, kTableProbes));
        }
        if (request_.shared_group && filled_.size() == 1) {
            return refusal(StopCause::group_full, true,
                           "The table has room, so other programs have filled this group. 'mcgtool "
                           "groups' names them.");
        }
        return refusal(
            StopCause::other, false,
            "The group is empty and the table takes others, so the kernel may be short of "
            "memory. See its log.");
    }

    uint32_t refused_of_fresh_groups(verbs::Member member) {
        uint32_t refused = 0;
        for (uint32_t i = 0; i < kTableProbes; ++i) {
            const verbs::Group group = members_.unused_group();
            const int error = members_.attach(member, group);
            refused += error == ENOMEM ? 1 : 0;
            if (error == 0) {
                detach(member, group);
            }
        }
        return refused;
    }

    // Returns what went wrong, if anything.
    std::string rejoin(verbs::Member member, verbs::Probe& filled, bool with_new_qp) {
        step();
        if (const int error = with_new_qp ? members_.replace(member) : 0) {
            return fmt::format("ibv_destroy_qp failed for QP {}, which had left its groups: {}.",
                               members_.qpn(member), errno_text(error));
        }
        if (const int error = members_.attach(member, filled.group)) {
            return fmt::format(
                "After every QP had left, {} took only {} again. ibv_attach_mcast failed: {}.",
                filled.group.mgid.text(), filled.members.size(), errno_text(error));
        }
        filled.members.push_back(member);
        return {};
    }

    void detach(verbs::Member member, const verbs::Group& group) {
        step();
        if (const int error = members_.detach(member, group)) {
            problem(call_failed(ErrorKind::failed, "ibv_detach_mcast from " + group.mgid.text(),
                                error, "See the kernel log.")
                        .what());
        }
    }

    void report(const verbs::DeliveryReport& delivery) {
        for (const std::string& sentence : delivery.sentences(members_)) {
            problem(sentence);
        }
    }

    void problem(const std::string& sentence) {
        remember(result_.problems, sentence, kMostProblems);
    }

    void step() { progress_(++steps_); }

    verbs::Members& members_;
    const AttachRequest& request_;
    const verbs::ProgressHook& progress_;
    AttachResult result_;
    std::vector<verbs::Probe> filled_;
    std::vector<verbs::Member> bank_;  // the QPs that serve the current kGroupsPerQp groups
    uint64_t steps_ = 0;
};

}  // namespace

std::string_view to_string(StopCause cause) {
    constexpr std::array kNames = {"group-full", "table-full", "memlock", "qp-limit", "other"};
    return kNames.at(static_cast<size_t>(cause));
}

ExitStatus AttachResult::status() const {
    if (refusal && refusal->by_subnet == verbs::SubnetRefusal::Cause::no_sm) {
        return ExitStatus::cannot_run;
    }
    if (!complete || !problems.empty()) {
        return ExitStatus::does_not_hold;
    }
    return delivered ? ExitStatus::holds : ExitStatus::cannot_run;
}

AttachResult run_attach(verbs::Members& members, const AttachRequest& request,
                        const verbs::ProgressHook& progress,
                        const std::function<void(const AttachResult&)>& hold) {
    AttachRun run(members, request, progress);
    run.fill();
    run.check_delivery();
    if (run.result().attached != 0) {
        hold(run.result());
    }
    run.detach_all();
    run.check_silence();
    run.check_slots();
    return run.result();
}

}  // namespace mcg::attach
