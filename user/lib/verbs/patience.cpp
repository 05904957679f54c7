// SPDX-License-Identifier: GPL-2.0-only
#include "lib/verbs/patience.hpp"

#include <thread>

namespace mcg {
namespace {

constexpr uint64_t kSpinningTurns = 64;
constexpr auto kYieldingTime = std::chrono::milliseconds(20);
constexpr auto kNap = std::chrono::milliseconds(1);

void relax_cpu() {
#if defined(__x86_64__) || defined(__i386__)
    __builtin_ia32_pause();
#endif
}

}  // namespace

bool Patience::wait() {
    if (++idle_turns_ < kSpinningTurns) {
        relax_cpu();
        return true;
    }
    const Clock::time_point now = Clock::now();
    if (idle_turns_ == kSpinningTurns) {
        idle_since_ = now;
    }
    // Judged on the previous turn's time, so that a process that was itself held up polls again
    // before it gives up.
    const bool expired = idle_turns_ > kSpinningTurns && idle_for_ >= limit_;
    idle_for_ = now - idle_since_;
    if (is_drowsy()) {
        std::this_thread::sleep_for(kNap);
    } else {
        std::this_thread::yield();
    }
    return !expired;
}

bool Patience::is_drowsy() const {
    return idle_turns_ >= kSpinningTurns && idle_for_ >= kYieldingTime;
}

}  // namespace mcg
