// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "mcgtool/doctor/finding.hpp"

namespace mcg {

// What ibv_devinfo printed about one device.
struct DeviceInfo {
    std::optional<std::string> name;
    std::optional<std::uint64_t> part_id;
    std::optional<std::uint64_t> groups;
    std::optional<std::uint64_t> qps_per_group;
    Evidence evidence;

    bool is_mlx4() const;
    Finding capacity() const;
};

class DeviceInfoReader {
public:
    static constexpr std::string_view kPhrases[] = {
        "hca_id: {w}",
        "vendor_part_id: {n}",
        "max_mcast_grp: {n}",
        "max_mcast_qp_attach: {n}",
    };

    // The phrase is one of those, by its index.
    void add(std::size_t phrase, const std::string& field, Evidence evidence, Findings& findings);
    void end_device(Findings& findings);
    // Only what all the cards agree on.
    DeviceInfo described() const { return described_.value_or(DeviceInfo()); }

private:
    DeviceInfo device_;
    std::optional<DeviceInfo> described_;
};

}  // namespace mcg
