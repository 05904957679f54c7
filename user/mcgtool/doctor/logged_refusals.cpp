// SPDX-License-Identifier: GPL-2.0-only
#include "mcgtool/doctor/logged_refusals.hpp"

#include <algorithm>

#include "base/strings.hpp"
#include "mcgtool/doctor/advice.hpp"

namespace mcg {
namespace {

using LoggedCause = LoggedRefusal::Cause;

// Beyond this, cards are no longer told apart, so that memory stays bounded.
constexpr std::size_t kMostCards = 1024;

Card card_behind(const LoggedRefusal& refusal, const Card* live, const DeviceInfo& described) {
    const bool of_group =
        refusal.cause == LoggedCause::group_full || refusal.cause == LoggedCause::dmfs_group_full;
    // Advice on a table must say that only our driver can enlarge it, unless that one spoke.
    Card card = live != nullptr
                    ? *live
                    : Card{.driver = of_group || refusal.capacity ? Driver::ours : Driver::stock,
                           .num_qp_per_mcg = described.qps_per_group,
                           .num_entries = described.groups};
    if (refusal.cause == LoggedCause::dmfs_group_full) {
        card.steering_mode = "DMFS";
    }
    if (refusal.capacity) {
        (of_group ? card.num_qp_per_mcg : card.num_entries) = refusal.capacity;
    }
    if (auto& limit = of_group ? card.max_qp_per_mcg : card.max_mcgs;
        refusal.at_firmware_limit && !limit) {
        limit = refusal.capacity;
    }
    return card;
}

bool names_a_test_group(const PhraseMatch& match) {
    static const Regex group("group([[:xdigit:]:]+)");
    const std::string text = squeezed(match.rest.substr(0, 200));
    const auto found = group.find(text);
    return found && is_test_group(Gid::parse(found->at(1)).value_or(Gid{}));
}

}  // namespace

void LoggedRefusals::add_size_line(const std::string& host, const PhraseMatch& match) {
    if (announced_.size() < kMostCards) {
        announced_[{speaker_before(match.before).pci_address, host}] = {
            .num_qp_per_mcg = parse_unsigned(match.fields[1]),
            .num_entries = parse_unsigned(match.fields[2])};
    }
}

void LoggedRefusals::add(const std::string& host, const PhraseMatch& match, std::uint64_t times,
                         const std::function<Evidence()>& evidence) {
    const Speaker speaker = speaker_before(match.before);
    if (speaker.foreign) {
        return;
    }
    Key key{host, speaker.pci_address, refusal_in(match)};
    key.names_group = key.refusal.capacity.has_value();
    if (key.names_group && names_a_test_group(match)) {
        has_test_lines_ = true;
        self_tests_.add(Finding(kSelfTest).seen_in(evidence()).on(key.pci_address).at(host));
        return;
    }
    // Only an earlier size line counts: a later one may be the cure.
    auto card = announced_.find({key.pci_address, host});
    card = card != announced_.end() ? card : announced_.find({key.pci_address, ""});
    if (card != announced_.end() && !key.names_group) {
        const bool of_group = key.refusal.cause == LoggedCause::group_full;
        key.refusal.capacity = of_group ? card->second.num_qp_per_mcg : card->second.num_entries;
    }
    if (seen_.size() >= kMostCards && !seen_.contains(key)) {
        key = {.refusal = {key.refusal.cause}};
    }
    Seen& seen = seen_[key];
    seen.count += times;
    seen.last = ++total_;
    if (seen.evidence.size() < kMostEvidence) {
        seen.evidence.push_back(evidence());
    }
}

void LoggedRefusals::add_self_test(const std::string& host, const PhraseMatch& match,
                                   Evidence evidence) {
    const std::string& address = match.fields[0];
    std::vector<Seen*> newest_first;
    for (auto& [key, seen] : seen_) {
        if (key.host == host && key.pci_address == address && !key.names_group) {
            newest_first.push_back(&seen);
        }
    }
    std::ranges::sort(newest_first, std::greater(), &Seen::last);
    std::uint64_t left = parse_unsigned(match.fields[1]).value_or(0);
    provoked_ += left;
    Finding finding = Finding(kSelfTest).seen_in(std::move(evidence)).on(address).at(host);
    finding.count = has_test_lines_ ? 0 : left;
    self_tests_.add(std::move(finding));
    for (Seen* seen : newest_first) {
        const std::uint64_t own = std::min(left, seen->count);
        left -= own;
        seen->count -= own;
        seen->evidence.resize(std::min<std::uint64_t>(seen->evidence.size(), seen->count));
    }
}

Findings LoggedRefusals::findings(const std::vector<Card>& live,
                                  const DeviceInfo& described) const {
    Findings all;
    for (const auto& [key, seen] : seen_) {
        const LoggedCause cause = key.refusal.cause;
        // In DMFS the stock driver's one line for any refusal comes with our module's better one.
        const auto is_better = [&stock = key](const auto& other) {
            return other.first.names_group && other.first.host == stock.host &&
                   other.first.pci_address == stock.pci_address;
        };
        if (seen.count == 0 || (cause == LoggedCause::dmfs_full && !key.names_group &&
                                (has_test_lines_ || std::ranges::any_of(seen_, is_better)))) {
            continue;
        }
        const auto found = std::ranges::find(
            live, key.pci_address, [](const Card& card) { return card.device.pci_address; });
        const Card card =
            card_behind(key.refusal, found != live.end() ? &*found : nullptr, described);
        Finding finding = cause == LoggedCause::dmfs_full    ? kDmfsTableFull
                          : cause == LoggedCause::table_full ? table_full(card)
                                                             : group_full(card);
        // On a live host each card's own state decides what becomes of its finding.
        finding.topic += found != live.end() ? key.pci_address : "";
        finding.count = seen.count;
        finding.evidence = seen.evidence;
        all.add(std::move(finding).on(key.pci_address).at(key.host));
    }
    all.add_all(self_tests_);
    return all;
}

}  // namespace mcg
