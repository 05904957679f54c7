// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "lib/verbs/group.hpp"

namespace mcg {

using Member = uint32_t;

// One message to a group, and those who should get it.
struct Probe {
    const Group* group = nullptr;
    std::vector<Member> members;
};

// What went wrong with one probe.
struct Delivery {
    std::vector<Member> missed;
    std::vector<Member> repeated;
    std::vector<Member> strays;  // got it without being members

    bool is_exact() const { return missed.empty() && repeated.empty() && strays.empty(); }
};

struct DeliveryReport {
    std::vector<Delivery> probes;
    // What belongs to no one probe: failed completions, and corrupt or late messages.
    std::vector<std::string> faults;

    bool is_exact() const;
};

// Compares what arrives with what should.
class DeliveryTally {
public:
    explicit DeliveryTally(std::span<const Probe> probes);

    void arrived(size_t probe, Member member);
    // Equal faults are kept once.
    void fault(const std::string& description);
    // How many copies of this probe have yet to arrive.
    size_t awaited(size_t probe) const { return awaited_[probe]; }
    DeliveryReport finish() &&;

private:
    struct Expectation {
        Member member;
        uint32_t copies;
    };

    std::vector<std::vector<Expectation>> expected_;
    std::vector<size_t> awaited_;
    DeliveryReport report_;
};

}  // namespace mcg
