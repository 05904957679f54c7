// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

// Every trouble that can be found. An entry in catalogue/ reads
//
//     TROUBLE(name, "id", severity, course, "the line that shows it", "cause", "fix")
//
// Troubles that a script need not tell apart share an id. A word in braces, such as {OPTION}, is a
// blank that the judge fills. Documentation/conf.py makes the manual's tables of the same files.
namespace mcg {

enum class Severity { error, warning, info };

// A lasting trouble goes on until something is changed. A passing one happened at some moment.
enum class Course { lasting, passing };

enum class Trouble {
#define TROUBLE(name, ...) name,
#include "diagnose/catalogue/all.inc"
#undef TROUBLE
};

struct CatalogueEntry {
    std::string_view id;
    Severity severity;
    Course course;
    std::string_view cause;
    std::string_view fix;
};

// A blank's name, and its text.
using Blanks = std::vector<std::pair<std::string, std::string>>;

const CatalogueEntry& entry_of(Trouble trouble);
// Sorted, and each once.
std::vector<std::string> finding_ids();
// A blank that is not given keeps its name, as in "bridge fdb add MAC".
std::string filled(std::string_view text, const Blanks& blanks);
std::string_view to_string(Severity severity);

}  // namespace mcg
