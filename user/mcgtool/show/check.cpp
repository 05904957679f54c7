// SPDX-License-Identifier: GPL-2.0-only
#include "mcgtool/show/check.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/strings.hpp"
#include "mcg/sources.hpp"
#include "mcgtool/output/units.hpp"
#include "mcgtool/verdict/verdict.hpp"

namespace mcg {
namespace {

// Numbered as their exit statuses.
enum class PluginState { ok, warning, critical, unknown };

PluginResult plugin_line(PluginState state, const std::string& text, const std::string& figures) {
    constexpr const char* kNames[] = {"OK", "WARNING", "CRITICAL", "UNKNOWN"};
    std::string line =
        fmt::format("MCG {} - {}", kNames[static_cast<int>(state)], escape_for_terminal(text));
    std::ranges::replace(line, '|', '/');  // it would begin the figures
    return {static_cast<ExitStatus>(state), line + (figures.empty() ? "" : " |") + figures + "\n"};
}

// Named by PCI address, which a card keeps while it is down.
std::string performance_data(const Card& card, const Criteria& criteria) {
    const std::string& address = card.device.pci_address;
    std::string data = fmt::format(" {}_up={:d};;1:;0;1", address, card.up);
    for (const auto& [name, fill] :
         {std::pair("table", card.table_fill()), {"group", card.fullest_group_fill()}}) {
        if (fill) {
            data += fmt::format(" {}_{}={};{};{};0;100", address, name, percent(fill).text(),
                                criteria.warn_at, criteria.critical_at.value_or(100));
        }
    }
    return data;
}

}  // namespace

Health check_health(const std::vector<HostDevice>& devices, const Criteria& criteria) {
    Health health{.facts = read_live_host(reading_for(criteria))};
    const auto& known = health.facts.hosts[""].cards;
    for (const HostDevice& device : devices) {
        const auto found = known.find(device.pci_address);
        const LiveCard* live =
            found != known.end() && found->second.live ? &*found->second.live : nullptr;
        health.cards.push_back(live != nullptr ? live->card : read_card(device));
        health.cards.back().device = device;
    }
    health.findings = judge(health.facts, criteria);
    return health;
}

std::vector<std::string> problems_in(const Health& health) {
    std::vector<std::string> sentences;
    for (const Finding& finding : health.findings) {
        if (finding.severity != Severity::info) {
            sentences.push_back(finding.title() + ": " +
                                finding.cause.substr(0, (finding.cause + " ").find(". ") + 1));
        }
    }
    if (sentences.empty() && std::ranges::none_of(health.cards, [](const Card& card) {
            return card.occupancy || !card.up;
        })) {
        throw Error::unavailable("a check needs the table's occupancy. {}",
                                 health.cards.front().why_opaque());
    }
    return sentences;
}

PluginResult plugin_result(const Health& health, const Criteria& criteria) {
    constexpr std::size_t kMostSentences = 5;
    std::vector<std::string> sentences = problems_in(health);
    if (const std::size_t all = sentences.size(); all > kMostSentences) {
        sentences.resize(kMostSentences);
        sentences.push_back(fmt::format("'mcgtool doctor' lists {} more.", all - kMostSentences));
    }
    const Severity verdict = gravest(health.findings);
    std::string figures;
    for (const Card& card : health.cards) {
        if (card.device.is_mlx4() || card.device.is_unbound()) {
            figures += performance_data(card, criteria);
        }
        if (verdict == Severity::info && card.occupancy) {
            sentences.push_back(fmt::format("{}: table {}, fullest group {}.", card.device.name(),
                                            percent(card.table_fill()).text(),
                                            percent(card.fullest_group_fill()).text()));
        }
    }
    if (std::ranges::any_of(health.facts.hosts, [](const auto& each) {
            return each.second.live && !each.second.live->has_log;
        })) {
        sentences.emplace_back("The kernel log was not read.");
    }
    const PluginState state = verdict == Severity::error     ? PluginState::critical
                              : verdict == Severity::warning ? PluginState::warning
                                                             : PluginState::ok;
    return plugin_line(state, join(sentences, " "), figures);
}

PluginResult plugin_failure(const Error& error) {
    return plugin_line(PluginState::unknown, error.what(), "");
}

}  // namespace mcg
