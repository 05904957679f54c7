// SPDX-License-Identifier: GPL-2.0-only
#include "mcg/driver_log.hpp"

#include <fmt/format.h>

#include <fstream>

#include "base/regex.hpp"
#include "base/strings.hpp"

namespace mcg {

std::optional<LoggedRefusal> refusal_in(std::string_view text) {
    using LoggedCause = LoggedRefusal::Cause;
    constexpr std::pair<std::string_view, LoggedCause> kOpenings[] = {
        {"MGM at index", LoggedCause::group_full},
        {"No AMGM entries left", LoggedCause::table_full},
        {"mcg table is full", LoggedCause::dmfs_full},
        {"Flow match is full", LoggedCause::dmfs_group_full},
        {"Flow table is full", LoggedCause::dmfs_full},
    };
    static const Regex capacity(
        R"(^[^:]*: (?:group \S+ has (\d+) QPs|the table of (\d+) entries|(\d+) of \d+ entries))");
    for (const auto& [opening, cause] : kOpenings) {
        if (!text.starts_with(opening)) {
            continue;
        }
        LoggedRefusal refusal{cause};
        if (const auto found = contains(text, ":") ? capacity.find(text) : std::nullopt) {
            refusal.names_group = true;
            refusal.capacity =
                parse_unsigned(fmt::format("{}{}{}", found->at(1), found->at(2), found->at(3)));
            refusal.at_firmware_limit =
                contains(text, "; the firmware") && !contains(text, "firmware sets");
            refusal.state = contains(text, ", now spilled") ? std::optional(GroupState::spilled)
                            : contains(text, ", now deaf")  ? std::optional(GroupState::deaf)
                                                            : std::nullopt;
        }
        return refusal;
    }
    return std::nullopt;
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
