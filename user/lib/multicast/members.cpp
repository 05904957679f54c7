// SPDX-License-Identifier: GPL-2.0-only
#include "lib/multicast/members.hpp"

#include <fmt/core.h>

namespace mcg {

MulticastLimits limits_of(const Port& port) {
    return {static_cast<uint32_t>(port.limits().max_mcast_qp_attach),
            static_cast<uint32_t>(port.limits().max_mcast_grp)};
}

std::vector<std::string> describe_delivery(Members& members, std::span<const Probe> probes,
                                           const DeliveryReport& report) {
    std::vector<std::string> sentences = report.faults;
    for (size_t i = 0; i < probes.size(); ++i) {
        const auto describe = [&](const std::vector<Member>& some, std::string_view what) {
            if (!some.empty()) {
                sentences.push_back(fmt::format(
                    "A message to {} {} QP {}{}.", probes[i].group->mgid.text(), what,
                    members.qpn(some.front()),
                    some.size() > 1 ? fmt::format(" and {} more", some.size() - 1) : ""));
            }
        };
        describe(report.probes[i].missed, "did not reach");
        describe(report.probes[i].repeated, "came more than once to");
        describe(report.probes[i].strays, "went outside the group, to");
    }
    return sentences;
}

}  // namespace mcg
