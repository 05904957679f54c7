// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "mcg/driver_log.hpp"
#include "mcgtool/doctor/finding.hpp"

namespace mcg {

// What a host's earlier lines tell about its later ones.
struct HostStory {
    bool has_sriov = false;      // as the host or as a guest
    bool sizes_a_table = false;  // it runs a card, and not only a virtual function
    std::set<std::string> b0_interfaces;
    std::map<std::string, Evidence> promiscuous_interfaces;
    // IPoIB reports a failed attach again as a failed join.
    std::optional<int> failed_attach;
    // The kernel's line does not say which module it was.
    std::optional<Evidence> rejected_module;
    std::optional<Evidence> vf_ignored_size;
    // Errors that have no rule, by PCI address, since the card's probe began.
    std::map<std::string, Finding> errors;
    Findings earlier_errors;

    // Adds what is still open at the end of the log.
    void conclude(Findings& findings) const;
};

// A message that a rule's phrase has matched.
struct LogMessage {
    const PhraseMatch& match;
    Speaker speaker;
    Evidence evidence;
    HostStory& story;
    bool counts;  // not if it is from before --since
    // A rule clears this if the message is not what it took it for.
    bool is_explained = true;

    const std::string& field(std::size_t index) const { return match.fields[index]; }
};

struct LogRule {
    // mthca has some of the same messages, and the kernel's own are about any module.
    enum class From { anyone, not_another_driver, mlx4 };

    std::string_view phrase;  // for PhraseScanner
    From from;
    std::optional<Finding> (*finding)(LogMessage&);

    bool applies_to(const Speaker& speaker) const {
        return from == From::anyone ||
               (from == From::mlx4 ? !speaker.module.empty() : !speaker.foreign);
    }
};

// The messages of both drivers, of their users and of the programs that load them.
std::span<const LogRule> log_rules();

}  // namespace mcg
