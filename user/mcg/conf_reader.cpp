// SPDX-License-Identifier: GPL-2.0-only
#include "mcg/conf_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "base/regex.hpp"
#include "base/strings.hpp"
#include "mcg/parameters.hpp"

namespace mcg {
namespace {

constexpr std::size_t kMostOptions = 4096;

bool starts_with_directive(std::string_view text) {
    const std::string_view word = text.substr(0, text.substr(0, 10).find_first_of(" \t"));
    return word == "options" || word == "blacklist" || word == "alias" || word == "install" ||
           word == "remove" || word == "softdep";
}

// Where the line proper begins, after whatever a mail, a chat, cat -n or grep put before it.
std::size_t margin_length(std::string_view line) {
    static const Regex margin(R"(^([^#]*?[:\]>|`*+"'\d]\s*|\s*-\s*)(?:#.*)?options)");
    const std::size_t indent = std::min(line.find_first_not_of(" \t>|`"), line.size());
    const std::string_view text = line.substr(indent);
    const bool is_plain =
        text.starts_with('#') || starts_with_directive(text) || !contains(text, "options");
    const auto found = is_plain ? std::nullopt : margin.find(line);
    return found ? found->at(1).size() : indent;
}

// The lines of a file whose line ends became blanks. None if the text reads as a single line.
std::string flattened_lines(const std::string& text) {
    static const Regex line_start(
        R"(([^#:\s])\s+(#|options\s+\S+\s+\S+=|blacklist\s|alias\s|softdep\s|(?:install|remove)\s+\S+\s+/))");
    static const Regex whole_directive(
        R"((?m)\n(?:options\s+\S+(?: +\S+=(?:"[^"]*"|\S*))+|blacklist\s+\S+|(?:alias|softdep|install|remove) .*) *$)");
    const std::string lines = line_start.replace(text, "\\1\n\\2");
    return whole_directive.occurs_in(lines) ? lines : "";
}

std::optional<Assignment> first_missing(const std::vector<Assignment>& wanted,
                                        const std::vector<Assignment>& among) {
    for (const Assignment& each : wanted) {
        // Only free text can be meant to hold the characters that a paste leaves.
        const Parameter* parameter = find_parameter(each.argument.name);
        if (parameter != nullptr && parameter->type != Parameter::Type::text &&
            std::ranges::count(among, each.argument, &Assignment::argument) == 0) {
            return each;
        }
    }
    return std::nullopt;
}

}  // namespace

std::optional<Assignment> ConfText::misread(const std::vector<Assignment>& real) const {
    if (auto lost = first_missing(assignments, real)) {
        return lost;
    }
    return stray ? stray : first_missing(real, assignments);
}

std::vector<Assignment> ConfText::quoted(std::vector<Assignment> real) const {
    auto next = assignments.begin();
    for (Assignment& each : real) {
        auto same = std::find_if(next, assignments.end(), [&each](const Assignment& apparent) {
            return contains(each.argument.name, apparent.argument.name);
        });
        if (same != assignments.end()) {
            next = same + 1;
        } else if (next != assignments.begin()) {
            same = next - 1;
        } else {
            continue;
        }
        each.line = same->line;
        each.quote = same->quote;
    }
    return real;
}

bool ConfReader::add_line(const PastedLine& line) {
    // A mere indent may be the file's own, and then it separates two words.
    static const Regex margin(R"(^(?:\s*(?:[>|]|[^=]*:|\[.*?\])| +\d+\t)+ ?)");
    static const Regex reads_as_options(
        R"(^\s*[a-z\d_,=-]+(?:\s+[\w-]+=(?:"[^"]*"|\S)*)*(?:\s+[a-z\d_-]+)?\s*\\?$)");
    const std::string text = is_open_ ? margin.replace(std::string(line.plain), "") : "";
    if (is_open_ && last_.ends_with('\\')) {
        last_.replace(last_.size() - 1, 1, text);
    } else if (is_open_ && last_.starts_with("options") && !starts_with_directive(trimmed(text)) &&
               reads_as_options.occurs_in(text)) {
        last_ += "\n" + text;
    } else {
        flush();
        start_line(line);
    }
    if (is_open_ && raw_lines_.size() < kMostOptions) {
        raw_lines_.emplace_back(line.number, line.raw);
    }
    if (last_.size() > kLongestLine) {
        throw Error::bad_input("line {} of {} is continued beyond the limit of 1 MiB.", number_,
                               source_);
    }
    return is_open_;
}

ConfText ConfReader::finish() {
    flush();
    const std::string lines = conf_lines_ == 1 ? flattened_lines(last_) : "";
    if (!lines.empty()) {
        found_ = {.has_directive = true};
        found_.notes.push_back(fmt::format(
            "Line {} of {} was read as a file that has lost its line ends. If the file itself is "
            "one line, modprobe misreads it: give each directive and comment a line of its own.",
            number_, source_));
    }
    for (const std::string_view each : split(lines, "\n")) {
        read_directive(each);
    }
    return std::move(found_);
}

void ConfReader::start_line(const PastedLine& pasted) {
    const auto [line, raw, number] = pasted;
    const std::size_t margin = margin_length(line);
    std::string_view text = line.substr(margin);
    const bool directive = starts_with_directive(text);
    found_.has_directive |= directive;
    // A comment that ends in a backslash takes the next line with it.
    if (directive || text.starts_with('#')) {
        // A quotation ends the line, as in a sentence or in: echo "options ..." > FILE
        if (const auto lead = trimmed(line.substr(0, margin));
            lead.ends_with('"') || lead.ends_with('\'')) {
            text = text.substr(0, text.rfind(lead.back()));
        }
        is_open_ = true;
        last_ = text;
        number_ = number;
        raw_lines_.clear();
    } else if (number < kMostOptions && !found_.stray && !contains(text, "core.")) {
        static const Regex setting(
            R"((?:^|\s)((?:log.mcg.size|log.num.mcg|mcg.cache|mcg.full.filter|log.num.mgm.entry.size)=\S*))");
        if (const auto found = setting.find(text)) {
            found_.stray = {split_kernel_arguments(found->at(1)).front(), source_, number,
                            pasted.quote()};
        }
    }
}

// At the line that has its name, of those that make up the directive.
Assignment ConfReader::located(KernelArgument argument) const {
    for (const auto& [number, raw] : raw_lines_) {
        const std::size_t place = with_underscores(raw).find(argument.name);
        if (place != raw.npos) {
            return {std::move(argument), source_, number, PastedLine{raw, raw}.quote(place)};
        }
    }
    const std::string_view first = raw_lines_.front().second;
    return {std::move(argument), source_, number_, PastedLine{first, first}.quote()};
}

void ConfReader::flush() {
    // modprobe drops every backslash, and keeps the character after it.
    static const Regex backslash(R"(\\(.?))");
    if (std::exchange(is_open_, false)) {
        ++conf_lines_;
        last_ = backslash.replace(last_, R"(\1)");
        read_directive(last_);
    }
}

void ConfReader::read_directive(std::string_view text) {
    static const Regex blacklist(R"(^blacklist\s+mlx4[-_]core\b)");
    static const Regex options(R"(^options\s+(mlx4[-_]\w+))");
    // An assignment may have been wrapped to the next line. Any other word must be on the same.
    static const Regex word(R"(^\s+[\w-]+=(?:"[^"]*"|[^\s`])*|^[ \t]+[^\s`]+)");

    if (blacklist.occurs_in(text) && found_.blacklists.size() < kMostOptions) {
        found_.blacklists.push_back(located({"blacklist"}));
    }
    const auto start = options.find(text);
    if (!start) {
        return;
    }
    const std::string module = with_underscores(start->at(1));
    std::string words;
    std::string_view rest = text.substr(start->front().size());
    while (const auto next = word.find(rest)) {
        words.append(" ").append(trimmed(next->front()));
        rest.remove_prefix(next->front().size());
    }
    if (contains(text.substr(0, text.size() - rest.size()), "\n") &&
        found_.notes.size() < kMostOptions) {
        found_.notes.push_back(fmt::format(
            "Line {} of {} was read with the next as its wrapped end. If the file itself is broken "
            "there, modprobe ignores that part: end the line with a backslash.",
            number_, source_));
    }
    for (KernelArgument& argument : split_kernel_arguments(words)) {
        argument.name.resize(std::min<std::size_t>(argument.name.size(), 256));
        argument.value = argument.value ? argument.value->substr(0, 256) : argument.value;
        if (module == kCoreModule) {
            found_.assignments.push_back(located(std::move(argument)));
        } else if (contains(argument.name, "mcg") || argument.name == kStockSizeParameter ||
                   (module == "mlx4_en" && ethernet_parameter_range(argument.name))) {
            found_.of_other_modules.emplace_back(module, located(std::move(argument)));
        }
        if (found_.assignments.size() + found_.of_other_modules.size() > kMostOptions) {
            throw Error::bad_input("{} has more than the limit of {} options for mlx4_core.",
                                   source_, kMostOptions);
        }
    }
}

void read_command_line(const PastedLine& line, const std::string& source,
                       std::vector<Assignment>& options) {
    constexpr std::size_t kLongestCommandLine = 8192;
    // As in GRUB_CMDLINE_LINUX="..." and in the lists of TOML, YAML and Nix
    static const Regex punctuation(R"(,?(?:["'`\[\]]|\s|$),?)");
    static const Regex whole(R"(ommand line|BOOT_IMAGE|vmlinu|\broot=)");
    const std::string words =
        punctuation.replace(std::string(line.plain.substr(0, kLongestCommandLine)), " ");
    std::vector<KernelArgument> arguments = arguments_for_module(words, kCoreModule);
    std::erase_if(arguments,
                  [](const auto& each) { return !each.value || contains(each.name, "."); });
    if (!arguments.empty() && whole.occurs_in(line.plain)) {
        options.clear();
    }
    const auto earlier = transformed(options, &Assignment::argument);
    for (KernelArgument& argument : arguments) {
        if (!includes(earlier, argument) && options.size() < kMostOptions) {
            const std::size_t place = with_underscores(line.plain).find(argument.name);
            options.push_back({std::move(argument), source, line.number, line.quote(place)});
        }
    }
}

}  // namespace mcg
