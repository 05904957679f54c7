// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <random>
#include <vector>

#include "lib/multicast/stress_arena.hpp"
#include "lib/verbs/patience.hpp"

namespace mcg {

// Where a run's groups should hover.
struct StressBias {
    // The first so many groups stay near their limit.
    uint32_t crowded_groups = 0;
    // Whether the rest are mostly in use, which keeps the table full, or often empty.
    bool crowd_table = false;
};

// One thread's random walk. It alone touches the members that it is given.
class StressWorker {
public:
    StressWorker(StressArena& arena, StressBias bias, uint64_t seed);

    void adopt(Member member, uint32_t bank);
    // Stops at the deadline, or when the log holds `operations` in all.
    void work(uint64_t operations, Clock::time_point deadline);
    const StressLog& log() const { return log_; }

private:
    struct Share {
        uint32_t bank;
        std::vector<Member> members;
    };

    void take_step(uint64_t operations_left);
    uint32_t below(size_t bound) { return static_cast<uint32_t>(random_() % bound); }

    StressArena& arena_;
    StressBias bias_;
    std::mt19937_64 random_;
    std::vector<Share> shares_;
    StressLog log_;
};

}  // namespace mcg
