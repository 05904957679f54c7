// SPDX-License-Identifier: GPL-2.0-only
#include <fmt/format.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/regex.hpp"
#include "base/strings.hpp"
#include "mcg/card_sizes.hpp"
#include "mcg/parameters.hpp"
#include "mcgtool/config/config.hpp"

namespace mcg {
namespace {

constexpr std::string_view kSettingsHeader = "# Written by mcgtool. See mcgtool-config(8).\n";

const Parameter& managed_parameter(const std::string& name) {
    if (const std::vector<std::string> names = managed_parameters(); !includes(names, name)) {
        const auto meant = nearest_word(name, names);
        throw Error::bad_input("'{}' is not a setting. {}", name,
                               meant ? "Did you mean '" + *meant + "'?"
                                     : "The settings are " + join(names, ", ") + ".");
    }
    return *find_parameter(name);
}

// The items of every list of cards. Of two for the same card and name, the later stays.
std::vector<std::string> merged_lists(const std::vector<Assignment>& options) {
    std::vector<std::string> items;
    for (const Assignment& option : options) {
        const std::vector<std::string> later = per_card_items({option});
        for (const CardSetting& own : card_settings({option})) {
            const std::string start = own.address + "/" + own.name + "=";
            std::erase_if(items, [&start](const auto& item) { return item.starts_with(start); });
        }
        items.insert(items.end(), later.begin(), later.end());
    }
    return items;
}

}  // namespace

std::vector<std::string> managed_parameters() {
    return {kSizeParameter,       kEntriesParameter, kCacheParameter,
            kFullFilterParameter, kSpillParameter,   kVfIsolationParameter,
            kVfGroupsParameter,   kVfQpsParameter,   kStockSizeParameter};
}

std::vector<KernelArgument> parse_settings(const std::vector<std::string>& words) {
    std::vector<Assignment> given;
    std::vector<KernelArgument> settings;
    for (const std::string& word : words) {
        const std::size_t equals = word.find('=');
        const std::string name = with_underscores(word.substr(0, equals));
        if (name == kPerCardParameter) {
            throw Error::bad_input(
                "name the card instead, as in 'mcgtool config set mlx4_0 log_mcg_size=9'.");
        }
        const Parameter& parameter = managed_parameter(name);
        const std::string value = equals == std::string::npos ? "" : word.substr(equals + 1);
        if (!parameter.accepts(value)) {
            const bool too_large = name == kSizeParameter && kernel_integer(value) == 12;
            throw Error::bad_input("{} takes {}, not '{}'. {}", name, parameter.takes, value,
                                   too_large ? "For 1016 QPs, set " + size_setting(12) + "."
                                             : "Write " + name + "=VALUE.");
        }
        if (last_assignment(given, name) != nullptr) {
            throw Error::bad_input("{} is given more than once.", name);
        }
        settings.push_back({name, std::to_string(parameter.number(value).value_or(0))});
        given.push_back({settings.back()});
    }
    const auto size = effective_number(given, kSizeParameter);
    if (size && effective_number(given, kStockSizeParameter).value_or(*size) != *size) {
        throw Error::bad_input("{} and {} disagree. Give one of them.", kSizeParameter,
                               kStockSizeParameter);
    }
    return settings;
}

std::vector<std::string> parse_setting_names(const std::vector<std::string>& words) {
    std::vector<std::string> names;
    names.reserve(words.size());
    for (const std::string& word : words) {
        const std::string name = with_underscores(word);
        names.emplace_back(name == kPerCardParameter ? name : managed_parameter(name).name);
    }
    if (names.empty()) {
        names = managed_parameters();
        names.emplace_back(kPerCardParameter);
    }
    return names;
}

// As modprobe reads it: a backslash joins the next line, or else just disappears.
Settings::Settings(std::string_view content) {
    static const Regex next_line(R"((?s)^(?:\\.?|[^\\\n])*\n?)");
    static const Regex start(R"(^[ \t]*options[ \t]+mlx4[-_]core)");
    static const Regex next_word(R"(^((?:\\\n)*[ \t\r](?:[ \t\r]|\\\n)*))"
                                 R"(((?:(?:\\\n)*(?:"(?:\\\n|[^"\n])*"?|\\.|[^\s"\\]))+))");
    static const Regex backslash(R"(\\\n|\\(.))");
    while (const auto found = content.empty() ? std::nullopt : next_line.find(content)) {
        std::string_view rest = found->front();
        content.remove_prefix(rest.size());
        Line& line = lines_.emplace_back();
        if (const auto directive = start.find(rest)) {
            line.start = directive->front();
            rest.remove_prefix(line.start.size());
            while (const auto word = next_word.find(rest)) {
                const std::string spelling(word->at(2));
                const auto options = split_kernel_arguments(backslash.replace(spelling, R"(\1)"));
                line.words.push_back({std::string(word->at(1)), spelling,
                                      options.empty() ? KernelArgument() : options.front()});
                rest.remove_prefix(word->front().size());
            }
        }
        line.end = rest;
    }
}

std::vector<KernelArgument> Settings::options() const {
    std::vector<KernelArgument> all;
    for (const Line& line : lines_) {
        for (const Word& word : line.words) {
            all.push_back(word.option);
        }
    }
    return all;
}

std::optional<std::string> Settings::content() const {
    std::string text;
    for (const Line& line : lines_) {
        text += line.start;
        for (const Word& word : line.words) {
            text += word.gap + word.spelling;
        }
        text += line.end;
    }
    return text.empty() || text == kSettingsHeader ? std::nullopt : std::optional(text);
}

void Settings::set(const std::vector<KernelArgument>& wanted,
                   const std::vector<Assignment>& others) {
    const auto names = transformed(wanted, &KernelArgument::name);
    for (const KernelArgument& argument : wanted) {
        put(argument);
    }
    if (includes(names, kStockSizeParameter) && !includes(names, kSizeParameter)) {
        erase(kSizeParameter);  // it would win
    }
    if (number(kStockSizeParameter).value_or(1) <= 0) {
        return;
    }
    if (dmfs_request(others) != nullptr) {
        erase(kStockSizeParameter);
    } else if (const auto size = number(kSizeParameter)) {
        put({kStockSizeParameter, std::to_string(*size)});
    }
}

void Settings::unset(const std::vector<std::string>& names) {
    for (const std::string& name : names) {
        if (name == kSizeParameter && number(name) == number(kStockSizeParameter)) {
            erase(kStockSizeParameter);
        }
        erase(name);
    }
}

void Settings::change_card(const std::string& address, const std::vector<KernelArgument>& wanted,
                           const std::vector<std::string>& unwanted,
                           const std::vector<Assignment>& others) {
    const auto ours = with_settings({}, "", options());
    const auto lists = std::ranges::count(
        ours, kPerCardParameter, [](const Assignment& each) { return each.argument.name; });
    std::vector<std::string> items =
        lists != 0 || wanted.empty() ? merged_lists(ours) : per_card_items(others);
    const auto before = items;
    const auto start_of = [&address](const std::string& name) {
        return address + "/" + name + "=";
    };
    for (const std::string& name : unwanted) {
        std::erase_if(items, [&](const auto& item) { return item.starts_with(start_of(name)); });
    }
    for (const auto& [name, value] : wanted) {
        const std::string start = start_of(name);
        const auto is_this = [&start](const auto& item) { return item.starts_with(start); };
        if (std::ranges::none_of(items, is_this)) {
            items.push_back(start);
        }
        std::ranges::replace_if(items, is_this, start + value.value_or(""));
    }
    const std::string list = join(items, ",");
    if (!wanted.empty() && list.size() > kLongestString) {
        throw Error::bad_input(
            "{} would be longer than the kernel's limit of {} characters. Set "
            "the commonest size for all cards, and unset it for each.",
            kPerCardParameter, kLongestString);
    }
    if (items != before || !wanted.empty()) {
        if (items.empty() || lists > 1) {
            erase(kPerCardParameter);
        }
        if (!items.empty()) {
            put({kPerCardParameter, list});
        }
    }
}

std::optional<int> Settings::number(std::string_view name) const {
    return effective_number(with_settings({}, "", options()), name);
}

void Settings::erase(std::string_view name) {
    const auto is_named = [name](const Word& word) { return word.option.name == name; };
    for (Line& line : lines_) {
        if (std::erase_if(line.words, is_named) != 0 && line.words.empty()) {
            line = {};
        }
    }
}

void Settings::put(const KernelArgument& argument) {
    const Word added{" ", argument.text(), argument};
    bool replaced = false;
    Line* ours = nullptr;
    std::size_t place = 0;
    for (Line& line : lines_) {
        bool in_comment = false;
        for (std::size_t i = 0; i < line.words.size(); ++i) {
            Word& word = line.words[i];
            in_comment |= word.spelling.starts_with('#');
            if (word.option.name == argument.name) {
                word = {word.gap, added.spelling, argument};
                replaced = true;
            } else if (!in_comment && includes(managed_parameters(), word.option.name) &&
                       !contains(word.spelling, "\"")) {
                ours = &line;
                place = i + 1;
            }
        }
    }
    if (replaced) {
        return;
    }
    // The list of cards is long enough for a line of its own.
    if (ours != nullptr && argument.name != kPerCardParameter) {
        ours->words.insert(ours->words.begin() + static_cast<std::ptrdiff_t>(place), added);
        return;
    }
    if (lines_.empty()) {
        lines_.push_back({.end = std::string(kSettingsHeader)});
    }
    // Ours comes first, so that a stray quote or backslash in the rest cannot swallow it.
    lines_.insert(lines_.begin() + (lines_.front().end == kSettingsHeader ? 1 : 0),
                  {fmt::format("options {}", kCoreModule), {added}, "\n"});
}

std::vector<Assignment> with_settings(std::vector<Assignment> others, const std::string& path,
                                      const std::vector<KernelArgument>& options) {
    auto place = std::ranges::find_if(others, [](const Assignment& other) {
        return other.source == kCommandLineSource || base_name(other.source) > kSettingsFile;
    });
    for (const KernelArgument& option : options) {
        place = others.insert(place, {option, path}) + 1;
    }
    return others;
}

}  // namespace mcg
