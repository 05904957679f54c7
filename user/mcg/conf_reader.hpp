// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/plain_text.hpp"
#include "host/modprobe.hpp"

namespace mcg {

// What a text appears to tell modprobe about mlx4_core.
struct ConfText {
    std::vector<Assignment> assignments;
    std::vector<Assignment> blacklists;
    std::vector<std::pair<std::string, Assignment>> of_other_modules;  // mlx4_en's, or misplaced
    std::optional<Assignment> stray;  // one of the table's settings, but on no options line
    std::vector<std::string> notes;   // where it reads otherwise than modprobe would
    bool has_directive = false;       // for whichever module

    // A setting on which the text, as it appears, and libkmod's reading of it disagree.
    std::optional<Assignment> misread(const std::vector<Assignment>& real) const;
    // Gives libkmod's options, which have no lines, those of the text.
    std::vector<Assignment> quoted(std::vector<Assignment> real) const;
};

// Picks mlx4's options out of text that may hold a modprobe.d file.
// libkmod cannot do this job: the text may be quoted, wrapped or mixed with a log. A clean file
// reads exactly as it does in libkmod.
class ConfReader {
public:
    explicit ConfReader(std::string source) : source_(std::move(source)) {}

    // Returns whether it is part of a directive or a comment. Throws bad_input beyond 4096 options.
    bool add_line(const PastedLine& line);
    ConfText finish();

private:
    void start_line(const PastedLine& pasted);
    Assignment located(KernelArgument argument) const;
    void flush();
    void read_directive(std::string_view text);

    std::string source_;
    ConfText found_;
    std::string last_;  // a directive or a comment, with the lines that go on with it
    std::uint64_t number_ = 0;
    std::vector<std::pair<std::uint64_t, std::string>> raw_lines_;  // of that, by number
    bool is_open_ = false;  // later lines may still extend it
    std::uint64_t conf_lines_ = 0;
};

// Adds mlx4_core's options on a kernel command line, or on a piece of one. A log repeats the
// command line, and may cover several boots: the last one counts. Anything less than a whole one,
// such as an item of a list, adds to it.
void read_command_line(const PastedLine& line, const std::string& source,
                       std::vector<Assignment>& options);

}  // namespace mcg
