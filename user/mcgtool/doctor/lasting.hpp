// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <vector>

#include "mcg/card_sizes.hpp"
#include "mcgtool/doctor/finding.hpp"

// Whether each card has the size that it will have after the next boot.
namespace mcg {

void check_sizes_last(const std::vector<CardSize>& sizes,
                      const std::vector<Assignment>& assignments, Findings& findings);

// Items of mcg_per_card that the driver ignores.
void check_card_settings(const std::vector<Assignment>& assignments, Findings& findings);

// Settings for an address at which the host has no such card.
std::vector<CardSetting> stray_card_settings(const std::vector<Assignment>& assignments,
                                             const Sysfs& root);
Finding no_such_card(const CardSetting& setting);

}  // namespace mcg
