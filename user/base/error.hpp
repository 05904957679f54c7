// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>
#include <system_error>

namespace mcg {

// Peers exchange these numbers, so they must not change.
enum class ErrorKind {
    failed = 1,       // it was tried, and went wrong
    bad_input = 2,    // the request or a file is at fault
    unavailable = 4,  // this host lacks the device, the permission or the resource
};

// The message is written for the user: it names the cause and what to do.
class Error : public std::runtime_error {
public:
    Error(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}

    template <typename... Values>
    static Error failed(fmt::format_string<const Values&...> message, const Values&... values) {
        return {ErrorKind::failed, fmt::format(message, values...)};
    }
    template <typename... Values>
    static Error bad_input(fmt::format_string<const Values&...> message, const Values&... values) {
        return {ErrorKind::bad_input, fmt::format(message, values...)};
    }
    template <typename... Values>
    static Error unavailable(fmt::format_string<const Values&...> message,
                             const Values&... values) {
        return {ErrorKind::unavailable, fmt::format(message, values...)};
    }

    ErrorKind kind() const { return kind_; }

private:
    ErrorKind kind_;
};

// The C library's text for an errno value. Safe in any thread.
inline std::string errno_text(int error_number) {
    return std::generic_category().message(error_number);
}

// "CALL failed: CAUSE. ADVICE", where the advice is a sentence that says what to do.
inline Error call_failed(ErrorKind kind, std::string_view call, int error_number,
                         std::string_view advice) {
    return {kind, fmt::format("{} failed: {}. {}", call, errno_text(error_number), advice)};
}

}  // namespace mcg
