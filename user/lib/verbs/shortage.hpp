// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstddef>
#include <string_view>

#include "lib/report/error.hpp"

struct ibv_pd;

namespace mcg {

// A verbs object could not be created.
class Shortage : public Error {
public:
    enum class Cause { memlock, qp_limit, other };

    Shortage(Cause cause, std::string_view call, int error_number);

    Cause cause() const { return cause_; }

private:
    Cause cause_;
};

// The locked-memory limit and the device's own limits both give ENOMEM. This tells them apart by
// trying to pin as much memory as the failed call needed.
bool memlock_exhausted(ibv_pd* domain, int error_number, size_t bytes);

}  // namespace mcg
