// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "host/sysfs.hpp"
#include "mcg/card.hpp"

// Fills in a Card from sysfs, the module's netlink family and verbs.
namespace mcg {

bool is_up(const HostDevice& device, const Sysfs& sysfs = {});

// The mlx4_core that is loaded now.
Driver loaded_driver(const Sysfs& sysfs = {});

// A numeric or boolean parameter of the loaded mlx4_core, if it has one of that name.
std::optional<int> loaded_parameter(const std::string& name, const Sysfs& sysfs = {});

// Under another root, only sysfs is read.
Card read_card(const HostDevice& device, const Sysfs& sysfs = {});
std::vector<Card> read_mlx4_cards(const Sysfs& sysfs = {});

struct VerbsLimits {
    std::uint64_t qps_per_group;
    std::uint64_t groups;
};

// Adds what follows from verbs' limits and, on the stock driver, from its parameter.
Card with_inferences(Card card, std::optional<VerbsLimits> verbs);

}  // namespace mcg
