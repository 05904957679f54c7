// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

namespace mcg {

// cannot_run has the value of kselftest's skip.
enum class ExitStatus { holds = 0, does_not_hold = 1, bad_usage = 2, cannot_run = 4 };

// Ends the command. The message is shown to the user and the status becomes the exit status.
class Error : public std::runtime_error {
public:
    Error(ExitStatus status, const std::string& message)
        : std::runtime_error(message), status_(status) {}

    ExitStatus status() const { return status_; }

private:
    ExitStatus status_;
};

// The C library's text for an errno value. Safe in any thread.
std::string errno_text(int error_number);

// "CALL failed: CAUSE. ADVICE", where the advice is a sentence that says what to do.
Error call_failed(ExitStatus status, std::string_view call, int error_number,
                  std::string_view advice);

}  // namespace mcg
