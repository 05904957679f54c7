// SPDX-License-Identifier: GPL-2.0-only
#include "mcgtool/stress/run.hpp"

#include <algorithm>
#include <future>
#include <random>
#include <vector>

#include "base/clock.hpp"

namespace mcg::stress {
namespace {

// Joins in a hundred steps. Above fifty a group drifts to its limit, and below to empty.
constexpr uint32_t kJoinsWhenCrowded = 62;
constexpr uint32_t kJoinsToFillTable = 85;
constexpr uint32_t kJoinsWhenSparse = 35;
constexpr uint32_t kStepsPerDestroy = 32;

// Where a run's groups should hover.
struct Crowding {
    // The first so many groups stay near their limit.
    uint32_t crowded_groups = 0;
    // Whether the rest are mostly in use, which keeps the table full, or often empty.
    bool crowd_table = false;
};

// One thread's random walk. It alone touches the members that it is given.
class Worker {
public:
    Worker(Memberships& memberships, Crowding crowding, uint64_t seed)
        : memberships_(memberships), crowding_(crowding), random_(seed) {}

    void adopt(verbs::Member member, uint32_t bank) {
        if (shares_.empty() || shares_.back().bank != bank) {
            shares_.push_back({bank});
        }
        shares_.back().members.push_back(member);
    }

    // Stops at the deadline, or when the log holds `operations` in all.
    void work(uint64_t operations, Clock::time_point deadline) {
        while (log_.operations() < operations && Clock::now() < deadline) {
            take_step(operations - log_.operations());
        }
    }

    const OperationLog& log() const { return log_; }

private:
    struct Share {
        uint32_t bank;
        std::vector<verbs::Member> members;
    };

    void take_step(uint64_t operations_left) {
        const bool seek_crowd = below(2) == 0;
        const Share& share = shares_[seek_crowd ? 0 : below(shares_.size())];
        const uint32_t first = share.bank * verbs::kGroupsPerQp;
        const uint32_t group =
            first + below(seek_crowd
                              ? crowding_.crowded_groups
                              : std::min(verbs::kGroupsPerQp, memberships_.group_count() - first));
        const size_t start = below(share.members.size());

        // A QP in many groups is destroyed less often, or that alone would drain the table.
        const size_t cost = memberships_.groups_of(share.members[start]) + 1;
        if (below(kStepsPerDestroy * cost) == 0 && cost <= operations_left) {
            memberships_.destroy(share.members[start], log_);
            return;
        }
        const uint32_t sparse_joins = crowding_.crowd_table ? kJoinsToFillTable : kJoinsWhenSparse;
        const bool joining =
            below(100) < (group < crowding_.crowded_groups ? kJoinsWhenCrowded : sparse_joins);
        for (size_t i = 0; i < share.members.size(); ++i) {
            const verbs::Member member = share.members[(start + i) % share.members.size()];
            if (memberships_.is_in(member, group) == joining) {
                continue;
            }
            if (joining) {
                memberships_.join(member, group, log_);
            } else {
                memberships_.leave(member, group, log_);
            }
            return;
        }
    }

    uint32_t below(size_t bound) { return static_cast<uint32_t>(random_() % bound); }

    Memberships& memberships_;
    Crowding crowding_;
    std::mt19937_64 random_;
    std::vector<Share> shares_;
    OperationLog log_;
};

constexpr uint32_t kMostCrowdedGroups = 4;
// Past the first bank only the table is under test, and two QPs are enough to race for an entry.
constexpr uint32_t kNarrowBank = 2;
// Between bursts the threads rest, so that it is certain who must receive.
constexpr uint64_t kBurst = 256;
constexpr uint32_t kProbesBetweenBursts = 4;
constexpr uint32_t kClosingProbes = 256;
constexpr uint32_t kRefilledGroups = 8;
constexpr int kAttemptsUnderErrors = 8;
// After this many the model has lost touch with the device, and more would say nothing new.
constexpr size_t kMostDisagreements = 100;

std::vector<verbs::Group> open_groups(verbs::Members& members, const StressRequest& request,
                                      const verbs::ProgressHook& progress) {
    const uint32_t advertised = members.limits().most_groups();
    std::vector<verbs::Group> groups(request.groups.value_or(advertised + advertised / 4));
    for (verbs::Group& group : groups) {
        progress(0);
        group = members.open_group();
    }
    return groups;
}

class StressRun {
public:
    StressRun(verbs::Members& members, const StressRequest& request,
              const verbs::ProgressHook& progress)
        : members_(members),
          request_(request),
          progress_(progress),
          limits_(members.limits()),
          memberships_(members, open_groups(members, request, progress), request.allow_errors),
          crowding_{std::min((memberships_.group_count() + 1) / 2, kMostCrowdedGroups),
                    memberships_.group_count() > limits_.safe_groups()},
          random_(request.seed) {
        result_.groups = memberships_.group_count();
        result_.qps = request.qps.value_or(limits_.qps_per_group + limits_.qps_per_group / 4 + 1);
        result_.threads = std::min(request.threads, result_.qps);
    }

    void prepare() {
        for (uint32_t thread = 0; thread < result_.threads; ++thread) {
            workers_.emplace_back(memberships_, crowding_, random_());
        }
        for (uint32_t bank = 0; bank < memberships_.banks(); ++bank) {
            for (uint32_t i = 0; i < (bank == 0 ? result_.qps : kNarrowBank); ++i) {
                progress_(0);
                const verbs::Member member = memberships_.add_member(bank);
                workers_[member % workers_.size()].adopt(member, bank);
            }
        }
        // Others may have filled the table, so its room is measured before any refusal is judged.
        const uint32_t room = fill_table();
        if (crowding_.crowd_table || room < memberships_.group_count()) {
            result_.table_capacity = room;
        }
        if (!crowding_.crowd_table) {
            empty_everything();
        }
        result_.table_was_full = room < std::min(memberships_.group_count(), limits_.safe_groups());
        memberships_.model().set_table_floor(result_.table_was_full ? 0 : limits_.safe_groups());
        for (uint32_t group = 0; group < crowding_.crowded_groups; ++group) {
            fill_group(group, std::min(result_.qps, limits_.qps_per_group));
        }
    }

    void churn() {
        const Clock::time_point deadline =
            request_.duration ? Clock::now() + *request_.duration : Clock::time_point::max();
        try {
            // Only now is it certain that the groups have members.
            check_delivery(kProbesBetweenBursts, verbs::Members::Linger::no);
            while (Clock::now() < deadline &&
                   operations() < request_.operations.value_or(UINT64_MAX) &&
                   disagreements() < kMostDisagreements) {
                run_burst(deadline);
                progress_(operations());
                check_delivery(kProbesBetweenBursts, verbs::Members::Linger::no);
            }
            check_delivery(kClosingProbes, verbs::Members::Linger::yes);
        } catch (const Interruption&) {
            result_.interrupted = true;
        }
    }

    std::vector<GroupMembers> memberships() {
        std::vector<GroupMembers> all;
        for (uint32_t group = 0; group < memberships_.group_count(); ++group) {
            GroupMembers membership{memberships_.group(group).mgid};
            for (const verbs::Member member : memberships_.members_of(group)) {
                membership.qpns.push_back(members_.qpn(member));
            }
            std::ranges::sort(membership.qpns);
            if (!membership.qpns.empty()) {
                all.push_back(std::move(membership));
            }
        }
        return all;
    }

    // A live QP that was left in a group still receives, a destroyed one still takes a place, and a
    // lost entry makes the table refuse sooner than it did at the start.
    void prove_nothing_leaked() {
        const size_t before = disagreements();
        empty_everything();
        check_delivery(kClosingProbes, verbs::Members::Linger::yes);
        if (result_.table_capacity) {
            memberships_.model().set_table_floor(*result_.table_capacity);
            fill_table();
        }
        for (uint32_t group = 0; group < std::min(memberships_.group_count(), kRefilledGroups);
             ++group) {
            fill_group(group, limits_.qps_per_group);
        }
        empty_everything();
        result_.leaked = disagreements() > before;
    }

    bool interrupted() const { return result_.interrupted; }

    StressResult finish() {
        for (const Worker& worker : workers_) {
            result_.log.merge(worker.log());
        }
        result_.log.merge({.errors = untimed_.errors, .disagreements = untimed_.disagreements});
        return result_;
    }

private:
    OccupancyModel::Verdict insist_on_join(verbs::Member member, uint32_t group) {
        progress_(operations());
        auto verdict = OccupancyModel::Verdict::failed;
        for (int attempt = 0; attempt < (request_.allow_errors ? kAttemptsUnderErrors : 1) &&
                              verdict == OccupancyModel::Verdict::failed;
             ++attempt) {
            verdict = memberships_.join(member, group, untimed_);
        }
        return verdict;
    }

    // In a fixed order, so that on the same table it stops at the same group.
    uint32_t fill_table() {
        for (uint32_t group = 0; group < memberships_.group_count(); ++group) {
            const verbs::Member member = memberships_.bank(Memberships::bank_of(group)).front();
            if (memberships_.model().members(group) == 0 &&
                insist_on_join(member, group) != OccupancyModel::Verdict::joined) {
                return group;
            }
        }
        return memberships_.group_count();
    }

    void fill_group(uint32_t group, uint32_t qps) {
        for (size_t i = 0; memberships_.model().members(group) < qps; ++i) {
            const verbs::Member member = i < memberships_.bank(0).size()
                                             ? memberships_.bank(0)[i]
                                             : memberships_.add_member(0);
            if (!memberships_.is_in(member, group) &&
                insist_on_join(member, group) != OccupancyModel::Verdict::joined) {
                return;
            }
        }
    }

    void empty_everything() {
        for (uint32_t bank = 0; bank < memberships_.banks(); ++bank) {
            for (const verbs::Member member : memberships_.bank(bank)) {
                progress_(operations());
                int attempts = request_.allow_errors ? kAttemptsUnderErrors : 1;
                while (!memberships_.leave_all(member, untimed_) && --attempts > 0) {
                }
            }
        }
    }

    void run_burst(Clock::time_point deadline) {
        uint64_t left = std::min(request_.operations.value_or(UINT64_MAX) - operations(),
                                 kBurst * workers_.size());
        const Clock::time_point start = Clock::now();
        std::vector<std::future<void>> running;
        for (Worker& worker : workers_) {
            const uint64_t share = left / (workers_.size() - running.size());
            left -= share;
            running.push_back(std::async(std::launch::async, &Worker::work, &worker,
                                         worker.log().operations() + share, deadline));
        }
        for (std::future<void>& thread : running) {
            thread.get();
        }
        result_.seconds += seconds_between(start, Clock::now());
    }

    void check_delivery(uint32_t count, verbs::Members::Linger linger) {
        if (!result_.delivery_checks) {
            return;
        }
        // Every group if there are few. Otherwise half crowded ones, as far as they go, and the
        // rest at random.
        std::vector<verbs::Probe> probes;
        const uint32_t groups = memberships_.group_count();
        for (uint32_t i = 0; i < std::min(count, groups); ++i) {
            const bool in_order =
                groups <= count || i < std::min(count / 2, crowding_.crowded_groups);
            const uint32_t group = in_order ? i : static_cast<uint32_t>(random_() % groups);
            probes.push_back({memberships_.group(group), memberships_.members_of(group)});
        }
        const verbs::DeliveryReport delivery = members_.deliver(probes, linger);
        if (!delivery.is_exact() && !members_.port_is_active()) {
            result_.delivery_checks.reset();
            return;
        }
        *result_.delivery_checks += probes.size();
        result_.missed_deliveries |= std::ranges::any_of(
            delivery.probes, [](const verbs::Delivery& each) { return !each.missed.empty(); });
        std::ranges::move(delivery.sentences(members_), std::back_inserter(untimed_.disagreements));
    }

    uint64_t operations() const {
        uint64_t total = 0;
        for (const Worker& worker : workers_) {
            total += worker.log().operations();
        }
        return total;
    }

    size_t disagreements() const {
        size_t total = untimed_.disagreements.size();
        for (const Worker& worker : workers_) {
            total += worker.log().disagreements.size();
        }
        return total;
    }

    verbs::Members& members_;
    const StressRequest& request_;
    const verbs::ProgressHook& progress_;
    verbs::MulticastLimits limits_;
    Memberships memberships_;
    Crowding crowding_;
    std::mt19937_64 random_;
    std::vector<Worker> workers_;
    OperationLog untimed_;
    StressResult result_;
};

}  // namespace

ExitStatus StressResult::status() const {
    if (!log.disagreements.empty()) {
        return ExitStatus::does_not_hold;
    }
    const bool never_joined = table_was_full && log.joins == log.table_full + log.group_full;
    return delivery_checks && !never_joined ? ExitStatus::holds : ExitStatus::cannot_run;
}

StressResult run_stress(verbs::Members& members, const StressRequest& request,
                        const verbs::ProgressHook& progress, const StressHold& hold) {
    StressRun run(members, request, progress);
    run.prepare();
    run.churn();
    hold(run.memberships(), run.interrupted());
    run.prove_nothing_leaked();
    return run.finish();
}

}  // namespace mcg::stress
