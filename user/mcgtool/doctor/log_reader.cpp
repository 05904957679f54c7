// SPDX-License-Identifier: GPL-2.0-only
#include "mcgtool/doctor/log_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/strings.hpp"
#include "mcg/group_address.hpp"
#include "mcgtool/doctor/advice.hpp"
#include "mcgtool/doctor/error_lines.hpp"

namespace mcg {
namespace {

// Beyond these, hosts and cards are no longer told apart, so that memory stays bounded.
constexpr std::size_t kMostHosts = 1024;
constexpr std::size_t kMostCardsInError = 16;
constexpr std::size_t kLongestSuspect = 400;

constexpr std::string_view kSizePhrase =
    "MCG table: log_mcg_size {n}, {n} QPs per group, {n} entries";

// Where each kind starts among all the phrases
constexpr std::size_t kSizeLine = std::size(kRefusalPhrases);
constexpr std::size_t kSelfTestLine = kSizeLine + 1;
constexpr std::size_t kFirstDevicePhrase = kSelfTestLine + 1;
constexpr std::size_t kFirstRule = kFirstDevicePhrase + std::size(DeviceInfoReader::kPhrases);

const Phrases& all_phrases() {
    static const Phrases phrases = [] {
        std::vector<std::string_view> all(std::begin(kRefusalPhrases), std::end(kRefusalPhrases));
        all.insert(all.end(), {kSizePhrase, kSelfTestPhrase});
        std::ranges::copy(DeviceInfoReader::kPhrases, std::back_inserter(all));
        std::ranges::transform(log_rules(), std::back_inserter(all), &LogRule::phrase);
        return Phrases(all, driver_name_pattern());
    }();
    return phrases;
}

// rsyslog folds repeats itself: "message repeated 5 times: [ ... ]".
std::uint64_t occurrences_in(std::string_view line) {
    constexpr std::string_view kFolded = "message repeated ";
    const std::size_t at = line.find(kFolded);
    const std::string_view rest =
        at == std::string_view::npos ? "" : line.substr(at + kFolded.size(), 9);
    return parse_unsigned(rest.substr(0, rest.find(' '))).value_or(1);
}

// The kernel writes an Ethernet group as a GID and a QP in hexadecimal. The other commands and
// the rdma tool do not.
std::string in_mcgtools_terms(const std::string& text) {
    static const Regex gid(R"(group (::[[:xdigit:]:]+))");
    static const Regex qp(R"(\bQP ([[:xdigit:]]{6})\b)");
    const std::string named = gid.replace(text, [](const Regex::Match& match) {
        const auto key = ethernet_key_in(Gid::parse(match[1]).value_or(Gid{}));
        return key ? fmt::format("group {} on port {}", GroupNamer().name(*key).text,
                                 key->port.value_or(0))
                   : std::string(match[0]);
    });
    return qp.replace(named, [](const Regex::Match& match) {
        return fmt::format("QP {}", parse_unsigned(match[1], 16).value_or(0));
    });
}

}  // namespace

void drop_explained(Findings& findings) {
    if (findings.has("group-full") || findings.has("table-full") || findings.has("vf-limit") ||
        findings.has("not-capacity", "card")) {
        findings.drop("attach-refused");
    }
    if (findings.has(kNoBroadcastGroup.id, kNoBroadcastGroup.topic) ||
        findings.has(kGroupUnsuitable.id, kGroupUnsuitable.topic)) {
        findings.drop(kBroadcastRefused.id, kBroadcastRefused.topic);
    }
    const bool fell_back =
        findings.has("icm-memory", "fallback") || findings.has("firmware-clamp", "refusal");
    if (fell_back && !findings.has("probe-failed")) {
        findings.drop("icm-memory", "");  // the first attempt, from which the driver recovered
    }
    if (findings.has("icm-memory", "") || findings.has(kBadVfCounts.id, kBadVfCounts.topic)) {
        findings.drop("probe-failed", "");
    }
    if (findings.has(kUnsignedModule.id, "")) {
        findings.drop(kUnnamedUnsignedModule.id, kUnnamedUnsignedModule.topic);
    }
}

void LogReader::begin_input(const std::string& source) {
    source_ = source;
    explained_until_ = 0;
    host_.clear();
    scanner_.emplace(all_phrases(), std::bind_front(&LogReader::on_match, this));
}

void LogReader::add_line(std::string_view line, std::uint64_t number, bool counts) {
    if (!scanner_) {
        return;
    }
    if (counts != counts_) {
        scanner_->finish();
        judge_suspect();
        counts_ = counts;
    }
    scanner_->add_line(line, number);
}

void LogReader::end_input() {
    if (scanner_) {
        scanner_->finish();
    }
    judge_suspect();
    devices_.end_device(findings_);
}

void LogReader::on_match(const PhraseMatch& match, std::uint64_t line) {
    if (match.phrase == PhraseMatch::kMark) {
        if (suspect_.is_open && !starts_with_speaker(match.rest)) {
            return;
        }
        has_heard_driver_ = has_heard_driver_ || starts_with_speaker(match.rest);
        judge_suspect();
        note_host(match.lines);
        if (counts_ && match.offset >= explained_until_) {
            suspect_.lead = match.lead;
            suspect_.text = match.rest.substr(0, kLongestSuspect);
            suspect_.offset = match.offset;
            suspect_.line = line;
            suspect_.is_open = true;
        }
        return;
    }
    // Of a line with a flood of repeats, few are ever shown.
    const auto evidence = [&] { return evidence_in(match.lines, line); };
    judge_suspect(match.offset);
    if (!suspect_.is_open) {
        note_host(match.lines);
    }
    if (match.phrase >= kFirstRule) {
        if (!apply_rule(log_rules()[match.phrase - kFirstRule], match, line)) {
            return;
        }
    } else if (match.phrase >= kFirstDevicePhrase) {
        devices_.add(match.phrase - kFirstDevicePhrase, match.fields[0], evidence(), findings_);
    } else if (match.phrase == kSizeLine) {
        stories_[host_].sizes_a_table = true;
        refusals_.add_size_line(host_, match);
    } else if (counts_ && match.phrase == kSelfTestLine) {
        refusals_.add_self_test(host_, match, evidence());
    } else if (counts_) {
        refusals_.add(host_, match, occurrences_in(match.lines), evidence);
    }
    suspect_.is_open = false;
    explained_until_ = match.offset + match.lines.size() - match.lead.size();
}

// Returns whether the rule explains the message.
bool LogReader::apply_rule(const LogRule& rule, const PhraseMatch& match, std::uint64_t line) {
    const Speaker speaker = speaker_before(match.before);
    if (!rule.applies_to(speaker)) {
        return false;
    }
    LogMessage message{match, speaker, evidence_in(match.lines, line), stories_[host_], counts_};
    if (auto finding = rule.finding(message); finding && counts_) {
        finding->count *= occurrences_in(match.lines);
        findings_.add(std::move(*finding)
                          .seen_in(message.evidence)
                          .on(message.speaker.pci_address)
                          .at(host_));
    }
    return message.is_explained;
}

// A suspect stays open if its message reaches the offset at which a phrase has matched.
void LogReader::judge_suspect(std::size_t explained_at) {
    const std::size_t distance = explained_at - suspect_.offset;
    if (!suspect_.is_open ||
        (distance < suspect_.text.size() && distance < suspect_.text.find('\n'))) {
        return;
    }
    const auto error = error_line_in(suspect_.lead, suspect_.text);
    suspect_.is_open = error && distance < error->length;
    if (!error || suspect_.is_open) {
        return;
    }
    explained_until_ = suspect_.offset + error->length;
    const std::string text = suspect_.text.substr(0, suspect_.text.find('\n', error->length));
    auto& errors = stories_[host_].errors;
    const std::string address = errors.size() < kMostCardsInError ? error->pci_address : "";
    Finding finding = Finding(kDriverError).on(error->pci_address).at(host_);
    finding.count = occurrences_in(suspect_.lead);
    finding.evidence = {evidence_in(suspect_.lead + text, suspect_.line)};
    finding.evidence.front().shape = error->shape;
    if (const auto [known, is_first] = errors.try_emplace(address, finding); !is_first) {
        known->second.fold(std::move(finding));
    }
}

// As syslog, or pdsh and its kind, put it before the message. A line without one, which may have
// been wrapped, is from the same host as the last.
void LogReader::note_host(std::string_view line) {
    static const Regex named(
        R"(\d\d:\d\d:\d\d\S* ([\w.-]+) kernel:|^[\s>|]*([\w.-]+): \[[ \d.]+\])");
    if (const std::size_t end = line.find(" kernel:");
        end != line.npos && line.substr(0, end).ends_with(" " + host_)) {
        return;
    }
    const auto found =
        contains(line, "kernel:") || contains(line, ": [") ? named.find(line) : std::nullopt;
    if (!found || (found->at(1).empty() && std::string_view("kernel").ends_with(found->at(2)))) {
        return;
    }
    const std::string name(found->at(1).empty() ? found->at(2) : found->at(1));
    // What was read before any line named its host belongs to the first that is named.
    if (auto unnamed = host_.empty() && !stories_.contains(name)
                           ? stories_.extract("")
                           : decltype(stories_)::node_type()) {
        unnamed.key() = name;
        stories_.insert(std::move(unnamed));
    }
    host_ = stories_.size() < kMostHosts || stories_.contains(name) ? name : "";
}

Evidence LogReader::evidence_in(std::string_view lines, std::uint64_t line) const {
    static const Regex level(R"(^<\d>)");
    static const Regex blanks(R"(\s+)");
    const std::string text = blanks.replace(level.replace(std::string(trimmed(lines)), ""), " ");
    return {source_, line, in_mcgtools_terms(text)};
}

Findings LogReader::findings(const std::vector<Card>& cards) const {
    Findings all = refusals_.findings(cards, devices_.described());
    for (Finding& finding : findings_.sorted()) {
        if (finding.id != kAttachRefused.id || !refusals_.tests_explain(finding.count)) {
            all.add(std::move(finding));
        }
    }
    for (const auto& [host, story] : stories_) {
        Findings open;
        story.conclude(open);
        for (Finding& finding : open.sorted()) {
            all.add(std::move(finding).at(host));
        }
    }
    return all;
}

}  // namespace mcg
