// SPDX-License-Identifier: GPL-2.0-only
#include "mcg/driver_log.hpp"

#include <fmt/format.h>

#include <fstream>

#include "base/strings.hpp"
#include "host/kernel_arguments.hpp"

namespace mcg {

Speaker speaker_before(std::string_view text) {
    // An x in an address masks a digit. A module may be named by its file.
    static const Regex prefix(R"((?:(mlx4[-_](?:core|ib|en))(?:\.ko)?(?:\.xz|\.zst|\.gz)?\)?:?)?)"
                              R"(([\da-fx]{4}:[\da-fx]{2}:[\da-fx]{2}\.[\da-fx])?:?$)");
    // A line that was cut before the address names no driver at all.
    static const Regex other_driver(R"((?:[^\]][\da-fx]{4}:..:..\..:?|(?:mthca|mlx5).{0,8}:)$)");
    const Regex::Match found = prefix.find(text).value_or(Regex::Match(3));
    return {with_underscores(found[1]), std::string(found[2]),
            found[1].empty() && other_driver.occurs_in(text)};
}

LoggedRefusal refusal_in(const PhraseMatch& match) {
    const std::string_view phrase = kRefusalPhrases[match.phrase];
    const bool at_limit = phrase.ends_with("firmware's");
    const auto number = [&match](std::size_t field) {
        return field < match.fields.size() ? parse_unsigned(match.fields[field]) : std::nullopt;
    };
    if (phrase.starts_with("MGM")) {
        return {LoggedRefusal::Cause::group_full, number(2), at_limit};
    }
    if (phrase.starts_with("Flow match")) {
        return {LoggedRefusal::Cause::dmfs_group_full, number(1)};
    }
    return {phrase.starts_with("No AMGM") ? LoggedRefusal::Cause::table_full
                                          : LoggedRefusal::Cause::dmfs_full,
            number(0), at_limit};
}

bool is_test_group(const Gid& gid) {
    return gid.raw[0] == 0xff && gid.raw[2] == 'm' && gid.raw[3] == 'c';
}

// On RoCE v2 a test's groups are IPv4 addresses, which have no room for a signature.
bool is_self_test(const Refusal& refusal) {
    return is_test_group(refusal.group.gid) ||
           (refusal.group.gid.is_mapped() && refusal.asker.process == "mcgtool");
}

void log_self_test(const std::string& pci_address, std::uint64_t refusals) {
    // As information from a user's program
    std::ofstream("/dev/kmsg") << fmt::format("<14>mcgtool: a test of {} provoked the last {}\n",
                                              pci_address, count_text(refusals, "refusal"));
}

}  // namespace mcg
