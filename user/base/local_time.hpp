// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <ctime>

namespace mcg {

// All zero for a time whose year no int holds.
inline std::tm local_time(std::time_t time) {
    std::tm parts{};
    return localtime_r(&time, &parts) != nullptr ? parts : std::tm{};
}

}  // namespace mcg
