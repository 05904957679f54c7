// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>
#include <functional>

#include "base/clock.hpp"

namespace mcg::verbs {

// Told how many steps of a long job are done. It may throw to end the job.
using ProgressHook = std::function<void(uint64_t steps)>;

// What a polling loop does when it finds nothing: it spins briefly, then yields the CPU, which the
// other end may need, then sleeps, and in the end gives up.
class PollBackoff {
public:
    explicit PollBackoff(Clock::duration limit) : limit_(limit) {}

    // The loop found work.
    void renew() { idle_turns_ = 0; }
    // The loop found none. Returns false once it has found none for the whole limit.
    bool wait();

private:
    Clock::duration limit_;
    uint64_t idle_turns_ = 0;
    Clock::time_point idle_since_;
    Clock::duration idle_for_{};
};

}  // namespace mcg::verbs
