// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "lib/text/line_reader.hpp"

namespace mcg {

// Passes lines on, and reads raw mail among them as a mail program shows it: quoted-printable is
// decoded, and the HTML copy of a plain part is left out. It takes no whole message, since what
// people paste is often a piece of one. A joined line has the number of its first part.
class MailReader {
public:
    explicit MailReader(LineReader::Sink sink);

    void add_line(std::string_view line, std::uint64_t number);
    void finish();

    // Whether it decoded an equals sign that no header had announced.
    bool guessed() const { return guessed_; }

private:
    void read_header(std::string_view line);
    bool decode(std::string_view line, std::uint64_t number);

    LineReader::Sink sink_;
    bool in_headers_ = false;
    bool quoted_printable_ = false;
    bool alternatives_ = false;
    bool after_plain_part_ = false;
    bool in_copy_ = false;
    bool guessed_ = false;
    std::string joined_;
    std::uint64_t joined_number_ = 0;
};

}  // namespace mcg
