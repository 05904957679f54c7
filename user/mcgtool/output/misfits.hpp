// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <functional>
#include <utility>
#include <vector>

#include "mcg/card.hpp"
#include "mcgtool/output/record.hpp"

namespace mcg {

// A card's log_mcg_size and log_num_mcg.
using ShapeFor = std::function<std::pair<unsigned, unsigned>(const Card&)>;

// Warns of each card whose present use does not fit the shape that it is to get.
void add_misfits(Record& report, const std::vector<Card>& cards, const ShapeFor& shape_for);

}  // namespace mcg
