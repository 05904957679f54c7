// SPDX-License-Identifier: GPL-2.0-only
#include "diagnose/judge/refusals.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/strings.hpp"
#include "diagnose/times.hpp"
#include "mcg/group_address.hpp"

namespace mcg {
namespace {

std::time_t time_of(const Refusal& refusal) {
    return std::chrono::system_clock::to_time_t(refusal.time);
}

std::string asker_of(const Refusal& refusal) {
    if (refusal.asker != QpOwner{}) {
        return refusal.asker.text();
    }
    return refusal.group.ethernet ? "mlx4_en" : "the kernel, or a process that only root may see";
}

Evidence record_of(const Card& card, const Refusal& refusal) {
    return {card.device.name(), 0,
            fmt::format("[{}] refused {} in {}{} to {}{}", local_time_text(time_of(refusal)),
                        refusal.qpn ? fmt::format("QP {}", *refusal.qpn) : "a QP",
                        GroupNamer().name(refusal.group).text,
                        refusal.group.port ? fmt::format(" on port {}", *refusal.group.port) : "",
                        asker_of(refusal),
                        refusal.count > 1 ? fmt::format(", {} times", refusal.count) : "")};
}

// The list outlives a reload. A size at least doubles, while a cap may rise by one.
bool is_cured(const LiveCard& live, const Occupancy& use, const Refusal& refusal) {
    const Card& card = live.card;
    const std::uint64_t then = refusal.capacity.value_or(UINT32_MAX);
    const auto is_raised = [then](std::uint32_t cap) { return cap == 0 || cap > then; };
    if (time_of(refusal) < live.table_made) {
        return true;
    }
    switch (refusal.cause) {
    case Cause::group_full:
        return card.num_qp_per_mcg >= 2 * then;
    case Cause::table_full:
    case Cause::host_reserve:
        return use.overflow >= 2 * then;
    case Cause::vf_groups:
        return !card.vf_limits || is_raised(card.vf_limits->groups);
    case Cause::vf_qps:
        return !card.vf_limits || is_raised(card.vf_limits->qps);
    default:
        return false;
    }
}

// An interface's join waits for a place. A spill loses nothing, and a want of room that leaves a
// join deaf has a finding of its own.
bool is_loss(const LiveCard& live, const Refusal& refusal) {
    const bool is_policy = refusal.cause == Cause::vf_groups || refusal.cause == Cause::vf_qps ||
                           refusal.cause == Cause::foreign_address;
    return !refusal.state ||
           (is_policy && std::ranges::count(live.deaf, refusal.cause, &GroupEntry::cause) != 0);
}

}  // namespace

std::string Refusals::remark() const {
    std::vector<std::string> sentences;
    if (!last_asker.empty()) {
        sentences.push_back(fmt::format("The last to be refused was {}.", last_asker));
    }
    if (is_least) {
        sentences.emplace_back("The count is the least that there were.");
    }
    return join(sentences, " ");
}

Refusals refusals_for(const Case& c, const CardFacts& card, const std::vector<Cause>& causes,
                      const Sightings& logged) {
    if (!card.live || !card.live->card.occupancy) {
        return {logged};
    }
    const LiveCard& live = *card.live;
    Refusals found;
    Sightings listed;
    bool has_others = false;  // which the counters include, and the finding must not
    bool explains_log = false;
    bool has_tests = c.host.has_test_refusals;
    for (const Refusal& each : live.card.last_refusals) {
        if (!includes(causes, each.cause)) {
            continue;
        }
        has_tests |= is_self_test(each);
        if (is_self_test(each) || !is_loss(live, each) || time_of(each) < c.criteria.since ||
            is_cured(live, *live.card.occupancy, each)) {
            has_others = true;
            // On RoCE v2 a test's lines look like a job's.
            explains_log |= (is_self_test(each) && !is_test_group(each.group.gid)) ||
                            is_cured(live, *live.card.occupancy, each);
            continue;
        }
        found.last_asker = listed.seen() ? found.last_asker : asker_of(each);
        listed.add(
            {.count = each.count, .time = time_of(each), .evidence = {record_of(live.card, each)}});
    }
    // The list knows better what it has records of, and the log what has been pushed out of it.
    if (!listed.seen()) {
        return {explains_log ? Sightings() : logged};
    }

    std::uint64_t counted = 0;
    for (const auto& [cause, count] : live.card.refusal_counts()) {
        counted += includes(causes, cause) ? count : 0;
    }
    const bool none_before =
        !c.criteria.since || (c.host.live && c.host.live->has_log && logged.earlier == 0);
    const bool is_exact = !has_others && !has_tests && none_before;
    // mlx4_ib's line has no rate limit, but names no cause.
    const std::uint64_t unlimited =
        has_tests || c.host.cards.size() > 2 ? 0 : c.host.complained(Trouble::attach_refused).count;
    const std::uint64_t least =
        std::max({listed.count, logged.count, std::min(unlimited, counted)});
    found.is_least = !is_exact && least < counted;
    found.sightings = listed;
    found.sightings.count = is_exact ? std::max(counted, listed.count) : least;
    if (logged.seen()) {
        found.sightings.evidence = together({logged.evidence.front()}, listed.evidence);
    }
    return found;
}

}  // namespace mcg
