// SPDX-License-Identifier: GPL-2.0-only
#include "diagnose/read/text.hpp"

#include <algorithm>
#include <utility>

#include "base/strings.hpp"
#include "mcg/conf_reader.hpp"
#include "mcg/parameters.hpp"

namespace mcg {
namespace {

template <typename Item>
void append_all(std::vector<Item>& items, const std::vector<Item>& more) {
    items.insert(items.end(), more.begin(), more.end());
}

// '#' starts a comment in a conf file, but only quotes a line of a log, as in a test's output.
bool is_comment(std::string_view line) {
    const std::size_t start = line.find_first_not_of(" \t>|");
    if (start == line.npos || line[start] != '#' || starts_with_stamp(line)) {
        return false;
    }
    const auto speaker = find_speaker(line);
    return !speaker || speaker->start != line.find_first_not_of(" \t>|#");
}

bool has_facts(const HostFacts& host) {
    return !host.cards.empty() || !host.interfaces.empty() || !host.listed.empty() ||
           !host.options.assignments.empty();
}

}  // namespace

void TextReader::read(const std::string& name, const ByteSource& next, bool is_conf_file) {
    log_.begin_input(name);
    ConfReader conf_reader(name);
    bool is_empty = true;
    read_pasted_lines(name, next, [&](const PastedLine& line) {
        is_empty = false;
        if (!conf_reader.add_line(line) && contains(line.plain, "core.") &&
            contains(line.plain, "mlx4")) {
            read_command_line(line, name, log_.host_of(line.plain).options.assignments);
        }
        if (!is_comment(line.plain)) {
            log_.add_line(line);
        } else if (contains(line.plain, "mlx4")) {
            facts_.mentions_driver = true;
        }
    });
    const bool has_dates = log_.end_input();
    ConfText conf = conf_reader.finish();
    if (is_empty && !is_conf_file) {
        facts_.note(name + " is empty. Did the command that wrote it fail? dmesg may need root.");
    } else if (since_ && !has_dates && !conf.has_directive) {
        facts_.note(name +
                    " has no dates, so --since leaves nothing of it out. 'dmesg -T' prints them.");
    }
    for (const std::string& note : conf.notes) {
        facts_.note(note);
    }
    if (is_conf_file) {
        const std::vector<Assignment> real = conf.quoted(options_in_file(kCoreModule, name));
        if (const auto lost = conf.misread(real)) {
            options_.misread.push_back(*lost);
            std::ranges::copy_if(conf.assignments, std::back_inserter(options_.meant),
                                 [&real](const Assignment& each) {
                                     return std::ranges::count(real, each.argument,
                                                               &Assignment::argument) == 0;
                                 });
            conf.assignments = real;
        }
    }
    append_all(options_.assignments, conf.assignments);
    append_all(options_.blacklists, conf.blacklists);
    append_all(options_.of_other_modules, conf.of_other_modules);
}

Facts TextReader::finish() && {
    std::erase_if(facts_.hosts, [](const auto& each) { return !has_facts(each.second); });
    // Files and listings name no host. They are of the only one that the logs name, if there is
    // one.
    HostFacts& unnamed = facts_.hosts[""];
    HostFacts& owner = facts_.hosts.size() == 2 ? facts_.hosts.rbegin()->second : unnamed;
    if (&owner != &unnamed) {
        append_all(owner.listed, std::exchange(unnamed.listed, {}));
    }
    // modprobe goes by the files' names, whatever the order in which they were given here.
    std::ranges::stable_sort(options_.assignments, {}, [](const Assignment& each) {
        const bool is_conf = each.source.ends_with(".conf");
        return std::pair(!is_conf, is_conf ? base_name(each.source) : "");
    });
    append_all(options_.assignments, owner.options.assignments);
    owner.options = std::move(options_);

    facts_.mentions_driver |= !owner.options.misread.empty();
    for (const auto& [name, host] : facts_.hosts) {
        facts_.mentions_driver |=
            std::ranges::any_of(host.listed, [](auto& each) { return each.is_mlx4() != false; }) ||
            std::ranges::any_of(host.cards, [](const auto& each) {
                return !each.second.complaints.empty() || !each.second.refusals.empty() ||
                       each.second.resets.sightings.seen();
            });
    }
    return std::move(facts_);
}

}  // namespace mcg
