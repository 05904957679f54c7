// SPDX-License-Identifier: GPL-2.0-only
#include "base/stop_source.hpp"

#include <poll.h>
#include <sys/signalfd.h>

#include <array>
#include <cerrno>

namespace mcg {

StopSource::StopSource() {
    sigset_t stopping;
    sigemptyset(&stopping);
    sigaddset(&stopping, SIGINT);
    sigaddset(&stopping, SIGTERM);
    signals_ = FileDescriptor(signalfd(-1, &stopping, SFD_NONBLOCK | SFD_CLOEXEC));
    if (!signals_) {
        throw call_failed(ErrorKind::unavailable, "signalfd", errno,
                          "Check the limit on open files (ulimit -n).");
    }
    pthread_sigmask(SIG_BLOCK, &stopping, &previous_mask_);
}

StopSource::~StopSource() {
    // A signal left pending would end the process before it prints its report.
    acknowledge();
    pthread_sigmask(SIG_SETMASK, &previous_mask_, nullptr);
}

void StopSource::acknowledge() const {
    signalfd_siginfo pending{};
    while (::read(fd(), &pending, sizeof pending) > 0) {
    }
}

bool StopSource::wait_for(std::chrono::milliseconds timeout) const {
    pollfd watched{fd(), POLLIN, 0};
    return poll(&watched, 1, static_cast<int>(std::max<long>(timeout.count(), 0))) > 0;
}

bool StopSource::await(int descriptor, short events, std::chrono::milliseconds timeout) const {
    std::array<pollfd, 2> watched{{{fd(), POLLIN}, {descriptor, events}}};
    poll(watched.data(), watched.size(), static_cast<int>(timeout.count()));
    if (watched[0].revents != 0) {
        throw Interruption();
    }
    return watched[1].revents != 0;
}

}  // namespace mcg
