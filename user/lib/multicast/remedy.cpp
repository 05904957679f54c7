// SPDX-License-Identifier: GPL-2.0-only
#include "lib/multicast/remedy.hpp"

#include <fmt/core.h>

#include "mlx4_mcg_size.h"

namespace mcg {
namespace {

std::optional<Remedy> beyond_any_setting(const Card& card) {
    if (!card.device.is_mlx4()) {
        return Remedy{.advice = "This device has no setting that raises its limit."};
    }
    if (card.virtual_function) {
        return Remedy{.advice = "A virtual function has the limits of its host: raise them there."};
    }
    if (card.is_dmfs()) {
        return Remedy{.advice = "In device-managed flow steering the firmware sets the limit."};
    }
    return std::nullopt;
}

Remedy load_with(const std::string& setting, std::string_view gain, std::string_view plan) {
    return {setting, fmt::format("Loading mlx4_core with {} {}. 'mcgtool plan {}' shows the cost "
                                 "and the commands.",
                                 setting, gain, plan)};
}

}  // namespace

Remedy remedy_for_qps(const Card& card, uint32_t qps) {
    if (const std::optional<Remedy> none = beyond_any_setting(card)) {
        return *none;
    }
    for (unsigned size = MLX4_MCG_LOG_SIZE_MIN; size <= MLX4_MCG_STOCK_LOG_SIZE_MAX; ++size) {
        const unsigned holds = mlx4_mcg_qps_per_group(size);
        if (holds < qps) {
            continue;
        }
        if (card.max_qp_per_mcg.value_or(0) != 0 && holds > *card.max_qp_per_mcg) {
            return {.advice = fmt::format("No setting holds {} QPs: the firmware allows {} in a "
                                          "group, and the next size needs {}.",
                                          qps, *card.max_qp_per_mcg, holds)};
        }
        const bool ours = card.driver == Driver::ours && size <= MLX4_MCG_LOG_SIZE_MAX;
        return load_with(
            fmt::format("{}={}", ours ? "log_mcg_size" : "log_num_mgm_entry_size", size),
            fmt::format("holds {} QPs in a group", holds), fmt::format("--qps {}", qps));
    }
    return {.advice = fmt::format("No setting holds {} QPs: the most is {}, with "
                                  "log_num_mgm_entry_size={}. Spread them over several groups.",
                                  qps, mlx4_mcg_qps_per_group(MLX4_MCG_STOCK_LOG_SIZE_MAX),
                                  MLX4_MCG_STOCK_LOG_SIZE_MAX)};
}

Remedy remedy_for_groups(const Card& card, uint32_t groups) {
    return beyond_any_setting(card).value_or(
        Remedy{.advice = fmt::format("log_num_mcg enlarges the table: 'mcgtool plan --qps 1 "
                                     "--groups {}' finds the value. 'mcgtool groups' shows what "
                                     "else is in it.",
                                     groups)});
}

}  // namespace mcg
