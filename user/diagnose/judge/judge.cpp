// SPDX-License-Identifier: GPL-2.0-only
#include "diagnose/judge.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/strings.hpp"
#include "diagnose/judge/case.hpp"

namespace mcg {
namespace {

std::string followed_by(std::string text, const std::string& more) {
    return more.empty() ? text : text.append(" ").append(more);
}

}  // namespace

void Case::report(Trouble trouble, Particulars particulars) const {
    const CatalogueEntry& entry = entry_of(trouble);
    const bool is_of_another =
        criteria.card && !particulars.card.empty() && particulars.card != criteria.card;
    if (is_of_another || includes(criteria.ignored, entry.id)) {
        return;
    }
    Blanks& blanks = particulars.blanks;
    blanks.emplace_back("PCI", particulars.card);
    blanks.emplace_back("EFFECTS", kApplyEffects);
    blanks.emplace_back(
        "RELOAD",
        fmt::format(
            "Reboot, or run '{}' and '{}', and then this again, since an unload can fail. {}",
            kUnloadCommand, kLoadCommand, kReloadEffects));
    findings_.push_back({entry.id, particulars.severity.value_or(entry.severity), name_,
                         std::move(particulars.card), std::move(particulars.subject),
                         followed_by(filled(entry.cause, blanks), particulars.remark),
                         followed_by(filled(entry.fix, blanks), particulars.advice),
                         std::max<std::uint64_t>(particulars.count, 1),
                         together(std::move(particulars.evidence), {}),
                         std::move(particulars.commands)});
}

void Case::report(Trouble trouble, const Sightings& lines, Particulars particulars) const {
    if (!lines.seen()) {
        return;
    }
    particulars.count = lines.count;
    particulars.evidence = together(lines.evidence, particulars.evidence);
    if (entry_of(trouble).course == Course::passing && has_lapsed(lines.time)) {
        particulars.severity = Severity::info;
        particulars.remark = followed_by("This was over a day ago.", particulars.remark);
    }
    report(trouble, std::move(particulars));
}

bool Case::is_within(std::time_t seconds, std::optional<std::time_t> then) const {
    return host.live && then && host.live->now - *then < seconds;
}

// Whoever gives --since has said how far back to look.
bool Case::has_lapsed(std::optional<std::time_t> then) const {
    constexpr std::time_t kDay = 86'400;
    return host.live && then && !criteria.since && !is_within(kDay, then);
}

std::vector<Evidence> shown_by(const Card& card, std::string text) {
    return {{card.device.name(), 0, std::move(text)}};
}

Evidence evidence_of(const Assignment& assignment) {
    return {assignment.source, assignment.line,
            assignment.quote.empty() ? assignment.argument.text() : assignment.quote};
}

std::string Finding::title() const {
    std::string place = card.empty() ? subject : card;
    if (!card.empty() && !subject.empty()) {
        place += " (" + subject + ")";
    }
    return fmt::format("{}{}{}{}{}", id, place.empty() ? "" : " on ", place,
                       host.empty() ? "" : " at ", host);
}

std::vector<Finding> judge(const Facts& facts, const Criteria& criteria) {
    std::vector<Finding> findings;
    for (const auto& [name, host] : facts.hosts) {
        const Case c(name, host, criteria, findings);
        for (const auto& [address, card] : host.cards) {
            judge_card(c, address, card);
            judge_joins(c, address, card);
            judge_complaints(c, address, card);
        }
        judge_links(c);
        judge_sockets(c);
        judge_listings(c);
        judge_options(c);
        judge_driver(c);
    }
    if (!facts.mentions_driver) {
        Case("", {}, criteria, findings).report(Trouble::nothing_relevant, {});
    }
    std::ranges::stable_sort(findings, {}, &Finding::severity);
    return findings;
}

Severity gravest(const std::vector<Finding>& findings) {
    return findings.empty() ? Severity::info : findings.front().severity;
}

}  // namespace mcg
