// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <utility>

#include "base/strings.hpp"
#include "diagnose/judge.hpp"
#include "diagnose/read/text.hpp"

namespace mcg {

inline Facts facts_in(std::string_view text) {
    TextReader reader;
    reader.read("input", [&text] { return std::exchange(text, {}); });
    return std::move(reader).finish();
}

inline std::vector<Finding> diagnose(std::string_view text) {
    return judge(facts_in(text));
}

// "error group-full, info no-card"
inline std::string verdict_on(const Facts& facts, const Criteria& criteria = {}) {
    std::vector<std::string> all;
    for (const Finding& finding : judge(facts, criteria)) {
        all.push_back(std::string(to_string(finding.severity)).append(" ").append(finding.id));
    }
    return join(all, ", ");
}

inline std::string ids_in(std::string_view text) {
    std::vector<std::string> ids;
    for (const Finding& finding : diagnose(text)) {
        ids.emplace_back(finding.id);
    }
    return join(ids, " ");
}

// All of a diagnosis that must not depend on how the text was saved.
inline std::string substance_of(std::string_view text) {
    std::string all;
    for (const Finding& finding : diagnose(text)) {
        all += join(
            {std::string(finding.id), std::to_string(finding.count), finding.cause, finding.fix},
            " ");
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
