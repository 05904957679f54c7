// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <chrono>
#include <csignal>

#include "base/error.hpp"
#include "base/file_descriptor.hpp"

namespace mcg {

// A signal ended the run before it had a verdict. Unwinding gives everything back.
class Interruption : public Error {
public:
    Interruption()
        : Error(ErrorKind::unavailable, "interrupted before a result. Everything was released.") {}
};

// While one exists, SIGINT and SIGTERM ask the command to stop instead of ending the process.
// Create it before starting threads: they inherit the signal mask. Seeing a request does not
// consume it, so every thread sees it.
class StopSource {
public:
    StopSource();
    ~StopSource();
    StopSource(const StopSource&) = delete;
    StopSource& operator=(const StopSource&) = delete;

    // One system call: keep it out of a hot loop's every turn.
    bool requested() const { return wait_for(std::chrono::milliseconds(0)); }
    // Sleeps, and returns true as soon as a stop is requested.
    bool wait_for(std::chrono::milliseconds timeout) const;
    // Returns whether the descriptor became ready in time. Throws Interruption on a stop.
    bool await(int descriptor, short events, std::chrono::milliseconds timeout) const;
    void throw_if_requested() const { await(-1, 0, {}); }
    // Forgets the requests so far, for a command that has more to do after a stop.
    void acknowledge() const;
    // Readable once a stop is requested. For poll(); do not read it.
    int fd() const { return signals_.get(); }

private:
    sigset_t previous_mask_{};
    FileDescriptor signals_;
};

}  // namespace mcg
