// SPDX-License-Identifier: GPL-2.0-only
#include "mcgtool/verdict/verdict.hpp"

#include <fmt/format.h>

namespace mcg {
namespace {

// In JSON each is one line for a shell. In text a long one is continued with a backslash.
void add_commands(Record& record, const std::vector<CommandLine>& commands) {
    constexpr std::size_t kWidth = 66;
    std::vector<std::string> whole;
    std::vector<std::string> lines;
    for (const CommandLine& command : commands) {
        const auto words = transformed(command, quote_for_shell);
        whole.push_back(join(words, " "));
        lines.push_back(words.front());
        for (auto word = words.begin() + 1; word != words.end(); ++word) {
            if (lines.back().size() + 1 + word->size() > kWidth) {
                lines.back() += " \\";
                lines.emplace_back(" ");
            }
            lines.back() += " " + *word;
        }
    }
    record.add_json("commands", Value::lines(whole));
    if (!lines.empty()) {
        record.add_text("run", Value::lines(lines));
    }
}

}  // namespace

Record finding_record(const Finding& finding) {
    constexpr Tone kTones[] = {Tone::bad, Tone::warning, Tone::plain};
    Record record(fmt::format("{}: {}{}", to_string(finding.severity), finding.title(),
                              finding.count > 1 ? fmt::format(" ({} times)", finding.count) : ""),
                  kTones[static_cast<int>(finding.severity)]);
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
    const auto list_of = [](const std::string& name) {
        return Value::lines(name.empty() ? std::vector<std::string>() : std::vector{name});
    };
    record.add_json("id", finding.id)
        .add_json("severity", to_string(finding.severity))
        .add("message", "cause", finding.cause)
        .add("fix", "fix", finding.fix)
        .add_json("count", finding.count)
        .add_json("devices", list_of(finding.card))
        .add_json("hosts", list_of(finding.host))
        .add_json("subject", finding.subject.empty() ? Value::null() : finding.subject)
        .add_json("evidence", Value::list(std::move(evidence)));
    add_commands(record, finding.commands);
    return record;
}

void add_ignore_option(cli::Command& command, Criteria& criteria) {
    const auto store = [&criteria](const std::vector<std::string>& ids) {
        const std::vector<std::string> known = finding_ids();
        for (const std::string& id : ids) {
            if (!includes(known, id)) {
                const auto meant = nearest_word(id, known);
                throw Error::bad_input("--ignore takes the id of a finding, and '{}' is none. {}",
                                       id,
                                       meant ? "Did you mean '" + *meant + "'?"
                                             : "doctor prints each id after its severity.");
            }
        }
        criteria.ignored = ids;
    };
    command
        .values("--ignore", "ID", store, "Leave this finding out of the verdict. May be repeated.")
        .offers(finding_ids());
}

LiveReading reading_for(const Criteria& criteria) {
    return {.since = criteria.since,
            .with_initramfs = !includes(criteria.ignored, entry_of(Trouble::stale_initramfs).id)};
}

// Each record is made as it is printed, since a fleet's log may give thousands.
Record describe(const std::vector<Finding>& findings) {
    const auto kept = std::make_shared<const std::vector<Finding>>(findings);
    Record report;
    report.add("findings", "", Value::sections(kept->size(), [kept](std::size_t i) {
                   return finding_record(kept->at(i));
               }));
    return findings.empty() ? report.note("No problem found.", Tone::good) : report;
}

}  // namespace mcg
