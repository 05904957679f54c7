// SPDX-License-Identifier: GPL-2.0-only
#include "mcg/card.hpp"

#include <bit>

#include "base/strings.hpp"
#include "mcg/parameters.hpp"
#include "mlx4_mcg_netlink.h"
#include "mlx4_mcg_size.h"

namespace mcg {
namespace {

std::optional<unsigned> log2_of(std::optional<std::uint64_t> number) {
    return number ? std::optional<unsigned>(std::bit_width(*number) - 1) : std::nullopt;
}

std::optional<double> percent_of(std::uint64_t used, std::uint64_t total) {
    if (total == 0) {
        return std::nullopt;
    }
    return 100.0 * static_cast<double>(used) / static_cast<double>(total);
}

}  // namespace

std::string_view to_string(Driver driver) {
    constexpr std::string_view kNames[] = {"mlx4-mcg", "stock", "vendor", "other"};
    return kNames[static_cast<int>(driver)];
}

Driver driver_of_version(std::string_view version) {
    if (contains(version, "mcg")) {
        return Driver::ours;
    }
    // The kernel's own versions are 0.01, 1.0, 1.1, 2.2-1 and 4.0-0. The vendor's have a dotted
    // release after the dash, as in 4.9-7.1.0.
    const std::size_t dash = version.find('-');
    const bool dotted = dash != std::string_view::npos && contains(version.substr(dash), ".");
    return dotted ? Driver::vendor : Driver::stock;
}

bool Card::is_tunable() const {
    return (driver == Driver::ours || driver == Driver::stock) && !is_dmfs() && !virtual_function;
}

std::optional<unsigned> Card::log_size() const {
    return log2_of(mcg_entry_size);
}

std::optional<unsigned> Card::log_num() const {
    return log2_of(num_entries);
}

std::optional<std::uint64_t> Card::guaranteed_groups() const {
    if (!is_tunable() || !num_entries) {
        return std::nullopt;
    }
    return mlx4_mcg_guaranteed_groups(static_cast<unsigned>(*num_entries));
}

std::optional<std::uint64_t> Card::room_for_addresses() const {
    return advertised_groups && is_pro && is_dmfs() ? *advertised_groups / 2 : advertised_groups;
}

std::optional<unsigned> Card::requested_size() const {
    if (asked_log_size || !stock_parameter || unanswered) {
        return asked_log_size;
    }
    return requested_log_size(std::nullopt, stock_parameter);
}

std::vector<std::pair<Cause, std::uint64_t>> Card::refusal_counts() const {
    std::vector<std::pair<Cause, std::uint64_t>> counts;
    if (occupancy) {
        counts = {{Cause::group_full, occupancy->refused_group_full},
                  {Cause::table_full, occupancy->refused_table_full},
                  {Cause::firmware, occupancy->refused_firmware},
                  {Cause::corrupt, occupancy->refused_corrupt}};
    }
    if (vf_limits) {
        counts.insert(counts.end(), {{Cause::vf_groups, vf_limits->refused_groups},
                                     {Cause::vf_qps, vf_limits->refused_qps}});
    }
    if (refused_host_reserve) {
        counts.emplace_back(Cause::host_reserve, *refused_host_reserve);
    }
    if (refused_foreign_address) {
        counts.emplace_back(Cause::foreign_address, *refused_foreign_address);
    }
    return counts;
}

std::optional<double> Card::table_fill() const {
    if (occupancy && occupancy->flows) {
        return percent_of(occupancy->groups(), num_entries.value_or(0));
    }
    return occupancy ? percent_of(occupancy->overflow_used, occupancy->overflow) : std::nullopt;
}

std::optional<double> Card::fullest_group_fill() const {
    return occupancy ? percent_of(occupancy->fullest, num_qp_per_mcg.value_or(0)) : std::nullopt;
}

std::string Card::why_opaque() const {
    if (!up) {
        return device.is_unbound() ? "No driver runs the card: run 'mcgtool doctor'."
                                   : "The card is down: run 'mcgtool doctor'.";
    }
    if (driver == Driver::other) {
        return "This is not an mlx4 card, and verbs tells only its limits.";
    }
    if (virtual_function) {
        return "This is a virtual function: the table is the host's.";
    }
    if (is_dmfs() && driver == Driver::ours && !unanswered) {
        return "In DMFS the firmware owns the table, and this driver has no record of it.";
    }
    if (driver != Driver::ours) {
        return "The " + std::string(to_string(driver)) +
               " driver does not show its table. The mlx4-mcg driver does.";
    }
    return "The driver answers only in the host's network namespace.";
}

std::vector<std::string> Card::limit_causes() const {
    constexpr std::pair<std::uint32_t, const char*> kCauses[] = {
        {MLX4_MCG_LIMITED_BY_MAX_QPS, "max_qp_per_mcg"},
        {MLX4_MCG_LIMITED_BY_MAX_GROUPS, "max_mcgs"},
        {MLX4_MCG_LIMITED_BY_MEMORY, "memory"},
        {MLX4_MCG_LIMITED_BY_REFUSAL, "firmware-refusal"},
        {MLX4_MCG_LIMITED_BY_KDUMP, "kdump"},
        {MLX4_MCG_LIMITED_BY_DMFS, "dmfs"},
        {MLX4_MCG_LIMITED_BY_VF, "virtual-function"},
    };
    std::vector<std::string> causes;
    for (const auto& [bit, word] : kCauses) {
        if ((limited_by & bit) != 0) {
            causes.emplace_back(word);
        }
    }
    return causes;
}

}  // namespace mcg
