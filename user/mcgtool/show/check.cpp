// SPDX-License-Identifier: GPL-2.0-only
#include "mcgtool/show/check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "base/strings.hpp"
#include "mcgtool/output/units.hpp"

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
std::string performance_data(const Card& card, Thresholds thresholds) {
    const std::string& address = card.device.pci_address;
    std::string data = fmt::format(" {}_up={:d};;1:;0;1", address, card.up);
    for (const auto& [name, fill] :
         {std::pair("table", card.table_fill()), {"group", card.fullest_group_fill()}}) {
        if (fill) {
            data += fmt::format(" {}_{}={};{};{};0;100", address, name, percent(fill).text(),
                                thresholds.warning, thresholds.critical);
        }
    }
    return data;
}

}  // namespace

std::vector<Complaint> complaints_about(const std::vector<Card>& cards, Thresholds thresholds) {
    // A check that cannot see must not pass.
    if (std::ranges::all_of(cards, [](const Card& card) { return card.up && !card.occupancy; })) {
        throw Error(ErrorKind::unavailable,
                    "a check needs the table's occupancy. " + cards.front().why_opaque());
    }
    std::vector<Complaint> complaints;
    for (const Card& card : cards) {
        const std::string name = card.device.name();
        if (!card.up) {
            complaints.push_back(
                {true, name + (card.device.is_unbound() ? " has no driver." : " is down.")});
        }
        for (const auto& [what, fill] : {std::pair("table", card.table_fill()),
                                         {"fullest group", card.fullest_group_fill()}}) {
            if (fill >= thresholds.warning) {
                complaints.push_back(
                    {fill >= thresholds.critical,
                     fmt::format("The {} of {} is {} full.", what, name, percent(fill).text())});
            }
        }
        if (const auto waiting = card.waiting;
            waiting && (waiting->spilled != 0 || waiting->deaf != 0)) {
            complaints.push_back(
                {waiting->deaf != 0,
                 fmt::format("Of the Ethernet joins on {}, {} are spilled and {} are deaf.", name,
                             waiting->spilled, waiting->deaf)});
        }
    }
    std::stable_partition(complaints.begin(), complaints.end(), std::mem_fn(&Complaint::critical));
    return complaints;
}

PluginResult plugin_result(const std::vector<Card>& cards, Thresholds thresholds) {
    const std::vector<Complaint> complaints = complaints_about(cards, thresholds);
    std::vector<std::string> sentences = transformed(complaints, &Complaint::text);
    std::string figures;
    for (const Card& card : cards) {
        if (card.device.is_mlx4() || card.device.is_unbound()) {
            figures += performance_data(card, thresholds);
        }
        if (complaints.empty() && card.occupancy) {
            sentences.push_back(fmt::format("{}: table {}, fullest group {}.", card.device.name(),
                                            percent(card.table_fill()).text(),
                                            percent(card.fullest_group_fill()).text()));
        }
    }
    const PluginState state = complaints.empty()            ? PluginState::ok
                              : complaints.front().critical ? PluginState::critical
                                                            : PluginState::warning;
    return plugin_line(state, join(sentences, " "), figures);
}

PluginResult plugin_failure(const Error& error) {
    return plugin_line(PluginState::unknown, error.what(), "");
}

}  // namespace mcg
