// SPDX-License-Identifier: GPL-2.0-only
#include "mcgtool/tuning/planner.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "mcgtool/tuning/parameters.hpp"
#include "mlx4_mcg_size.h"

namespace mcg {
namespace {

// A group whose hash head is taken needs an overflow entry. This is the number of balls that land
// in an occupied bin: its mean and a margin.
double overflow_entries_needed(double groups, double heads) {
    const double load = groups / heads;
    const double empty = std::exp(-load);
    const double variance = heads * empty * (1 - (1 + load) * empty);
    return groups - heads * (1 - empty) + 6 * std::sqrt(std::max(variance, 0.0));
}

struct Bounds {
    unsigned size_in_force = 0;
    unsigned num_in_force = 0;
    unsigned settable_size = MLX4_MCG_STOCK_LOG_SIZE_MAX;
    unsigned reachable_size = MLX4_MCG_STOCK_LOG_SIZE_MAX;
    unsigned largest_num = MLX4_MCG_LOG_NUM_MAX;
};

Bounds bounds_of(const std::vector<CardLimits>& cards) {
    Bounds bounds;
    for (const CardLimits& card : cards) {
        bounds.size_in_force = std::max(bounds.size_in_force, card.log_size.value_or(0));
        bounds.num_in_force = std::max(bounds.num_in_force, card.log_num.value_or(0));
        if (card.max_qps) {
            const unsigned fit = mlx4_mcg_fit_log_size(
                MLX4_MCG_STOCK_LOG_SIZE_MAX,
                static_cast<unsigned>(std::min<std::uint64_t>(*card.max_qps, 1U << 30)));
            bounds.settable_size = std::min(bounds.settable_size, fit);
            // The default size is never stepped down, so it can be in force above the limit.
            bounds.reachable_size =
                std::min(bounds.reachable_size, std::max(fit, card.log_size.value_or(0)));
        }
        if (card.max_entries) {
            const auto fit = static_cast<unsigned>(std::bit_width(*card.max_entries | 2)) - 1;
            bounds.largest_num =
                std::min(bounds.largest_num, std::max(fit, card.log_num.value_or(0)));
        }
    }
    return bounds;
}

unsigned size_for(const Need& need, const Bounds& bounds) {
    if (!need.qps) {
        return bounds.size_in_force != 0 ? bounds.size_in_force : MLX4_MCG_STOCK_LOG_SIZE;
    }
    unsigned size = MLX4_MCG_LOG_SIZE_MIN;
    while (size < MLX4_MCG_STOCK_LOG_SIZE_MAX && mlx4_mcg_qps_per_group(size) < *need.qps) {
        ++size;
    }
    // Above the limit, only the size that is in force can be had.
    return size > bounds.settable_size ? bounds.reachable_size : size;
}

// The firmware's hash is not public, so only the guaranteed number of groups is relied on.
unsigned num_for(const Need& need, const Bounds& bounds) {
    unsigned num = MLX4_MCG_STOCK_LOG_NUM;
    while (num < bounds.largest_num && mlx4_mcg_guaranteed_groups(1U << num) < need.groups) {
        ++num;
    }
    return num;
}

}  // namespace

unsigned likely_groups(unsigned entries) {
    const unsigned heads = entries / 2;
    unsigned fits = mlx4_mcg_guaranteed_groups(entries);
    for (unsigned step = heads / 2; step > 0; step /= 2) {
        fits += overflow_entries_needed(fits + step, heads) <= heads ? step : 0;
    }
    return fits;
}

Plan make_plan(const Need& need, const std::vector<CardLimits>& cards) {
    const Bounds bounds = bounds_of(cards);
    const unsigned needed_size = size_for(need, bounds);
    const unsigned needed_num = num_for(need, bounds);

    Plan plan{};
    plan.log_size = need.shrink ? needed_size : std::max(needed_size, bounds.size_in_force);
    plan.log_num = need.shrink ? needed_num : std::max(needed_num, bounds.num_in_force);
    plan.entries = 1U << std::min(plan.log_num, bounds.largest_num);
    plan.holds_qps = mlx4_mcg_qps_per_group(std::min(plan.log_size, bounds.reachable_size)) >=
                     need.qps.value_or(0);
    plan.holds_groups = likely_groups(plan.entries) >= need.groups;
    plan.limited_by_firmware =
        (!plan.holds_qps && bounds.reachable_size < MLX4_MCG_STOCK_LOG_SIZE_MAX) ||
        (!plan.holds_groups && bounds.largest_num < MLX4_MCG_LOG_NUM_MAX);
    plan.kept_larger = plan.log_size > needed_size || plan.log_num > needed_num;
    plan.already_holds =
        !cards.empty() && std::all_of(cards.begin(), cards.end(), [&plan](const CardLimits& card) {
            return card.log_size == plan.log_size && 1U << card.log_num.value_or(0) == plan.entries;
        });

    // Naming a size above the firmware's limit would have the driver step it down.
    const bool would_step_down =
        plan.log_size > bounds.settable_size && plan.log_size == bounds.reachable_size;
    if ((need.qps || !cards.empty()) && !would_step_down) {
        plan.settings.push_back(size_setting(plan.log_size));
    }
    const auto has_other_num = [&plan](const CardLimits& card) {
        return card.log_num.value_or(plan.log_num) != plan.log_num;
    };
    if (plan.log_num != MLX4_MCG_STOCK_LOG_NUM || plan.settings.empty() ||
        std::any_of(cards.begin(), cards.end(), has_other_num)) {
        plan.settings.push_back(fmt::format("{}={}", kEntriesParameter, plan.log_num));
    }
    return plan;
}

}  // namespace mcg
