// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include "mcgtool/peer_options.hpp"

namespace mcg {

// One size, and for mcast one number of members.
struct BenchPoint {
    Request request;
    Measurement found;
    Verdict verdict;
};

// One point is shown in full, and several as a table. With `chart`, mcast gets bars too.
Record bench_report(const std::string& port, const std::optional<IpAddress>& peer,
                    const std::vector<BenchPoint>& points, bool chart);

}  // namespace mcg
