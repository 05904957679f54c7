// SPDX-License-Identifier: GPL-2.0-only
#include "cx3emu/base/timers.hpp"

#include <algorithm>
#include <utility>

namespace cx3 {

std::optional<Duration> Timers::next_deadline() const {
    if (queue_.empty()) {
        return std::nullopt;
    }
    return queue_.begin()->first;
}

void Timers::advance_to(Duration now) {
    now_ = std::max(now_, now);
    while (!queue_.empty() && queue_.begin()->first <= now_) {
        Timer& timer = *queue_.begin()->second;
        timer.cancel();
        // The action may restart or destroy its timer.
        std::exchange(timer.action_, nullptr)();
    }
}

void Timer::start(Duration delay, std::function<void()> action) {
    cancel();
    action_ = std::move(action);
    position_ = timers_.queue_.emplace(timers_.now_ + std::max(delay, Duration(1)), this);
    running_ = true;
}

void Timer::cancel() {
    if (std::exchange(running_, false)) {
        timers_.queue_.erase(position_);
    }
}

}  // namespace cx3
