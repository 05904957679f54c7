// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace mcg {

// Undoes what terminals, editors, mail and chat do to a line: colour codes, typographic quotes,
// dashes and spaces, invisible characters, and the escapes of HTML and syslog. A byte that is not
// UTF-8 is read as Windows-1252. Returns the line itself or a view of the scratch string.
std::string_view undo_paste(std::string_view line, std::string& scratch);

// The same for a small conf file, in any encoding and with any line ends. Its comments stay as they
// were written. Absent if it is not text.
std::optional<std::string> plain_text(std::string_view content);

}  // namespace mcg
