// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <optional>

namespace cx3 {

using Duration = std::chrono::nanoseconds;

class Timer;

// The only clock that a card knows. Its owner moves it: by the wall clock, or by hand in a test.
class Timers {
public:
    Duration now() const { return now_; }
    std::optional<Duration> next_deadline() const;
    // Fires what is due. A timer started meanwhile waits for the next call, so this always ends.
    void advance_to(Duration now);

private:
    friend class Timer;
    using Queue = std::multimap<Duration, Timer*>;

    Duration now_{};
    Queue queue_;
};

// Fires once. Destroying it cancels it.
class Timer {
public:
    explicit Timer(Timers& timers) : timers_(timers) {}
    Timer(const Timer&) = delete;
    Timer& operator=(const Timer&) = delete;
    ~Timer() { cancel(); }

    void start(Duration delay, std::function<void()> action);
    void cancel();
    bool running() const { return running_; }

private:
    friend class Timers;

    Timers& timers_;
    bool running_ = false;
    Timers::Queue::iterator position_;
    std::function<void()> action_;
};

}  // namespace cx3
