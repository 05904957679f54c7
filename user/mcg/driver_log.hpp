// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "mcg/card.hpp"

// What the drivers log about a refused join.
namespace mcg {

struct LoggedRefusal {
    enum class Cause { group_full, dmfs_group_full, table_full, dmfs_full };

    Cause cause;
    // Only our module gives these: the QPs in a group or the entries in the table, whether the
    // firmware allows no more, and what became of a join that waits.
    bool names_group = false;
    std::optional<std::uint64_t> capacity;
    bool at_firmware_limit = false;
    std::optional<GroupState> state;

    bool is_of_group() const { return cause <= Cause::dmfs_group_full; }
    auto operator<=>(const LoggedRefusal&) const = default;  // NOLINT(modernize-use-nullptr)
};

// The text starts with the message. Ours begin as the stock driver's do.
std::optional<LoggedRefusal> refusal_in(std::string_view text);

// Whether attach or stress made the group up, so that a refusal was provoked and hurt nobody.
bool is_test_group(const Gid& gid);
bool is_self_test(const Refusal& refusal);

// The stock driver's lines name no group, so a test says in the kernel log which were its own.
// Does nothing without the right to write there.
void log_self_test(const std::string& pci_address, std::uint64_t refusals);

}  // namespace mcg
