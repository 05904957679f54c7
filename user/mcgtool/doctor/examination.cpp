// SPDX-License-Identifier: GPL-2.0-only
#include "mcgtool/doctor/examination.hpp"

#include <algorithm>

#include "base/line_reader.hpp"
#include "base/strings.hpp"
#include "mcg/conf_reader.hpp"
#include "mcg/parameters.hpp"
#include "mcgtool/doctor/advice.hpp"
#include "mcgtool/doctor/times.hpp"

namespace mcg {
namespace {

void check_other_directives(const ConfText& conf, Findings& findings) {
    for (const Assignment& each : conf.blacklists) {
        findings.add(Finding(kBlacklisted).seen_in(evidence_of(each)));
    }
    for (const auto& [module, each] : conf.misplaced) {
        findings.add(option_of_wrong_module(module, each.argument).seen_in(evidence_of(each)));
    }
    for (const std::string& note : conf.notes) {
        findings.note(note);
    }
}

// Leaves in the text the options that modprobe would pass.
void judge_as_modprobe(const std::string& path, ConfText& conf, Findings& findings) {
    const std::vector<Assignment> real = options_in_file(kCoreModule, path);
    const auto lost = conf.misread(real);
    if (!lost) {
        return;
    }
    findings.add(misread_conf(*lost));
    Findings once_mended;
    check_options(std::exchange(conf.assignments, real), once_mended);
    Findings now;
    check_options(real, now);
    for (const Finding& finding : now.sorted()) {
        once_mended.drop(finding.id, finding.topic);
    }
    findings.add_all(once_mended, "Once the file is mended: ");
}

}  // namespace

void Examination::read(const std::string& name, const ByteSource& next, bool is_conf_file) {
    // '#' starts a comment in a conf file, but only quotes a log, as in a test's output. Which
    // it is shows at the end, so such lines are read apart.
    LogReader commented;
    commented.begin_input(name);
    log_.begin_input(name);
    ConfReader conf_reader(name);
    const Regex driver("mlx4_(core|ib|en)");
    // A line without a date goes with the last that had one.
    const std::time_t now = std::time(nullptr);
    std::optional<std::time_t> date;
    read_pasted_lines(name, next, [&](std::string_view line, std::uint64_t number) {
        conf_reader.add_line(line, number);
        mentions_driver_ = mentions_driver_ || (contains(line, "mlx4_") && driver.occurs_in(line));
        const std::size_t start = line.find_first_not_of(" \t>|");
        const bool is_comment = start != std::string_view::npos && line[start] == '#';
        if (const auto dated = since_ ? date_of_line(line, now) : std::nullopt) {
            date = dated;
        }
        (is_comment ? commented : log_).add_line(line, number, !date || date >= since_);
    });
    log_.end_input();
    commented.end_input();
    ConfText conf = conf_reader.finish();
    if (since_ && !date && !conf.has_directive) {
        findings_.note(
            name + " has no dates, so --since leaves nothing of it out. 'dmesg -T' prints them.");
    }
    if (!conf.has_directive) {
        findings_.add_all(commented.findings());
    }
    if (is_conf_file) {
        judge_as_modprobe(name, conf, findings_);
    }
    check_other_directives(conf, findings_);
    mentions_driver_ |= !conf.assignments.empty();
    assignments_.insert(assignments_.end(), conf.assignments.begin(), conf.assignments.end());
    assignments_.insert(assignments_.end(), conf.command_line.begin(), conf.command_line.end());
}

Findings Examination::findings() const {
    // modprobe goes by the files' names, whatever the order in which they were given here.
    std::vector<Assignment> ordered = assignments_;
    const auto rank = [](const Assignment& each) {
        const bool is_conf = each.source.ends_with(".conf");
        return std::pair(!is_conf, is_conf ? base_name(each.source) : "");
    };
    std::ranges::stable_sort(ordered, {}, rank);
    Findings findings = log_.findings();
    findings.add_all(findings_);
    for (const std::string& note : findings_.notes()) {
        findings.note(note);
    }
    drop_explained(findings);
    check_options(ordered, findings);
    if (findings.empty() && !mentions_driver_ && !log_.has_heard_driver()) {
        findings.add({"nothing-relevant", Severity::info,
                      "The input has nothing about the mlx4 driver.",
                      "Give it a kernel log, the output of 'ibv_devinfo -v' or a modprobe.d file, "
                      "or run 'mcgtool doctor' with no argument on the host itself."});
    }
    return findings;
}

}  // namespace mcg
