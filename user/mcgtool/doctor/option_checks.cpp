// SPDX-License-Identifier: GPL-2.0-only

#include <fmt/format.h>

#include <algorithm>

#include "mcg/parameters.hpp"
#include "mcgtool/doctor/advice.hpp"
#include "mcgtool/doctor/lasting.hpp"
#include "mlx4_mcg_size.h"

namespace mcg {
namespace {

Finding duplicate_option(const KernelArgument& winner, std::size_t times, bool values_agree) {
    return {"duplicate-option", values_agree ? Severity::info : Severity::warning,
            fmt::format("{} is set {} times{}. The later value, {}, wins.", winner.name, times,
                        values_agree ? ", to the same value" : "", winner.value.value_or("1")),
            "Keep only that one. modprobe reads its files in the order of their names, and then "
            "the kernel "
            "command line.",
            winner.name};
}

Finding sizes_differ(int size, int stock_size) {
    return {"sizes-differ", Severity::info,
            fmt::format("log_mcg_size={} wins over log_num_mgm_entry_size={}, but the stock driver "
                        "would take {}.",
                        size, stock_size, stock_size),
            fmt::format("Set log_num_mgm_entry_size={} too, as 'mcgtool config set' does.", size)};
}

void check_names(const std::vector<Assignment>& assignments, Findings& findings) {
    const Assignment* comment = nullptr;
    for (const Assignment& each : assignments) {
        const bool in_comment =
            comment != nullptr && comment->source == each.source && comment->line == each.line;
        if (find_parameter(each.argument.name) != nullptr || in_comment) {
            continue;
        }
        if (each.argument.name.starts_with('#')) {
            comment = &each;
        }
        findings.add(unknown_option(each.argument, assignments).seen_in(evidence_of(each)));
    }
}

void check_values(const Parameter& parameter, const std::vector<Assignment>& uses,
                  Findings& findings) {
    for (const Assignment& use : uses) {
        if (parameter.refuses_load(use.argument.value, &use == &uses.back())) {
            findings.add(option_out_of_range(use.argument).seen_in(evidence_of(use)));
        }
    }
    if (uses.size() < 2) {
        return;
    }
    const KernelArgument& last = uses.back().argument;
    const auto number = parameter.number(last.value);
    const bool agree = std::ranges::all_of(uses, [&](const Assignment& use) {
        return number ? parameter.number(use.argument.value) == number : use.argument == last;
    });
    Finding finding = duplicate_option(last, uses.size(), agree);
    // The first two, and always the one that wins.
    for (std::size_t i = 0; i < uses.size(); ++i) {
        if (i < 2 || i + 1 == uses.size()) {
            finding.evidence.push_back(evidence_of(uses[i]));
        }
    }
    findings.add(std::move(finding));
}

void check_sizes_agree(const std::vector<Assignment>& assignments, Findings& findings) {
    const Assignment* stock = last_assignment(assignments, kStockSizeParameter);
    if (stock == nullptr || !find_parameter(kStockSizeParameter)->accepts(stock->argument.value)) {
        return;
    }
    const int stock_size = effective_number(assignments, kStockSizeParameter).value_or(0);
    for (const std::string_view name : {kSizeParameter, kEntriesParameter}) {
        const Assignment* ours = last_assignment(assignments, name);
        if (ours == nullptr || !find_parameter(name)->accepts(ours->argument.value)) {
            continue;
        }
        const int size = effective_number(assignments, name).value_or(0);
        if (stock_size <= 0) {
            findings.add(
                Finding(kDmfsIgnoresSize).seen_in(evidence_of(*stock)).seen_in(evidence_of(*ours)));
            return;
        }
        if (name == kSizeParameter && size != stock_size) {
            findings.add(sizes_differ(size, stock_size)
                             .seen_in(evidence_of(*stock))
                             .seen_in(evidence_of(*ours)));
        }
    }
}

void check_vf_counts(const std::vector<Assignment>& assignments, Findings& findings) {
    if (!has_bad_vf_counts(assignments)) {
        return;
    }
    Finding finding = kBadVfCounts;
    for (const char* name : {"num_vfs", "probe_vf"}) {
        if (const Assignment* given = last_assignment(assignments, name)) {
            finding.evidence.push_back(evidence_of(*given));
        }
    }
    findings.add(std::move(finding));
}

}  // namespace

Evidence evidence_of(const Assignment& assignment) {
    return {assignment.source, assignment.line, assignment.argument.text()};
}

bool stock_has_same_size(const std::vector<Assignment>& assignments) {
    const auto size = effective_number(assignments, kSizeParameter);
    return size &&
           size ==
               effective_number(assignments, kStockSizeParameter).value_or(MLX4_MCG_STOCK_LOG_SIZE);
}

void check_options(const std::vector<Assignment>& assignments, Findings& findings) {
    // As "config set" writes a size, the stock driver loses nothing by ignoring ours.
    if (stock_has_same_size(assignments)) {
        findings.drop("unknown-option", kSizeParameter);
    }
    check_names(assignments, findings);
    for (const std::string& name : parameter_names()) {
        std::vector<Assignment> uses = assignments;
        std::erase_if(uses, [&name](const Assignment& each) { return each.argument.name != name; });
        check_values(*find_parameter(name), uses, findings);
    }
    check_sizes_agree(assignments, findings);
    check_card_settings(assignments, findings);
    check_vf_counts(assignments, findings);
}

}  // namespace mcg
