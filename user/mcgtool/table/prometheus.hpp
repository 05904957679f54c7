// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <string>
#include <vector>

#include "mcgtool/table/state.hpp"

namespace mcg {

// The text exposition format. A figure that is not known has no sample.
std::string to_prometheus(const std::vector<TableState>& states);

}  // namespace mcg
