// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <utility>

#include "base/strings.hpp"
#include "mcgtool/doctor/examination.hpp"

namespace mcg {

inline std::vector<Finding> diagnose(std::string_view text) {
    Examination examination;
    examination.read("input", [&text] { return std::exchange(text, {}); });
    return examination.findings().sorted();
}

inline std::string ids_in(std::string_view text) {
    std::vector<std::string> ids;
    for (const Finding& finding : diagnose(text)) {
        ids.push_back(finding.id);
    }
    return join(ids, " ");
}

// All of a diagnosis that must not depend on how the text was saved.
inline std::string substance_of(std::string_view text) {
    std::string all;
    for (const Finding& finding : diagnose(text)) {
        all += join({finding.id, std::to_string(finding.count), finding.message, finding.fix}, " ");
    }
    return all;
}

inline std::string in_utf16(std::string_view ascii, bool big_endian) {
    std::string wide = big_endian ? "\xfe\xff" : "\xff\xfe";
    for (const char c : ascii) {
        wide += big_endian ? std::string{'\0', c} : std::string{c, '\0'};
    }
    return wide;
}

}  // namespace mcg
