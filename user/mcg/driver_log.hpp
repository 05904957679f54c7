// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/phrase_scanner.hpp"
#include "mcg/card.hpp"

// What the drivers log about a refused join.
namespace mcg {

// Who printed a message, as far as the text before it tells.
struct Speaker {
    std::string module;  // "mlx4_core", "mlx4_ib", "mlx4_en" or empty
    std::string pci_address;
    bool foreign = false;  // another driver
};

// Takes the squeezed text before the message.
Speaker speaker_before(std::string_view text);

// Ours begin as the stock driver's do, so they come first.
inline constexpr std::string_view kRefusalPhrases[] = {
    "MGM at index {w} is full: group {} has {n} QPs, QP {w} refused{}; the firmware's",
    "MGM at index {w} is full: group {} has {n} QPs",
    "MGM at index {} is full",
    "No AMGM entries left: the table of {n} entries is full{} refused{}; the firmware's",
    "No AMGM entries left: the table of {n} entries",
    "No AMGM entries left",
    "mcg table is full",
    "Flow match is full (inferred): group {} has {n} QPs",
    "Flow table is full (inferred): {n} of",
};

struct LoggedRefusal {
    enum class Cause { group_full, table_full, dmfs_full, dmfs_group_full };

    Cause cause;
    // Only our module gives these: the QPs in a group or the entries in the table, and whether
    // the firmware allows no more.
    std::optional<std::uint64_t> capacity;
    bool at_firmware_limit = false;

    auto operator<=>(const LoggedRefusal&) const = default;  // NOLINT(modernize-use-nullptr)
};

// The match is of one of kRefusalPhrases, by its index there.
LoggedRefusal refusal_in(const PhraseMatch& match);

// Whether attach or stress made the group up, so that a refusal was provoked and hurt nobody.
bool is_test_group(const Gid& gid);
bool is_self_test(const Refusal& refusal);

// The stock driver's lines name no group, so a test says in the kernel log which were its own.
inline constexpr std::string_view kSelfTestPhrase =
    "mcgtool: a test of {} provoked the last {n} refusal";
// Does nothing without the right to write there.
void log_self_test(const std::string& pci_address, std::uint64_t refusals);

}  // namespace mcg
