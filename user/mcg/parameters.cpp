// SPDX-License-Identifier: GPL-2.0-only
#include "mcg/parameters.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <climits>

#include "base/strings.hpp"
#include "mlx4_mcg_size.h"

namespace mcg {
namespace {

using Type = Parameter::Type;

template <int Low, int High>
constexpr bool between(int value) {
    return value >= Low && value <= High;
}

constexpr bool is_stock_size_or_dmfs(int value) {
    return between<-7, 0>(value) ||
           between<MLX4_MCG_STOCK_LOG_SIZE_MIN, MLX4_MCG_STOCK_LOG_SIZE_MAX>(value);
}

constexpr std::string_view kYesOrNo = "0, 1, N or Y";
constexpr std::string_view kAnyNumber = "a number";

constexpr Parameter kParameters[] = {
    {kSizeParameter, Type::integer, "8 to 11",
     between<MLX4_MCG_LOG_SIZE_MIN, MLX4_MCG_LOG_SIZE_MAX>, 1, true},
    {kEntriesParameter, Type::integer, "8 to 17",
     between<MLX4_MCG_LOG_NUM_MIN, MLX4_MCG_LOG_NUM_MAX>, 1, true},
    {kPerCardParameter, Type::string, "ADDRESS/NAME=VALUE items, in at most 1024 characters",
     nullptr, 1, true},
    {kCacheParameter, Type::boolean, kYesOrNo, nullptr, 1, true},
    {kFullFilterParameter, Type::boolean, kYesOrNo, nullptr, 1, true},
    {kSpillParameter, Type::boolean, kYesOrNo, nullptr, 1, true},
    {kVfIsolationParameter, Type::boolean, kYesOrNo, nullptr, 1, true},
    {kVfGroupsParameter, Type::integer, "0 or more", between<0, INT_MAX>, 1, true},
    {kVfQpsParameter, Type::integer, "0 or more", between<0, INT_MAX>, 1, true},
    {kStockSizeParameter, Type::integer, "7 to 12, or -7 to 0 for DMFS", is_stock_size_or_dmfs},
    {"debug_level", Type::integer, kAnyNumber},
    {"enable_4k_uar", Type::boolean, kYesOrNo},
    {"enable_64b_cqe_eqe", Type::boolean, kYesOrNo},
    {"enable_qos", Type::boolean, kYesOrNo},
    {"internal_err_reset", Type::integer, kAnyNumber},
    {"log_mtts_per_seg", Type::integer, "0 to 7", between<0, 7>},
    {"log_num_mac", Type::integer, "0 to 7", between<0, 7>},
    {"log_num_vlan", Type::integer, kAnyNumber},
    {"msi_x", Type::integer, "0 or more", [](int value) { return value >= 0; }},
    {"num_vfs", Type::bytes, "up to three numbers from 0 to 255, with commas", nullptr, 3},
    {"port_type_array", Type::integers, "up to two numbers, with a comma", nullptr, 2},
    {"probe_vf", Type::bytes, "up to three numbers from 0 to 255, with commas", nullptr, 3},
    {"use_prio", Type::boolean, kYesOrNo},
    // The kernel takes these for every module.
    {"async_probe", Type::text, "anything"},
    {"dyndbg", Type::text, "anything"},
};

}  // namespace

bool Parameter::can_read(const std::optional<std::string>& value) const {
    if (type == Type::integer || type == Type::boolean) {
        return number(value).has_value();
    }
    if (type == Type::string) {
        return value && value->size() <= kLongestString;
    }
    if (type == Type::text || !value) {
        return type == Type::text;
    }
    const auto items = split(*value, ",");
    const auto commas = static_cast<std::size_t>(std::count(value->begin(), value->end(), ','));
    return items.size() == commas + 1 && items.size() <= most_items &&
           std::ranges::all_of(items, [this](std::string_view item) {
               const auto each = kernel_integer(item);
               return each && (type != Type::bytes || (item[0] != '-' && *each <= 255));
           });
}

bool Parameter::accepts(const std::optional<std::string>& value) const {
    return can_read(value) && (in_range == nullptr || in_range(number(value).value_or(0)));
}

std::optional<int> Parameter::number(const std::optional<std::string>& value) const {
    if (type == Type::boolean) {
        return kernel_boolean(value.value_or("1"));
    }
    return type == Type::integer ? kernel_integer(value.value_or("")) : std::nullopt;
}

const Parameter* find_parameter(std::string_view name) {
    const auto* found = std::ranges::find(kParameters, name, &Parameter::name);
    return found == std::end(kParameters) ? nullptr : found;
}

std::vector<std::string> parameter_names() {
    return transformed(kParameters, [](const Parameter& each) { return std::string(each.name); });
}

std::optional<std::pair<int, int>> ethernet_parameter_range(std::string_view name) {
    if (name == "inline_thold") {
        return std::pair(17, 104);
    }
    return name == "pfctx" || name == "pfcrx" ? std::optional(std::pair(0, 255)) : std::nullopt;
}

std::optional<int> effective_number(const std::vector<Assignment>& assignments,
                                    std::string_view name) {
    const Assignment* last = last_assignment(assignments, name);
    const Parameter* parameter = find_parameter(name);
    return last && parameter ? parameter->number(last->argument.value) : std::nullopt;
}

const Assignment* refused_option(const std::vector<Assignment>& assignments) {
    for (const Assignment& each : assignments) {
        const Parameter* parameter = find_parameter(each.argument.name);
        const bool counts = &each == last_assignment(assignments, each.argument.name);
        if (parameter != nullptr && parameter->refuses_load(each.argument.value, counts)) {
            return &each;
        }
    }
    return nullptr;
}

bool has_bad_vf_counts(const std::vector<Assignment>& assignments) {
    constexpr int kMostOnCard = 126;
    constexpr int kMostOnPort = 64;
    // For port 1, for port 2, and for both, which is also what a single number means
    const auto counts = [&assignments](const char* name) {
        std::array<int, 3> each{};
        const Assignment* last = last_assignment(assignments, name);
        if (last != nullptr && find_parameter(name)->accepts(last->argument.value)) {
            const std::string value = last->argument.value.value_or("");
            const auto items = split(value, ",");
            std::ranges::transform(items, each.begin() + (items.size() == 1 ? 2 : 0),
                                   [](auto item) { return kernel_integer(item).value_or(0); });
        }
        return each;
    };
    const auto made = counts("num_vfs");
    return !std::ranges::equal(counts("probe_vf"), made, std::less_equal()) ||
           made[0] + made[1] + made[2] > kMostOnCard ||
           std::max(made[0], made[1]) + made[2] > kMostOnPort;
}

const Assignment* dmfs_request(const std::vector<Assignment>& assignments) {
    const bool asked = effective_number(assignments, kStockSizeParameter).value_or(1) <= 0;
    return asked ? last_assignment(assignments, kStockSizeParameter) : nullptr;
}

std::optional<unsigned> requested_log_size(std::optional<int> size, std::optional<int> stock_size) {
    const int stock = stock_size.value_or(MLX4_MCG_STOCK_LOG_SIZE);
    if (stock <= 0) {
        return std::nullopt;
    }
    return size.value_or(0) > 0 ? size : stock;
}

std::string size_setting(unsigned log_size) {
    const bool ours =
        between<MLX4_MCG_LOG_SIZE_MIN, MLX4_MCG_LOG_SIZE_MAX>(static_cast<int>(log_size));
    return fmt::format("{}={}", ours ? kSizeParameter : kStockSizeParameter, log_size);
}

std::optional<unsigned> log_size_of_qps(std::uint64_t qps_per_group) {
    for (unsigned size = MLX4_MCG_STOCK_LOG_SIZE_MIN; size <= MLX4_MCG_STOCK_LOG_SIZE_MAX; ++size) {
        if (mlx4_mcg_qps_per_group(size) == qps_per_group) {
            return size;
        }
    }
    return std::nullopt;
}

}  // namespace mcg
