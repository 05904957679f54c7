// SPDX-License-Identifier: GPL-2.0-only
#include "diagnose/facts.hpp"

#include "base/strings.hpp"
#include "mcg/parameters.hpp"

namespace mcg {

std::optional<bool> ListedDevice::is_mlx4() const {
    // udev renames devices, so the part number decides.
    if (part_id) {
        return is_mlx4_part(*part_id);
    }
    if (name && !name->starts_with("ibp") && !name->starts_with("roce")) {
        return name->starts_with("mlx4");
    }
    if (qps_per_group) {
        return qps_per_group == 244U || log_size_of_qps(*qps_per_group);
    }
    return std::nullopt;
}

bool LivePort::has_link() const {
    return state == PortState::initializing || state == PortState::up ||
           std::ranges::any_of(interfaces, &LiveInterface::carrier);
}

Sightings CardFacts::complained(Trouble trouble) const {
    Sightings all;
    for (auto each = complaints.lower_bound({trouble});
         each != complaints.end() && each->first.trouble == trouble; ++each) {
        all.add(each->second);
    }
    return all;
}

std::optional<std::uint64_t> CardFacts::reset_count(const LiveHost& host) const {
    if (live && live->card.resets) {
        return live->card.resets;
    }
    return host.has_log ? std::optional(resets.sightings.count + resets.sightings.earlier)
                        : std::nullopt;
}

Sightings HostFacts::complained(Trouble trouble) const {
    Sightings all;
    for (const auto& [address, card] : cards) {
        all.add(card.complained(trouble));
    }
    return all;
}

void Facts::note(const std::string& remark) {
    constexpr std::size_t kMostNotes = 16;
    remember(notes, remark, kMostNotes);
}

}  // namespace mcg
