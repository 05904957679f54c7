// SPDX-License-Identifier: GPL-2.0-only
#include "cx3emu/transport/options.hpp"

#include <fmt/format.h>

#include <limits>

#include "cx3emu/transport/settings_text.hpp"

namespace cx3 {
namespace {

constexpr size_t kMaxCards = 16;

int parse_descriptor(std::string_view what, std::string_view text) {
    const uint64_t number = parse_number(what, text);
    if (number > std::numeric_limits<int>::max()) {
        throw BadRequest(fmt::format("{}: {} is too large for a descriptor", what, number));
    }
    return static_cast<int>(number);
}

Options::CardOptions parse_card(std::string_view text) {
    constexpr std::string_view kPrefix = "fd=";
    if (!text.starts_with(kPrefix)) {
        throw BadRequest(fmt::format("--card must start with fd=N, not {}", quoted(text)));
    }
    text.remove_prefix(kPrefix.size());
    const size_t comma = std::min(text.find(','), text.size());
    return {parse_descriptor("fd", text.substr(0, comma)), with_settings({}, text.substr(comma))};
}

}  // namespace

Options Options::parse(std::span<const std::string_view> arguments) {
    Options options;
    for (size_t i = 0; i < arguments.size(); i += 2) {
        const std::string_view name = arguments[i];
        if (name == "-h" || name == "--help") {
            options.help = true;
            return options;
        }
        if (name != "--qtest-fd" && name != "--control-fd" && name != "--guests-fd" &&
            name != "--card") {
            throw BadRequest(fmt::format("unknown option {}; try --help", quoted(name)));
        }
        if (i + 1 == arguments.size()) {
            throw BadRequest(fmt::format("{} needs a value", name));
        }
        if (name == "--card") {
            options.cards.push_back(parse_card(arguments[i + 1]));
        } else if (name == "--guests-fd") {
            options.guests_fd = parse_descriptor(name, arguments[i + 1]);
        } else {
            (name == "--qtest-fd" ? options.qtest_fd : options.control_fd) =
                parse_descriptor(name, arguments[i + 1]);
        }
    }
    if (options.qtest_fd < 0 || options.cards.empty()) {
        throw BadRequest("--qtest-fd and at least one --card are required; try --help");
    }
    if (options.cards.size() > kMaxCards) {
        throw BadRequest(fmt::format("at most {} cards", kMaxCards));
    }
    return options;
}

}  // namespace cx3
