// SPDX-License-Identifier: GPL-2.0-only
#include "mcgtool/output/console.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include "mcgtool/output/record.hpp"
#include "mcgtool/output/units.hpp"

namespace mcg {
namespace {

constexpr const char* kEraseLine = "\r\033[K";

std::string_view environment(const char* name) {
    const char* value = std::getenv(name);
    return value != nullptr ? value : "";
}

bool put(std::FILE* stream, std::string_view text) {
    const bool written = text.empty() || std::fwrite(text.data(), text.size(), 1, stream) == 1;
    return written && std::fflush(stream) == 0;
}

// The terminal's width, and colour unless NO_COLOR or TERM forbids it. Anything but a terminal
// gets 80 plain columns.
TextStyle style_for(std::FILE* stream) {
    TextStyle style;
    const int fd = fileno(stream);
    if (isatty(fd) == 0) {
        return style;
    }
    winsize size{};
    if (ioctl(fd, TIOCGWINSZ, &size) == 0 && size.ws_col != 0) {
        style.width = std::min<std::size_t>(size.ws_col, 100);  // longer lines are hard to read
    }
    style.colour = environment("NO_COLOR").empty() && environment("TERM") != "dumb";
    return style;
}

}  // namespace

Console::Console(OutputFormat format, std::FILE* out, std::FILE* err)
    : format_(format), out_(out), err_(err), style_(style_for(out)) {}

void Console::print(const Record& record) {
    if (json()) {
        write_json(record, format_.pretty, std::bind_front(&Console::write, this));
    } else {
        write(to_text(record, style_));
    }
}

void Console::print_line(const Record& record) {
    write(json() ? to_json(record) : to_text_line(record, style_));
}

void Console::write(std::string_view text) {
    if (!put(out_, text)) {
        throw call_failed(ErrorKind::unavailable, "writing to standard output", errno,
                          "Check where the output goes.");
    }
}

void Console::warn(std::string_view message) {
    const Record remark = Record().note("mcgtool: " + std::string(message));
    TextStyle style = style_for(err_);
    if (isatty(fileno(err_)) == 0) {
        style.width = std::string::npos;  // one line, for logs and grep
    }
    put(err_, to_text(remark, style));
}

void Console::fail(const Error& error) {
    warn(error.what());
    if (json()) {
        put(out_,
            to_json(Record()
                        .add_json("error", error.what())
                        .add_json("exit_status", static_cast<int>(exit_status_of(error.kind()))),
                    format_.pretty));
    }
}

Progress::~Progress() {
    if (drawn_) {
        std::fputs(kEraseLine, stderr);
    }
}

void Progress::update(std::uint64_t done) {
    if (!on_terminal_ || Clock::now() < next_draw_) {
        return;
    }
    next_draw_ = Clock::now() + kRedrawInterval;
    std::string amount = std::to_string(done);
    if (total_ != 0) {
        const Value gauge = bar(static_cast<double>(done), static_cast<double>(total_));
        amount = fmt::format("{} {} of {}", gauge.text(), done, total_);
    }
    const std::string line = escape_for_terminal(fmt::format("{} {} {}", activity_, amount, unit_));
    std::fputs((kEraseLine + line).c_str(), stderr);
    drawn_ = true;
}

}  // namespace mcg
