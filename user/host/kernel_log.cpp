// SPDX-License-Identifier: GPL-2.0-only
#include "host/kernel_log.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <array>
#include <cerrno>

#include "base/regex.hpp"
#include "base/strings.hpp"

namespace mcg {

KernelLog::KernelLog()
    : fd_(open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC)), error_(fd_ ? 0 : errno) {}

std::optional<std::string> KernelLog::next() {
    // PRIORITY,SEQUENCE,MICROSECONDS,FLAGS;MESSAGE. Above priority 7, the kernel did not write it.
    static const Regex record(R"(^(\d+),\d+,(\d+)[^;]*;(.*))");
    std::array<char, 8192> buffer;
    while (fd_) {
        const ssize_t size = read(fd(), buffer.data(), buffer.size());
        if (size < 0 && errno == EPIPE) {
            overrun_ = true;
            continue;
        }
        if (size <= 0) {
            break;
        }
        const auto match = record.find({buffer.data(), static_cast<std::size_t>(size)});
        if (!match) {
            continue;
        }
        const std::uint64_t priority = parse_unsigned(match->at(1)).value_or(0);
        if (priority <= 7 || match->at(3).starts_with("mcgtool: ")) {
            level_ = static_cast<int>(priority % 8);
            const std::uint64_t time = parse_unsigned(match->at(2)).value_or(0);
            return fmt::format("[{}.{:06}] {}", time / 1'000'000, time % 1'000'000, match->at(3));
        }
    }
    return std::nullopt;
}

}  // namespace mcg
