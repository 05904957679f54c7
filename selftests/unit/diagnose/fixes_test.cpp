// SPDX-License-Identifier: GPL-2.0-only
// Whoever follows a fix to the letter must be left with a driver that loads.
#include <fmt/format.h>

#include <random>
#include <utility>

#include "base/regex.hpp"
#include "diagnose/judge.hpp"
#include "mcg/parameters.hpp"
#include "unit/support/support.hpp"

namespace mcg {
namespace {

bool driver_starts_with(const std::vector<Assignment>& options) {
    return refused_option(options) == nullptr && !has_bad_vf_counts(options);
}

std::string mistyped(std::string name, std::mt19937& random) {
    const std::size_t at = random() % (name.size() - 1);
    switch (random() % 4) {
    case 0:
        return name.erase(at, 1);
    case 1:
        std::swap(name[at], name[at + 1]);
        return name;
    case 2:
        return name.replace(at, 1, 1, static_cast<char>('a' + random() % 26));
    default:  // as the vendor's log_num_mtt and log_num_qp are to log_num_mcg
        return name.substr(0, name.rfind('_') + 1) + (random() % 2 == 0 ? "mtt" : "eq");
    }
}

TEST(DoctorsFixes, AnOptionThatItSuggestsLoads) {
    constexpr const char* kValues[] = {"0", "1", "-1", "-10", "7", "9", "12", "17", "22", "4,4,0"};
    const std::vector<std::string> names = parameter_names();
    const Regex suggestion(R"(Did you mean (\w+)\?)");
    std::mt19937 random(21);
    int suggestions = 0;
    for (int round = 0; round < 600; ++round) {
        std::vector<Assignment> options{{{"num_vfs", "2"}},
                                        {{mistyped(names[random() % names.size()], random),
                                          kValues[random() % std::size(kValues)]}}};
        KernelArgument& typed = options.back().argument;
        if (find_parameter(typed.name) != nullptr) {
            continue;
        }
        Facts facts{.mentions_driver = true};
        facts.hosts[""].options.assignments = options;
        const std::string fix = judge(facts).at(0).fix;
        if (const auto meant = suggestion.find(fix)) {
            ++suggestions;
            typed.name = meant->at(1);
            EXPECT_TRUE(driver_starts_with(options)) << typed.text();
        }
    }
    EXPECT_GT(suggestions, 100);
}

TEST(DoctorsFixes, ASettingThatItAdvisesLoadsAndIsWithinTheFirmwaresLimits) {
    const Regex setting(R"(\b(log_\w+)=(-?\d+))");
    std::mt19937 random(22);
    int settings = 0;
    for (int round = 0; round < 300; ++round) {
        const std::uint64_t entry_bytes = 128U << random() % 6;
        const std::uint64_t qps = entry_bytes / 4 - 8;
        const std::uint64_t entries = 256U << random() % 10;
        const Card card{.driver = random() % 4 == 0 ? Driver::stock : Driver::ours,
                        .num_qp_per_mcg = qps,
                        .num_entries = entries,
                        .max_qp_per_mcg = qps << random() % 3,
                        .max_mcgs = entries << random() % 3};
        Facts facts{.mentions_driver = true};
        CardFacts& known = facts.hosts[""].cards["0000:01:00.0"];
        known.live = {card};
        for (const auto cause :
             {LoggedRefusal::Cause::group_full, LoggedRefusal::Cause::table_full}) {
            known.refusals[{cause}] = {.count = 1, .evidence = {{}}};
        }
        for (const Finding& finding : judge(facts)) {
            setting.replace(finding.fix, [&](const Regex::Match& match) {
                ++settings;
                const std::string name(match[1]);
                const std::uint64_t power = 1ULL << parse_unsigned(match[2]).value_or(0);
                EXPECT_TRUE(driver_starts_with({{{name, std::string(match[2])}}})) << finding.fix;
                // The driver keeps the default number of entries, whatever the firmware says.
                EXPECT_TRUE(name == kEntriesParameter ? power <= card.max_mcgs || power == 8192
                                                      : power / 4 - 8 <= card.max_qp_per_mcg)
                    << finding.fix;
                return std::string();
            });
        }
    }
    EXPECT_GT(settings, 100);
}

}  // namespace
}  // namespace mcg
