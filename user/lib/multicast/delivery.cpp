// SPDX-License-Identifier: GPL-2.0-only
#include "lib/multicast/delivery.hpp"

#include <algorithm>
#include <functional>

namespace mcg {

bool DeliveryReport::is_exact() const {
    return faults.empty() &&
           std::all_of(probes.begin(), probes.end(), std::mem_fn(&Delivery::is_exact));
}

DeliveryTally::DeliveryTally(std::span<const Probe> probes) {
    report_.probes.resize(probes.size());
    for (const Probe& probe : probes) {
        std::vector<Member> members = probe.members;
        std::sort(members.begin(), members.end());
        std::vector<Expectation>& expected = expected_.emplace_back();
        for (const Member member : members) {
            expected.push_back({member, 0});
        }
        awaited_.push_back(members.size());
    }
}

void DeliveryTally::arrived(size_t probe, Member member) {
    std::vector<Expectation>& expected = expected_[probe];
    const auto found =
        std::partition_point(expected.begin(), expected.end(),
                             [member](const Expectation& entry) { return entry.member < member; });
    if (found == expected.end() || found->member != member) {
        report_.probes[probe].strays.push_back(member);
    } else if (++found->copies == 1) {
        --awaited_[probe];
    } else if (found->copies == 2) {
        report_.probes[probe].repeated.push_back(member);
    }
}

void DeliveryTally::fault(const std::string& description) {
    constexpr size_t kMostFaults = 16;
    std::vector<std::string>& faults = report_.faults;
    if (faults.size() < kMostFaults && std::count(faults.begin(), faults.end(), description) == 0) {
        faults.push_back(description);
    }
}

DeliveryReport DeliveryTally::finish() && {
    for (size_t probe = 0; probe < expected_.size(); ++probe) {
        for (const Expectation& entry : expected_[probe]) {
            if (entry.copies == 0) {
                report_.probes[probe].missed.push_back(entry.member);
            }
        }
    }
    return std::move(report_);
}

}  // namespace mcg
