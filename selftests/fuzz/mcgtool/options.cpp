// SPDX-License-Identifier: GPL-2.0-only
// What a user types or edits: mcgtool's command line, a kernel command line, a group's address,
// and mcgtool's own file in modprobe.d.
#include <cstdint>
#include <cstdlib>

#include "base/strings.hpp"
#include "mcg/group_address.hpp"
#include "mcg/parameters.hpp"
#include "mcgtool/cli/command.hpp"
#include "mcgtool/commands.hpp"
#include "mcgtool/config/config.hpp"

namespace {

template <typename Parse>
void may_refuse(Parse parse) {
    try {
        parse();
    } catch (const mcg::Error& error) {
        if (error.kind() != mcg::ErrorKind::bad_input) {
            std::abort();
        }
    }
}

// Whatever the file held, the new setting must be the one that a reader finds.
void set_in(std::string_view file) {
    mcg::Settings settings(file);
    settings.set({{mcg::kEntriesParameter, "15"}}, {});
    const mcg::Settings reread(settings.content().value_or(""));
    const auto assignments = mcg::with_settings({}, "", reread.options());
    if (mcg::effective_number(assignments, mcg::kEntriesParameter) != 15) {
        std::abort();
    }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    mcg::cli::Command root = mcg::mcgtool_command();
    const std::string text(reinterpret_cast<const char*>(data), size);
    const auto pieces = mcg::split(text, std::string_view(" \0", 2));
    const std::vector<std::string> words(pieces.begin(), pieces.end());

    may_refuse([&] { root.parse(mcg::cli::Invocation(words).rest); });
    mcg::cli::completions(root, words, mcg::Sysfs("/nonexistent"));
    may_refuse([&] { mcg::parse_settings(words); });
    may_refuse([&] { mcg::GroupFilter(text).matches({}); });
    for (const auto& argument : mcg::arguments_for_module(text, mcg::kCoreModule)) {
        if (const auto* parameter = mcg::find_parameter(argument.name)) {
            parameter->accepts(argument.value);
        }
    }
    set_in(text);
    return 0;
}
