// SPDX-License-Identifier: GPL-2.0-only
#include "mcgtool/doctor/finding.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/strings.hpp"

namespace mcg {
namespace {

constexpr std::size_t kMostDevices = 16;
constexpr std::size_t kMostTopics = 32;
constexpr std::size_t kMostNotes = 16;

auto is_about(std::string_view id, std::optional<std::string_view> topic) {
    return [id, topic](const Finding& each) {
        return each.id == id && (!topic || each.topic == *topic);
    };
}

Record finding_record(const Finding& finding) {
    constexpr const char* kSeverities[] = {"error", "warning", "info"};
    constexpr Tone kTones[] = {Tone::bad, Tone::warning, Tone::plain};
    const auto rank = static_cast<int>(finding.severity);
    Record record(fmt::format("{}: {}{}{}{}", kSeverities[rank], finding.id,
                              finding.devices.empty() ? "" : " on " + join(finding.devices, ", "),
                              finding.hosts.empty() ? "" : " at " + join(finding.hosts, ", "),
                              finding.count > 1 ? fmt::format(" ({} times)", finding.count) : ""),
                  kTones[rank]);
    std::vector<Value> evidence;
    for (const Evidence& each : finding.evidence) {
        const std::string line = each.line != 0 ? fmt::format(":{}", each.line) : "";
        record.add_text(evidence.empty() ? "evidence" : " ",
                        fmt::format("{}{}: {}", each.source, line, each.text));
        evidence.emplace_back(Record()
                                  .add_json("source", each.source)
                                  .add_json("line", each.line != 0 ? each.line : Value::null())
                                  .add_json("text", each.text));
    }
    return record.add_json("id", finding.id)
        .add_json("severity", kSeverities[rank])
        .add("message", "cause", finding.message)
        .add("fix", "fix", finding.fix)
        .add_json("count", std::max<std::uint64_t>(finding.count, 1))
        .add_json("devices", Value::list({finding.devices.begin(), finding.devices.end()}))
        .add_json("hosts", Value::lines(finding.hosts))
        .add_json("evidence", Value::list(std::move(evidence)));
}

}  // namespace

Finding Finding::seen_in(Evidence where) && {
    evidence.push_back(std::move(where));
    return std::move(*this);
}

Finding Finding::on(const std::string& device) && {
    if (!device.empty()) {
        devices.push_back(device);
    }
    return std::move(*this);
}

Finding Finding::at(const std::string& host) && {
    if (!host.empty()) {
        remember(hosts, host, kMostDevices);
    }
    return std::move(*this);
}

void Finding::fold(Finding repeat) {
    count += repeat.count;
    severity = std::min(severity, repeat.severity);
    for (const std::string& device : repeat.devices) {
        remember(devices, device, kMostDevices);
    }
    for (const std::string& host : repeat.hosts) {
        remember(hosts, host, kMostDevices);
    }
    for (Evidence& each : repeat.evidence) {
        const bool is_new =
            each.shape.empty() || std::ranges::count(evidence, each.shape, &Evidence::shape) == 0;
        if (is_new && evidence.size() < kMostEvidence) {
            evidence.push_back(std::move(each));
        }
    }
}

void Findings::add(Finding finding) {
    std::size_t topics = 0;
    for (Finding& known : findings_) {
        if (known.id == finding.id && (known.topic == finding.topic || ++topics == kMostTopics)) {
            known.fold(std::move(finding));
            return;
        }
    }
    findings_.push_back(std::move(finding));
}

void Findings::add_all(const Findings& more, const std::string& preface) {
    for (Finding& finding : more.sorted()) {
        finding.message.insert(0, preface);
        add(std::move(finding));
    }
}

std::optional<Finding> Findings::take(std::string_view id, const std::string& device,
                                      std::string_view topic) {
    const auto found = std::ranges::find_if(findings_, [&](const Finding& each) {
        return each.id == id && includes(each.devices, device) &&
               (topic.empty() || each.topic == topic);
    });
    if (found == findings_.end()) {
        return std::nullopt;
    }
    Finding taken = std::move(*found);
    findings_.erase(found);
    return taken;
}

bool Findings::has(std::string_view id, std::optional<std::string_view> topic) const {
    return std::ranges::any_of(findings_, is_about(id, topic));
}

void Findings::drop(std::string_view id, std::optional<std::string_view> topic) {
    std::erase_if(findings_, is_about(id, topic));
}

void Findings::note(const std::string& remark) {
    remember(notes_, remark, kMostNotes);
}

std::vector<Finding> Findings::sorted() const {
    std::vector<Finding> all = findings_;
    std::ranges::stable_sort(all, {}, &Finding::severity);
    return all;
}

bool Findings::has_problem() const {
    return std::ranges::any_of(findings_,
                               [](const Finding& each) { return each.severity != Severity::info; });
}

Record describe(const Findings& findings) {
    Record report;
    report.add("findings", "", Value::sections(transformed(findings.sorted(), finding_record)));
    if (findings.empty()) {
        report.note("No problem found.", Tone::good);
    }
    return report.notes(findings.notes());
}

}  // namespace mcg
