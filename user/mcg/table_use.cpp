// SPDX-License-Identifier: GPL-2.0-only
#include "mcg/table_use.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/strings.hpp"
#include "mcg/parameters.hpp"
#include "mcg/planner.hpp"
#include "mlx4_mcg_size.h"

namespace mcg {
namespace {

// Several spilled joins may be of one group, so this errs upwards.
std::uint64_t groups_now(const Card& card, const Occupancy& use) {
    return use.groups() + (card.waiting ? card.waiting->spilled : 0);
}

}  // namespace

std::optional<ObservedUse> observed_use(const Card& card) {
    if (!card.occupancy) {
        return std::nullopt;
    }
    const Occupancy& use = *card.occupancy;
    ObservedUse seen{
        use.fullest_peak, std::max<std::uint64_t>(groups_now(card, use), use.groups_peak),
        use.refused_group_full + use.refused_table_full + card.refused_host_reserve.value_or(0),
        card.up_since};
    // A record's repeats may be one QP trying again, so each record counts once.
    std::map<std::pair<GroupKey, std::uint32_t>, std::uint64_t> turned_away;
    for (const Refusal& refusal : card.last_refusals) {
        if (!refusal.capacity) {
            continue;
        }
        const std::uint32_t full = *refusal.capacity;
        if (refusal.cause == Cause::group_full) {
            seen.qps = std::max(seen.qps, full + ++turned_away[{refusal.group, full}]);
        } else if (refusal.cause == Cause::table_full) {
            // Outside DMFS that is the overflow entries, and one more group has a hash head.
            seen.groups = std::max<std::uint64_t>(seen.groups, full + (use.flows ? 1 : 2));
        }
    }
    return seen;
}

std::optional<std::string> why_too_small(const Card& card, unsigned log_size, unsigned log_num) {
    if (!card.occupancy || !card.is_tunable()) {
        return std::nullopt;
    }
    std::vector<std::string> reasons;
    if (const unsigned holds = mlx4_mcg_qps_per_group(log_size); card.occupancy->fullest > holds) {
        reasons.push_back(fmt::format("a group of {} QPs, and {} holds {}", card.occupancy->fullest,
                                      size_setting(log_size), holds));
    }
    const std::uint64_t groups = groups_now(card, *card.occupancy);
    if (const unsigned holds = likely_groups(1U << log_num);
        log_num < card.log_num() && groups > holds) {
        reasons.push_back(fmt::format("{} groups, and {}={} holds about {}", groups,
                                      kEntriesParameter, log_num, holds));
    }
    if (reasons.empty()) {
        return std::nullopt;
    }
    return fmt::format("{} now has {}.", card.device.name(), join(reasons, "; and it has "));
}

}  // namespace mcg
