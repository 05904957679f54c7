// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "host/modprobe.hpp"

// The module parameters of mlx4_core, and what the driver makes of their values.
namespace mcg {

inline constexpr const char* kCoreModule = "mlx4_core";
inline constexpr const char* kSizeParameter = "log_mcg_size";
inline constexpr const char* kEntriesParameter = "log_num_mcg";
inline constexpr const char* kPerCardParameter = "mcg_per_card";
inline constexpr const char* kCacheParameter = "mcg_cache";
inline constexpr const char* kFullFilterParameter = "mcg_full_filter";
inline constexpr const char* kSpillParameter = "mcg_spill";
inline constexpr const char* kVfIsolationParameter = "mcg_vf_isolation";
inline constexpr const char* kVfGroupsParameter = "mcg_vf_groups";
inline constexpr const char* kVfQpsParameter = "mcg_vf_qps";
inline constexpr const char* kStockSizeParameter = "log_num_mgm_entry_size";

// The kernel refuses a longer string as a parameter.
inline constexpr std::size_t kLongestString = 1024;

struct Parameter {
    enum class Type { integer, boolean, integers, bytes, string, text };

    std::string_view name;
    Type type;
    std::string_view takes;  // "8 to 11"
    bool (*in_range)(int) = nullptr;
    unsigned most_items = 1;
    bool only_ours = false;

    bool can_read(const std::optional<std::string>& value) const;
    bool accepts(const std::optional<std::string>& value) const;
    // Of a parameter that is given twice, every value must be readable. Ours must all be in range
    // too, while the stock driver checks only the last.
    bool refuses_load(const std::optional<std::string>& value, bool is_last) const {
        return is_last || only_ours ? !accepts(value) : !can_read(value);
    }
    // Of an integer or a boolean.
    std::optional<int> number(const std::optional<std::string>& value) const;
};

const Parameter* find_parameter(std::string_view name);
std::vector<std::string> parameter_names();

// The lowest and the highest value of one of mlx4_en's parameters, which resets any other.
std::optional<std::pair<int, int>> ethernet_parameter_range(std::string_view name);

// The number that a parameter ends up with, if it is set and readable.
std::optional<int> effective_number(const std::vector<Assignment>& assignments,
                                    std::string_view name);

// The first assignment with which the driver does not load.
const Assignment* refused_option(const std::vector<Assignment>& assignments);

// Whether num_vfs and probe_vf are readable, and fail the checks that the driver makes in a probe.
bool has_bad_vf_counts(const std::vector<Assignment>& assignments);

// The assignment that asks for device-managed flow steering, if that is the one that counts.
const Assignment* dmfs_request(const std::vector<Assignment>& assignments);

// The log of the entry size that these options ask for, or the default. Absent in DMFS.
std::optional<unsigned> requested_log_size(std::optional<int> size, std::optional<int> stock_size);

// "log_mcg_size=9", or the stock parameter for a size that only it takes.
std::string size_setting(unsigned log_size);

// The size whose groups hold exactly this many QPs.
std::optional<unsigned> log_size_of_qps(std::uint64_t qps_per_group);

}  // namespace mcg
