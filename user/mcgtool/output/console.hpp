// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <unistd.h>

#include <cstdio>
#include <string>
#include <string_view>

#include "base/clock.hpp"
#include "base/error.hpp"
#include "mcgtool/output/record.hpp"

namespace mcg {

// cannot_run has the value of kselftest's skip.
enum class ExitStatus { holds = 0, does_not_hold = 1, bad_usage = 2, cannot_run = 4 };

constexpr ExitStatus exit_status_of(ErrorKind kind) {
    return kind == ErrorKind::bad_input     ? ExitStatus::bad_usage
           : kind == ErrorKind::unavailable ? ExitStatus::cannot_run
                                            : ExitStatus::does_not_hold;
}

struct OutputFormat {
    bool json = false;
    bool pretty = false;
};

// What a command ends with.
struct Outcome {
    ExitStatus status = ExitStatus::holds;
    // Absent if the command has already printed through the console, as a stream does.
    std::optional<Record> report;
};

// Where results go, in the format that the user chose. Every call flushes.
class Console {
public:
    explicit Console(OutputFormat format, std::FILE* out = stdout, std::FILE* err = stderr);

    bool json() const { return format_.json; }

    void print(const Record& record);
    // One line in either format, for a stream of events.
    void print_line(const Record& record);
    // Text that is already in its final form.
    void write(std::string_view text);
    // A remark on standard error, in either format.
    void warn(std::string_view message);
    // On standard error and, with JSON, as {"error", "exit_status"} on standard output.
    void fail(const Error& error);

private:
    OutputFormat format_;
    std::FILE* out_;
    std::FILE* err_;
    TextStyle style_;
};

// A line on standard error that is redrawn as work advances and erased at the end. It is silent
// unless that is a terminal, and for work that ends at once. For one thread.
class Progress {
public:
    // A total of 0 means that it is not known.
    Progress(std::string activity, std::uint64_t total, std::string unit)
        : activity_(std::move(activity)), total_(total), unit_(std::move(unit)) {}
    ~Progress();
    Progress(const Progress&) = delete;
    Progress& operator=(const Progress&) = delete;

    // Cheap: it draws at most five times a second.
    void update(std::uint64_t done);

private:
    static constexpr std::chrono::milliseconds kRedrawInterval{200};

    std::string activity_;
    std::uint64_t total_;
    std::string unit_;
    bool on_terminal_ = isatty(STDERR_FILENO) != 0;
    bool drawn_ = false;
    Clock::time_point next_draw_ = Clock::now() + kRedrawInterval;
};

}  // namespace mcg
