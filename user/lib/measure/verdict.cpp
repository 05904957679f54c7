// SPDX-License-Identifier: GPL-2.0-only
#include "lib/measure/verdict.hpp"

#include <fmt/core.h>

namespace mcg {
namespace {

void add_faults(Verdict& verdict, const Tally& tally, std::string_view end) {
    verdict.lost += tally.lost;
    verdict.duplicated += tally.duplicated;
    verdict.invalid += tally.invalid;
    verdict.corrupt += tally.corrupt;
    verdict.errors += tally.errors;
    for (const std::string& example : tally.examples) {
        verdict.problems.push_back(fmt::format("At the {}: {}", end, example));
    }
    if (!tally.is_clean() && tally.examples.empty()) {
        verdict.problems.push_back(fmt::format("The {} counted faults.", end));
    }
}

// UD promises nothing, so there a loss is a figure. Only losing everything is a failure.
void compare_totals(Verdict& verdict, const Request& request, const Measurement& measurement) {
    const uint64_t arrived = measurement.server.total_messages;
    if (arrived > verdict.expected && verdict.duplicated == 0) {
        verdict.duplicated = arrived - verdict.expected;
        verdict.problems.push_back(fmt::format("Duplicated completions: {} came for {} messages.",
                                               arrived, verdict.expected));
    } else if (arrived < verdict.expected) {
        verdict.lost = verdict.expected - arrived;
        if (request.transport() == Transport::rc || arrived == 0) {
            verdict.problems.push_back(
                fmt::format("Lost {} of {} messages.{}", verdict.lost, verdict.expected,
                            request.test == Test::mcast && !request.join
                                ? " A switch forwards only a group that was joined: try --join."
                                : ""));
        }
    }
}

}  // namespace

Verdict judge(const Request& request, const Measurement& measurement) {
    Verdict verdict;
    add_faults(verdict, measurement.client, "client");
    add_faults(verdict, measurement.server, "server");
    if (request.test == Test::scale) {
        verdict.expected = uint64_t{2} * request.endpoints * request.rounds;
        return verdict;
    }
    verdict.expected =
        measurement.client.total_messages * (request.test == Test::mcast ? request.members : 1);
    // After an error the totals differ by whatever was in flight.
    if (!measurement.server.passive && verdict.errors + verdict.invalid == 0) {
        compare_totals(verdict, request, measurement);
    }
    // An RC completion means that the data has arrived. Elsewhere only the receiver knows.
    const bool acknowledged = request.transport() == Transport::rc && request.test != Test::rds;
    const Tally& witness = acknowledged ? measurement.client : measurement.server;
    if (witness.nanoseconds != 0) {
        verdict.messages_per_second =
            static_cast<double>(witness.messages) * 1e9 / static_cast<double>(witness.nanoseconds);
        verdict.bytes_per_second = verdict.messages_per_second * request.size;
    }
    return verdict;
}

}  // namespace mcg
