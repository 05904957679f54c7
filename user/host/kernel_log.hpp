// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <optional>
#include <string>

#include "base/file_descriptor.hpp"

namespace mcg {

// The kernel's log, through /dev/kmsg. Reading it usually takes CAP_SYSLOG.
class KernelLog {
public:
    KernelLog();

    // The errno from opening it, or 0.
    int error() const { return error_; }
    int fd() const { return fd_.get(); }
    void skip_to_end() const { lseek(fd(), 0, SEEK_END); }

    // The next message as dmesg prints it, without waiting. Of what user space wrote, only
    // mcgtool's own lines are given.
    std::optional<std::string> next();
    // Of that message: 3 is an error.
    int level() const { return level_; }
    // Whether messages were overwritten unread since the last call.
    bool take_overrun() { return std::exchange(overrun_, false); }

private:
    FileDescriptor fd_;
    int error_;
    int level_ = 0;
    bool overrun_ = false;
};

}  // namespace mcg
