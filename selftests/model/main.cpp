// SPDX-License-Identifier: GPL-2.0-only
// Checks the module's table on the host, and reports in KTAP.
#include <fmt/format.h>

#include <charconv>
#include <cstdio>
#include <string_view>

#include "model/search.hpp"
#include "model/vf_rule.hpp"

namespace {

using namespace model;

constexpr const char* kUsage =
    R"(usage: checker search DEPTH [SCENARIO]   every state within so many steps; 0 is no limit
       checker wander FIRST SEEDS STEPS  random sequences on larger tables
       checker rules SEED COUNT          damaged flow rules from a VF
)";

class Report {
public:
    void add(const std::string& name, const std::string& figures,
             const std::vector<std::string>& failure) {
        for (const std::string& line : failure) {
            fmt::print("# {}\n", line);
        }
        failed_ |= !failure.empty();
        fmt::print("{}ok {} {} # {}\n", failure.empty() ? "" : "not ", ++cases_, name, figures);
        std::fflush(stdout);
    }

    int finish() const {
        fmt::print("1..{}\n", cases_);
        return failed_ || cases_ == 0 ? 1 : 0;
    }

private:
    unsigned cases_ = 0;
    bool failed_ = false;
};

uint64_t number(std::string_view word) {
    uint64_t value = 0;
    const auto [end, error] = std::from_chars(word.begin(), word.end(), value);
    if (error != std::errc() || end != word.end()) {
        throw std::invalid_argument(fmt::format("'{}' is not a number", word));
    }
    return value;
}

void search_all(Report& report, size_t depth, std::string_view only) {
    uint64_t states = 0;
    for (const Scenario& scenario : tiny_scenarios()) {
        if (!only.empty() && scenario.name != only) {
            continue;
        }
        const Outcome outcome = search(scenario, depth == 0 ? kNone : depth);
        states += outcome.states;
        report.add(scenario.name,
                   fmt::format("{} states, {} steps, depth {}", outcome.states, outcome.steps,
                               outcome.depth),
                   narrate(scenario, outcome));
    }
    fmt::print("# {} states in all\n", states);
}

void wander_all(Report& report, uint64_t first, uint64_t seeds, size_t steps) {
    for (uint64_t seed = first; seed < first + seeds; ++seed) {
        const Scenario scenario = large_scenario(seed);
        const Outcome outcome = wander(scenario, seed, steps);
        if (!outcome.failures.empty()) {
            const driver_setup& card = scenario.card;
            report.add(scenario.name,
                       fmt::format("{} heads, {} overflow, {} reserved, {} slots", card.heads,
                                   card.overflow, card.reserve, card.capacity),
                       narrate(scenario, outcome));
            return;
        }
    }
    report.add("random sequences", fmt::format("{} of {} steps", seeds, steps), {});
}

void damage_rules(Report& report, uint64_t seed, uint64_t count) {
    try {
        const uint64_t passed = check_vf_rules(seed, count);
        report.add("a VF's rules", fmt::format("{} of {} damaged ones pass", passed, count), {});
    } catch (const Violation& violation) {
        report.add("a VF's rules", fmt::format("seed {}", seed), {violation.what()});
    }
}

int run(const std::vector<std::string_view>& words) {
    Report report;
    const std::string_view verb = words.empty() ? "" : words[0];
    if (verb == "search" && (words.size() == 2 || words.size() == 3)) {
        search_all(report, number(words[1]), words.size() == 3 ? words[2] : "");
    } else if (verb == "wander" && words.size() == 4) {
        wander_all(report, number(words[1]), number(words[2]), number(words[3]));
    } else if (verb == "rules" && words.size() == 3) {
        damage_rules(report, number(words[1]), number(words[2]));
    } else {
        std::fputs(kUsage, stderr);
        return 2;
    }
    return report.finish();
}

}  // namespace

int main(int argc, char** argv) {
    try {
        return run({argv + 1, argv + argc});
    } catch (const std::exception& error) {
        std::fprintf(stderr, "checker: %s\n", error.what());
        return 2;
    }
}
