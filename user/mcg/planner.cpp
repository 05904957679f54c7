// SPDX-License-Identifier: GPL-2.0-only
#include "mcg/planner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/strings.hpp"
#include "mcg/parameters.hpp"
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

Bounds bounds_of(const std::vector<Card>& cards) {
    Bounds bounds;
    for (const Card& card : cards) {
        bounds.size_in_force = std::max(bounds.size_in_force, card.log_size().value_or(0));
        bounds.num_in_force = std::max(bounds.num_in_force, card.log_num().value_or(0));
        if (card.max_qp_per_mcg) {
            const unsigned fit = mlx4_mcg_fit_log_size(
                MLX4_MCG_STOCK_LOG_SIZE_MAX,
                static_cast<unsigned>(std::min<std::uint64_t>(*card.max_qp_per_mcg, 1U << 30)));
            bounds.settable_size = std::min(bounds.settable_size, fit);
            // The default size is never stepped down, so it can be in force above the limit.
            bounds.reachable_size =
                std::min(bounds.reachable_size, std::max(fit, card.log_size().value_or(0)));
        }
        if (card.max_mcgs) {
            const auto fit = static_cast<unsigned>(std::bit_width(*card.max_mcgs | 2)) - 1;
            // The module never cuts a request below the stock table, which every card runs.
            bounds.largest_num =
                std::min(bounds.largest_num, std::max<unsigned>(fit, MLX4_MCG_STOCK_LOG_NUM));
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

Need with_functions(Need need, std::uint32_t vfs, const std::vector<Card>& cards) {
    // On each port, all join broadcast and the groups of all IPv4 and IPv6 hosts. Each also has a
    // unicast address and a solicited-node group of its own.
    constexpr std::uint64_t kPorts = 2;
    constexpr std::uint64_t kShared = 3;
    constexpr std::uint64_t kOwn = 2;
    if (vfs == 0) {
        return need;
    }
    const std::uint64_t functions = vfs + 1;
    need.groups += kPorts * (kShared + kOwn * functions);
    // Without a number of QPs the entry keeps its size, if that will do.
    if (need.qps.value_or(mlx4_mcg_qps_per_group(size_for(need, bounds_of(cards)))) < functions) {
        need.qps = functions;
    }
    return need;
}

Need with_observed(Need need, const ObservedUse& seen, const std::vector<Card>& cards) {
    const Bounds bounds = bounds_of(cards);
    std::uint64_t most_qps = mlx4_mcg_qps_per_group(bounds.reachable_size);
    std::uint64_t most_groups = likely_groups(1U << bounds.largest_num);
    if (std::ranges::none_of(cards, &Card::is_tunable)) {
        for (const Card& card : cards) {
            most_qps = card.num_qp_per_mcg.value_or(most_qps);
            most_groups = card.room_for_addresses().value_or(most_groups);
        }
    }
    const auto roomy = [](std::uint64_t used, std::uint64_t most) {
        return std::max(used, std::min(used + (used * kHeadroomPercent + 99) / 100, most));
    };
    need.qps = std::max({need.qps.value_or(1), roomy(seen.qps, most_qps)});
    need.groups = std::max(need.groups, roomy(seen.groups, most_groups));
    return need;
}

std::optional<bool> holds_now(const Need& need, const Card& card) {
    if (!card.up) {
        return false;
    }
    if (!card.num_qp_per_mcg || !card.num_entries) {
        return std::nullopt;
    }
    // As in a plan, an even hash is counted on only where no larger table can be had.
    const auto entries = static_cast<unsigned>(*card.num_entries);
    const unsigned groups = card.log_num() >= bounds_of({card}).largest_num
                                ? likely_groups(entries)
                                : mlx4_mcg_guaranteed_groups(entries);
    return *card.num_qp_per_mcg >= need.qps.value_or(0) && groups >= need.groups;
}

Card without_dmfs(const Card& card) {
    return {.device = card.device,
            .driver = card.driver,
            .steering_mode = "B0",
            .max_qp_per_mcg = card.max_qp_per_mcg,
            .max_mcgs = card.max_mcgs};
}

Plan make_plan(const Need& need, const std::vector<Card>& cards) {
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
    plan.already_holds = !cards.empty() && std::ranges::all_of(cards, [&plan](const Card& card) {
        return card.log_size() == plan.log_size && 1U << card.log_num().value_or(0) == plan.entries;
    });

    // Naming a size above the firmware's limit would have the driver step it down.
    const bool would_step_down =
        plan.log_size > bounds.settable_size && plan.log_size == bounds.reachable_size;
    if ((need.qps || !cards.empty()) && !would_step_down) {
        plan.settings.push_back(size_setting(plan.log_size));
    }
    const auto has_other_num = [&plan](const Card& card) {
        return card.log_num().value_or(plan.log_num) != plan.log_num;
    };
    if (plan.log_num != MLX4_MCG_STOCK_LOG_NUM || plan.settings.empty() ||
        std::ranges::any_of(cards, has_other_num)) {
        plan.settings.push_back(fmt::format("{}={}", kEntriesParameter, plan.log_num));
    }
    return plan;
}

std::optional<std::string> why_fixed(const Card& card) {
    if (card.is_tunable()) {
        return std::nullopt;
    }
    if (card.virtual_function) {
        return "It is a virtual function, so plan and set its size on the host.";
    }
    if (card.is_dmfs()) {
        return "In DMFS the firmware sets these limits. To choose them, remove the request for "
               "DMFS, which is a log_num_mgm_entry_size of 0 or less. For a need above them, "
               "'mcgtool plan' says what that gains and costs.";
    }
    return card.driver == Driver::vendor
               ? "It runs the vendor's driver, to which these settings do not apply."
               : "This device has no setting that raises its limits: it is no mlx4 card.";
}

std::string shortfall(const Need& need, const Plan& plan) {
    const char* limit = plan.limited_by_firmware ? "that this firmware allows " : "";
    std::vector<std::string> sentences;
    if (!plan.holds_qps) {
        sentences.push_back(fmt::format(
            "No setting {}holds {} QPs in a group. Let receivers share a QP, or split the group.",
            limit, need.qps.value_or(0)));
    }
    if (!plan.holds_groups) {
        sentences.push_back(fmt::format(
            "No setting {}holds {} groups. Spread them over more cards.", limit, need.groups));
    }
    return join(sentences, " ");
}

Remedy remedy_for_qps(const Card& card, std::uint64_t qps) {
    // The vendor's driver has the stock parameter too.
    Card planned = card;
    planned.driver = card.driver == Driver::vendor ? Driver::stock : card.driver;
    if (const auto reason = why_fixed(planned)) {
        return {.advice = *reason};
    }
    const Need need{.qps = qps, .shrink = true};
    const Plan plan = make_plan(need, {planned});
    const unsigned holds = mlx4_mcg_qps_per_group(plan.log_size);
    if (!plan.holds_qps) {
        return {.advice = fmt::format("{} The most is {}.", shortfall(need, plan), holds)};
    }
    const std::string setting = card.driver == Driver::ours
                                    ? size_setting(plan.log_size)
                                    : fmt::format("{}={}", kStockSizeParameter, plan.log_size);
    return {setting, fmt::format("{} holds {} QPs in a group. 'mcgtool plan --qps {}' shows the "
                                 "cost and the commands.",
                                 setting, holds, qps)};
}

Remedy remedy_for_groups(const Card& card, std::uint64_t groups) {
    if (const auto reason = why_fixed(card)) {
        return {.advice = *reason};
    }
    const Need need{.groups = groups};
    const Plan plan = make_plan(need, {card});
    if (!plan.holds_groups) {
        return {.advice = shortfall(need, plan)};
    }
    if (plan.entries == card.num_entries) {
        // The need would fit in an empty table, so others have taken the room.
        return remedy_for_full_table(card);
    }
    const std::string setting = fmt::format("{}={}", kEntriesParameter, plan.log_num);
    return {setting,
            fmt::format("{}{} holds {} groups for certain. 'mcgtool plan --groups {}' "
                        "shows the cost and the commands.",
                        setting, card.driver == Driver::ours ? "" : ", with the mlx4-mcg driver,",
                        mlx4_mcg_guaranteed_groups(plan.entries), groups)};
}

Remedy remedy_for_full_group(const Card& card) {
    if (card.num_qp_per_mcg || !card.is_tunable()) {
        return remedy_for_qps(card, card.num_qp_per_mcg.value_or(0) + 1);
    }
    std::vector<std::string> sizes;
    for (unsigned size = MLX4_MCG_LOG_SIZE_MIN; size <= MLX4_MCG_STOCK_LOG_SIZE_MAX; ++size) {
        sizes.push_back(fmt::format("{} holds {} QPs{}", size_setting(size),
                                    mlx4_mcg_qps_per_group(size),
                                    size == MLX4_MCG_STOCK_LOG_SIZE ? " (the default)" : ""));
    }
    return {.advice =
                fmt::format("Take the next size: {}. 'mcgtool plan --qps N' gives the command.",
                            join(sizes, ", "))};
}

Remedy remedy_for_full_table(const Card& card) {
    if (const auto reason = why_fixed(card)) {
        return {.advice = *reason};
    }
    const Bounds bounds = bounds_of({card});
    const unsigned in_force = card.log_num().value_or(MLX4_MCG_STOCK_LOG_NUM);
    if (in_force >= bounds.largest_num) {
        return {.advice = fmt::format(
                    "No setting {}holds more groups. Spread them over more cards.",
                    in_force < MLX4_MCG_LOG_NUM_MAX ? "that this firmware allows " : "")};
    }
    return remedy_for_groups(card, mlx4_mcg_guaranteed_groups(2U << in_force));
}

}  // namespace mcg
