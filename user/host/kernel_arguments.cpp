// SPDX-License-Identifier: GPL-2.0-only
#include "host/kernel_arguments.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "base/regex.hpp"

namespace mcg {
namespace {

KernelArgument unquoted_argument(std::string_view word) {
    bool quoted = word.starts_with('"');
    word.remove_prefix(quoted ? 1 : 0);
    const std::size_t equals = word.find('=', 1);
    std::string_view last = equals == std::string_view::npos ? word : word.substr(equals + 1);
    if (equals != std::string_view::npos && last.starts_with('"')) {
        last.remove_prefix(1);
        quoted = true;
    }
    last.remove_suffix(quoted && last.ends_with('"') ? 1 : 0);
    if (equals == std::string_view::npos) {
        return {with_underscores(last)};
    }
    return {with_underscores(word.substr(0, equals)), std::string(last)};
}

}  // namespace

std::string KernelArgument::text() const {
    if (!value) {
        return name;
    }
    const bool has_blank = value->find_first_of(" \t\n\v\f\r") != std::string::npos;
    return name + "=" + (has_blank ? '"' + *value + '"' : *value);
}

std::string with_underscores(std::string_view name) {
    std::string plain(name);
    std::ranges::replace(plain, '-', '_');
    return plain;
}

std::vector<KernelArgument> split_kernel_arguments(std::string_view text) {
    static const Regex word(R"((?:[^\s\v"]|"[^"]*"?)+)");
    std::vector<KernelArgument> arguments;
    for (auto match = word.find(text); match && match->front() != "--"; match = word.find(text)) {
        arguments.push_back(unquoted_argument(match->front()));
        text.remove_prefix(match->front().end() - text.begin());
    }
    return arguments;
}

std::vector<KernelArgument> arguments_for_module(std::string_view command_line,
                                                 std::string_view module) {
    const std::string prefix = std::string(module) + ".";
    std::vector<KernelArgument> arguments = split_kernel_arguments(command_line);
    std::erase_if(arguments,
                  [&](const KernelArgument& each) { return !each.name.starts_with(prefix); });
    for (KernelArgument& argument : arguments) {
        argument.name.erase(0, prefix.size());
    }
    return arguments;
}

std::optional<int> kernel_integer(std::string_view text) {
    static const Regex shape(R"(^[-+]?(?:0[xX][[:xdigit:]]+|0[0-7]*|[1-9]\d*)$)");
    const long long number = std::strtoll(std::string(text).c_str(), nullptr, 0);
    return shape.occurs_in(text) && std::in_range<int>(number) ? std::optional<int>(number)
                                                               : std::nullopt;
}

std::optional<bool> kernel_boolean(std::string_view text) {
    static const Regex word("(?i)^(?:([yt1]|on)|[nf0]|of)");
    const auto match = word.find(text);
    return match ? std::optional(!match->at(1).empty()) : std::nullopt;
}

}  // namespace mcg
