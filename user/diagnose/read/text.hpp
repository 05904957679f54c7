// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <ctime>
#include <optional>
#include <string>

#include "base/line_reader.hpp"
#include "diagnose/read/log_reader.hpp"

namespace mcg {

// Reads text that a user supplies. Each input may hold logs, listings of devices, modprobe.d files
// and kernel command lines, in any mix.
class TextReader {
public:
    explicit TextReader(std::optional<std::time_t> since = {})
        : since_(since), log_(facts_, {.since = since, .now = std::time(nullptr)}) {}
    TextReader(const TextReader&) = delete;
    TextReader& operator=(const TextReader&) = delete;

    // With is_conf_file, the name is the path of a file that modprobe would read, and its options
    // are those that libkmod finds. Throws bad_input for binary input and beyond the limits.
    void read(const std::string& name, const ByteSource& next, bool is_conf_file = false);
    Facts finish() &&;

private:
    std::optional<std::time_t> since_;
    Facts facts_;
    LogReader log_;
    OptionFacts options_;
};

}  // namespace mcg
