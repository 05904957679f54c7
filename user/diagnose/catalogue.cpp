// SPDX-License-Identifier: GPL-2.0-only
#include "diagnose/catalogue.hpp"

#include <algorithm>
#include <set>

#include "base/regex.hpp"

namespace mcg {
namespace {

constexpr CatalogueEntry kCatalogue[] = {
#define TROUBLE(name, id, severity, course, sign, cause, fix) \
    {id, Severity::severity, Course::course, cause, fix},
#include "diagnose/catalogue/all.inc"
#undef TROUBLE
};

}  // namespace

const CatalogueEntry& entry_of(Trouble trouble) {
    return kCatalogue[static_cast<int>(trouble)];
}

std::vector<std::string> finding_ids() {
    std::set<std::string> ids;
    for (const CatalogueEntry& entry : kCatalogue) {
        ids.emplace(entry.id);
    }
    return {ids.begin(), ids.end()};
}

std::string filled(std::string_view text, const Blanks& blanks) {
    static const Regex blank(R"(\{([A-Z]+)\})");
    return blank.replace(text, [&blanks](const Regex::Match& match) {
        const auto given = std::ranges::find(blanks, match[1], &Blanks::value_type::first);
        return given != blanks.end() ? given->second : std::string(match[1]);
    });
}

std::string_view to_string(Severity severity) {
    constexpr std::string_view kNames[] = {"error", "warning", "info"};
    return kNames[static_cast<int>(severity)];
}

}  // namespace mcg
