// SPDX-License-Identifier: GPL-2.0-only
#include "mcgtool/doctor/device_info.hpp"

#include <fmt/format.h>

#include <utility>

#include "base/strings.hpp"
#include "mcg/card.hpp"
#include "mcg/parameters.hpp"
#include "mlx4_mcg_size.h"

namespace mcg {

bool DeviceInfo::is_mlx4() const {
    // udev renames devices, so the part number decides.
    if (part_id) {
        return is_mlx4_part(*part_id);
    }
    if (name && !name->starts_with("ibp") && !name->starts_with("roce")) {
        return name->starts_with("mlx4");
    }
    return qps_per_group == 244U || log_size_of_qps(qps_per_group.value_or(0));
}

Finding DeviceInfo::capacity() const {
    Finding finding{"capacity", Severity::info};
    const auto size = log_size_of_qps(qps_per_group.value_or(0));
    const std::uint64_t entries = groups.value_or(0);
    if (!qps_per_group) {
        finding.message = "This is an mlx4 card, but the output leaves out its multicast limits.";
        finding.fix = "Run 'ibv_devinfo -v'.";
    } else if (!size) {
        finding.message = fmt::format(
            "{} QPs per group is no size of the driver's. The card is in DMFS, where the firmware "
            "sets the limit.",
            *qps_per_group);
        finding.fix = "To choose a size, remove the request for DMFS.";
    } else {
        finding.message = fmt::format("Size {}: {} QPs per group", *size, *qps_per_group);
        if (entries != 0 && entries <= 1U << MLX4_MCG_LOG_NUM_MAX) {
            finding.message +=
                fmt::format(", {}. Of {} groups, {} are guaranteed", bytes_text(entries << *size),
                            entries, mlx4_mcg_guaranteed_groups(static_cast<unsigned>(entries)));
        }
        finding.message += '.';
        finding.fix = "None, unless you need more: 'mcgtool plan --qps N --groups M'.";
    }
    finding.topic = finding.message;
    return std::move(finding).seen_in(evidence).on(name.value_or(""));
}

void DeviceInfoReader::add(std::size_t phrase, const std::string& field, Evidence evidence,
                           Findings& findings) {
    constexpr std::optional<std::uint64_t> DeviceInfo::*kNumbers[] = {
        nullptr, &DeviceInfo::part_id, &DeviceInfo::groups, &DeviceInfo::qps_per_group};
    const auto number = kNumbers[phrase];
    // Output that went through grep has no names, so a repeated field also starts a device.
    if (number == nullptr || device_.*number) {
        end_device(findings);
    }
    if (number == nullptr) {
        device_.name = field;
    } else {
        device_.*number = parse_unsigned(field);
    }
    device_.evidence = std::move(evidence);
}

void DeviceInfoReader::end_device(Findings& findings) {
    const DeviceInfo device = std::exchange(device_, {});
    if (!device.is_mlx4()) {
        return;
    }
    findings.add(device.capacity());
    if (log_size_of_qps(device.qps_per_group.value_or(0))) {
        const bool agrees = !described_ || (described_->qps_per_group == device.qps_per_group &&
                                            described_->groups == device.groups);
        described_ = agrees ? device : DeviceInfo();
    }
}

}  // namespace mcg
