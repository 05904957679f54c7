// SPDX-License-Identifier: GPL-2.0-only
// The options in modprobe.d and on the kernel's command line.
#include <fmt/format.h>

#include <algorithm>

#include "base/strings.hpp"
#include "diagnose/judge/case.hpp"
#include "mcg/parameters.hpp"
#include "mlx4_mcg_size.h"

namespace mcg {
namespace {

using Assignments = std::vector<Assignment>;

// Options of MLNX_OFED's mlx4_core that the kernel's has never had
constexpr std::string_view kVendorOptions[] = {
    "block_loopback",    "enable_sys_tune",     "enable_vfs_qos", "fast_drop",
    "high_rate_steer",   "ingress_parser_mode", "log_num_cq",     "log_num_mpt",
    "log_num_mtt",       "log_num_qp",          "log_num_srq",    "log_rdmarc_per_qp",
    "mlx4_en_only_mode", "roce_mode",           "rr_proto",       "set_4k_mtu",
    "ud_gid_type",
};

// The option that a mistyped one meant. With a value, it is only ever one that then loads.
std::optional<std::string> meant_option(const KernelArgument& typed, Assignments others) {
    std::erase_if(others,
                  [](const Assignment& each) { return !find_parameter(each.argument.name); });
    const bool counts_were_right = !has_bad_vf_counts(others);
    std::vector<std::string> names = parameter_names();
    std::erase_if(names, [&](const std::string& name) {
        Assignments mended = others;
        mended.push_back({{name, typed.value}});
        return last_assignment(others, name) != nullptr ||
               (typed.value && !find_parameter(name)->accepts(typed.value)) ||
               (counts_were_right && has_bad_vf_counts(mended));
    });
    // A word of the name may have been left out.
    const auto words = split(typed.name, "_");
    const auto longer = std::ranges::find_if(names, [&words](const std::string& name) {
        const auto all = split(name, "_");
        return words.size() + 1 == all.size() && words.size() > 2 &&
               std::ranges::all_of(words, [&all](auto word) { return includes(all, word); });
    });
    return longer != names.end() ? *longer : nearest_word(typed.name, names);
}

// The remark goes with each finding.
void judge_names(const Case& c, const Assignments& options, const std::string& remark) {
    constexpr std::size_t kMostNames = 32;
    std::vector<std::string> judged;
    const Assignment* comment = nullptr;
    for (const Assignment& each : options) {
        const std::string& name = each.argument.name;
        const bool in_comment =
            comment != nullptr && comment->source == each.source && comment->line == each.line;
        if (find_parameter(name) != nullptr || in_comment) {
            continue;
        }
        comment = name.starts_with('#') ? &each : comment;
        const auto is_logged = [&name](const auto& complaint) {
            return complaint.first.trouble == Trouble::unknown_option && complaint.second.seen() &&
                   includes(complaint.first.blanks, Blanks::value_type("OPTION", name));
        };
        if (includes(judged, name) || judged.size() == kMostNames ||
            (c.host.cards.contains("") &&
             std::ranges::any_of(c.host.cards.at("").complaints, is_logged))) {
            continue;
        }
        judged.push_back(name);
        const auto [trouble, blanks] = explain_unknown_option(kCoreModule, each.argument, options);
        c.report(trouble, {.blanks = blanks, .evidence = {evidence_of(each)}, .remark = remark});
    }
}

void judge_values(const Case& c, const Assignments& options, const std::string& remark) {
    for (const std::string& name : parameter_names()) {
        const Parameter& parameter = *find_parameter(name);
        const Assignment* last = last_assignment(options, name);
        const auto refused = std::ranges::find_if(options, [&](const Assignment& each) {
            return each.argument.name == name &&
                   parameter.refuses_load(each.argument.value, &each == last);
        });
        if (refused != options.end()) {
            Particulars about = explain_refused_value(refused->argument);
            about.evidence = {evidence_of(*refused)};
            about.remark = remark;
            if (c.host.live && c.host.live->installation.is_wanted) {
                about.severity = Severity::warning;
                about.remark = "At boot the stock driver is loaded in its place.";
            }
            c.report(Trouble::option_out_of_range, std::move(about));
        }
    }
}

void judge_repeats(const Case& c, const Assignments& options) {
    for (const std::string& name : parameter_names()) {
        Assignments uses = options;
        std::erase_if(uses, [&name](const Assignment& each) { return each.argument.name != name; });
        if (uses.size() < 2) {
            continue;
        }
        const Parameter& parameter = *find_parameter(name);
        const KernelArgument& last = uses.back().argument;
        const auto number = parameter.number(last.value);
        const bool agree = std::ranges::all_of(uses, [&](const Assignment& use) {
            return number ? parameter.number(use.argument.value) == number : use.argument == last;
        });
        // The first two, and always the one that wins.
        std::vector<Evidence> evidence = {evidence_of(uses[0]), evidence_of(uses[1])};
        if (uses.size() > 2) {
            evidence.push_back(evidence_of(uses.back()));
        }
        c.report(Trouble::duplicate_option,
                 {.blanks = {{"OPTION", name},
                             {"NUMBER", std::to_string(uses.size())},
                             {"VALUE", last.value.value_or("1")}},
                  .evidence = evidence,
                  .severity = agree ? Severity::info : Severity::warning,
                  .remark = agree ? "All the values are the same." : ""});
    }
}

const Assignment* accepted(const Assignments& options, std::string_view name) {
    const Assignment* last = last_assignment(options, name);
    return last != nullptr && find_parameter(name)->accepts(last->argument.value) ? last : nullptr;
}

// Of those that are there, and each line once.
std::vector<Evidence> lines_of(std::initializer_list<const Assignment*> options) {
    std::vector<Evidence> lines;
    for (const Assignment* each : options) {
        if (each != nullptr && (lines.empty() || lines.back().text != evidence_of(*each).text)) {
            lines.push_back(evidence_of(*each));
        }
    }
    return lines;
}

void judge_combinations(const Case& c, const Assignments& options) {
    const Assignment* stock = accepted(options, kStockSizeParameter);
    const Assignment* size = accepted(options, kSizeParameter);
    const auto number = [&options](const char* name) {
        return std::to_string(effective_number(options, name).value_or(0));
    };
    if (sizes_dmfs(options)) {
        c.report(Trouble::dmfs_ignores_size,
                 {.evidence = lines_of({stock, size, accepted(options, kEntriesParameter)})});
    } else if (stock != nullptr && size != nullptr && !stock_has_same_size(options)) {
        c.report(Trouble::sizes_differ, {.blanks = {{"SIZE", number(kSizeParameter)},
                                                    {"OTHER", number(kStockSizeParameter)}},
                                         .evidence = lines_of({stock, size})});
    }
    if (has_bad_vf_counts(options)) {
        c.report(
            Trouble::bad_vf_counts,
            {.evidence = lines_of({accepted(options, "num_vfs"), accepted(options, "probe_vf")})});
    }
    for (const std::string& item : per_card_items(options)) {
        if (!parse_card_setting(item)) {
            c.report(Trouble::bad_card_setting,
                     {.blanks = {{"ITEM", item}},
                      .evidence = lines_of({last_assignment(options, kPerCardParameter)})});
        }
    }
}

void judge_other_module(const Case& c, const std::string& module, const Assignment& option) {
    const KernelArgument& argument = option.argument;
    if (const auto range = ethernet_parameter_range(argument.name); !range) {
        const auto [trouble, blanks] = explain_unknown_option(module, argument);
        c.report(trouble, {.blanks = blanks, .evidence = {evidence_of(option)}});
    } else if (const auto value = kernel_integer(argument.value.value_or(""));
               value && (*value < range->first || *value > range->second)) {
        c.report(Trouble::option_reset, {.blanks = {{"OPTION", argument.name},
                                                    {"LOWEST", std::to_string(range->first)},
                                                    {"HIGHEST", std::to_string(range->second)}},
                                         .evidence = {evidence_of(option)}});
    }
}

}  // namespace

bool stock_has_same_size(const Assignments& assignments) {
    const auto size = effective_number(assignments, kSizeParameter);
    return size &&
           size ==
               effective_number(assignments, kStockSizeParameter).value_or(MLX4_MCG_STOCK_LOG_SIZE);
}

bool sizes_dmfs(const Assignments& assignments) {
    return accepted(assignments, kStockSizeParameter) != nullptr &&
           dmfs_request(assignments) != nullptr &&
           (accepted(assignments, kSizeParameter) != nullptr ||
            accepted(assignments, kEntriesParameter) != nullptr);
}

std::pair<Trouble, Blanks> explain_unknown_option(const std::string& module,
                                                  const KernelArgument& option,
                                                  const Assignments& others) {
    const Parameter* known = find_parameter(option.name);
    Blanks blanks{{"MODULE", module}, {"OPTION", option.name}};
    if (module != kCoreModule) {
        if (known == nullptr || (option.value && !known->accepts(option.value))) {
            return {Trouble::unknown_option, blanks};
        }
        blanks.emplace_back("VALUES", known->takes);
        return {Trouble::option_of_wrong_module, blanks};
    }
    if (known != nullptr) {
        return {known->only_ours ? Trouble::option_ignored_by_stock : Trouble::option_with_blanks,
                blanks};
    }
    if (option.name.starts_with('#')) {
        return {Trouble::comment_among_options, {}};
    }
    if (includes(kVendorOptions, option.name)) {
        return {Trouble::vendor_option, blanks};
    }
    const auto meant = meant_option(option, others);
    if (!meant) {
        return {Trouble::unknown_option, blanks};
    }
    blanks.emplace_back("OTHER", *meant);
    blanks.emplace_back("VALUES", find_parameter(*meant)->takes);
    return {Trouble::mistyped_option, blanks};
}

Particulars explain_refused_value(const KernelArgument& option) {
    const Parameter* parameter = find_parameter(option.name);
    const std::string value = option.value.value_or("");
    const auto number = kernel_integer(value);
    Particulars about{
        .blanks = {{"SETTING", option.text()},
                   {"OPTION", option.name},
                   {"VALUES", parameter != nullptr ? std::string(parameter->takes)
                                                   : "what 'modinfo -p mlx4_core' says"}}};
    if (option.name == kStockSizeParameter && number.value_or(0) < -7) {
        about.advice = "Lower values are for the vendor's driver. Remove it, or write -1 for DMFS.";
    } else if (option.name == kSizeParameter && number == MLX4_MCG_STOCK_LOG_SIZE_MAX) {
        about.advice = "For 505 to 1016 QPs, write the stock log_num_mgm_entry_size=12 instead.";
    } else if (value.size() > 1 && value[0] == '0' && parse_unsigned(value)) {
        about.advice = "The kernel reads a number that starts with 0 as octal.";
    }
    return about;
}

void judge_options(const Case& c) {
    const OptionFacts& facts = c.host.options;
    for (const Assignment& each : facts.misread) {
        c.report(Trouble::misread_conf, {.evidence = {evidence_of(each)}});
    }
    for (const Assignment& each : facts.blacklists) {
        c.report(Trouble::blacklisted, {.evidence = {evidence_of(each)}});
    }
    // The vendor's driver has other options, and takes other values.
    if (c.host.live && c.host.live->loaded == Driver::vendor) {
        return;
    }
    judge_names(c, facts.assignments, "");
    judge_values(c, facts.assignments, "");
    judge_repeats(c, facts.assignments);
    judge_combinations(c, facts.assignments);
    const std::string once_mended = "That will be so once the file is mended.";
    judge_names(c, facts.meant, once_mended);
    judge_values(c, facts.meant, once_mended);
    for (const auto& [module, option] : facts.of_other_modules) {
        judge_other_module(c, module, option);
    }
}

}  // namespace mcg
