// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include "diagnose/path/trace.hpp"
#include "mcgtool/output/record.hpp"

namespace mcg {

// The ladder of the listener that decides the verdict, the cause, and a line for each other.
Record describe(const net::Ip& group, const Trace& trace);

}  // namespace mcg
