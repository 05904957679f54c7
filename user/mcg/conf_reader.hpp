// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "host/modprobe.hpp"

namespace mcg {

// What a text appears to tell modprobe about mlx4_core.
struct ConfText {
    std::vector<Assignment> assignments;
    std::vector<Assignment> command_line;  // the last kernel command line in it
    std::vector<Assignment> blacklists;
    std::vector<std::pair<std::string, Assignment>> misplaced;  // ours, given to another module
    std::optional<Assignment> stray;  // one of the table's settings, but on no options line
    std::vector<std::string> notes;   // where the text had to be mended
    bool has_directive = false;       // for whichever module

    // A setting on which the text, as it appears, and libkmod's reading of it disagree.
    std::optional<Assignment> misread(const std::vector<Assignment>& real) const;
};

// Picks mlx4's options out of text that may hold a modprobe.d file or a kernel command line.
// libkmod cannot do this job: the text may be quoted, wrapped or mixed with a log. A clean file
// reads exactly as it does in libkmod.
class ConfReader {
public:
    explicit ConfReader(std::string source) : source_(std::move(source)) {}

    // Throws bad_input beyond 4096 options.
    void add_line(std::string_view line, std::uint64_t number);
    ConfText finish();

private:
    void start_line(std::string_view line, std::uint64_t number);
    void flush();
    void read_directive(std::string_view text);
    void read_command_line(std::string_view line, std::uint64_t number);

    std::string source_;
    ConfText found_;
    std::string last_;  // a directive or a comment, with the lines that go on with it
    std::uint64_t number_ = 0;
    bool is_open_ = false;  // later lines may still extend it
    std::uint64_t conf_lines_ = 0;
};

}  // namespace mcg
