// SPDX-License-Identifier: GPL-2.0-only
// What must hold of the checks on a VF's flow rule, whatever the VF sends.
#pragma once

#include <cstdint>
#include <span>

namespace model {

struct RuleVerdict {
    bool bounded = false;
    bool confined = false;
};

// The mailbox is these bytes over and over. Throws a Violation.
RuleVerdict check_vf_rule(std::span<const uint8_t> sent, uint32_t words);
// The rules that stock drivers send, and so many damaged ones. Returns how many of those passed.
uint64_t check_vf_rules(uint64_t seed, uint64_t count);

}  // namespace model
