// SPDX-License-Identifier: GPL-2.0-only
#include "mcgtool/output/group_record.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <memory>

#include "base/strings.hpp"
#include "mcgtool/output/units.hpp"

namespace mcg {
namespace {

// "72-75, 80", cut into lines of about this many characters.
std::vector<std::string> number_ranges(std::vector<std::uint32_t> numbers, std::size_t width) {
    std::ranges::sort(numbers);
    std::vector<std::string> lines;
    for (auto first = numbers.begin(); first != numbers.end();) {
        auto last = std::adjacent_find(first, numbers.end(),
                                       [](std::uint32_t a, std::uint32_t b) { return b != a + 1; });
        last -= last == numbers.end() ? 1 : 0;
        const std::string range =
            first == last ? std::to_string(*first) : fmt::format("{}-{}", *first, *last);
        if (lines.empty() || lines.back().size() + 2 + range.size() > width) {
            lines.push_back(range);
        } else {
            lines.back() += ", " + range;
        }
        first = last + 1;
    }
    return lines;
}

Value members_in_json(const GroupList& list, const GroupEntry& group) {
    auto members = std::make_shared<std::vector<GroupMember>>(list.members(group));
    return Value::table(members->size(), [members](std::size_t i) {
        constexpr const char* kSources[] = {"verbs", "ethtool", "rfs", "driver"};
        const GroupMember& member = members->at(i);
        Record row;
        row.add_json("qpn", member.qpn);
        add_owner(row, member.owner);
        if (const auto source = member.source()) {
            row.add_json("priority", member.priority)
                .add_json("source", kSources[static_cast<int>(*source)]);
        }
        return row;
    });
}

Value sockets_in_json(const GroupEntry& group) {
    return Value::table(transformed(group.sockets, [](const SocketOwner& socket) {
        const bool is_known = !socket.processes.empty();
        Record row;
        row.add_json("pid", is_known ? socket.processes.front().pid : Value::null())
            .add_json("process", is_known ? socket.processes.front().name : Value::null())
            .add_json("interface", socket.interface)
            .add_json("netns", socket.netns)
            .add_json("address", socket.group.text())
            .add_json("port", socket.port);
        return row;
    }));
}

// A line for each process and interface.
void add_socket_lines(std::vector<Record>& rows, const GroupEntry& group) {
    std::map<std::pair<std::string, std::string>, std::size_t> counts;
    for (const SocketOwner& socket : group.sockets) {
        ++counts[{socket.processes.empty() ? "unknown" : socket.processes.front().text(),
                  socket.interface + (socket.netns ? " in " + *socket.netns : "")}];
    }
    for (const auto& [whose, number] : counts) {
        rows.emplace_back()
            .add_text("", whose.first)
            .add_text("", Value(number).shown_as(count(number, "socket").text() + ":"))
            .add_text("", Value(whose.second).toned(Tone::faint));
    }
}

// The owner with the most members comes first: that is who fills the group.
Value members_in_text(const GroupList& list, const GroupEntry& group) {
    constexpr std::size_t kRangesWidth = 32;
    using Share = std::pair<std::string, std::vector<std::uint32_t>>;
    // "VF 2" comes before "VF 10".
    const auto by_number = [](const std::string& a, const std::string& b) {
        return strverscmp(a.c_str(), b.c_str()) < 0;
    };
    std::map<std::string, std::vector<std::uint32_t>, decltype(by_number)> by_owner;
    for (const GroupMember& member : list.members(group)) {
        by_owner[member.text()].push_back(member.qpn);
    }
    std::vector<Share> shares(by_owner.begin(), by_owner.end());
    std::ranges::stable_sort(shares, std::greater(), [](auto& each) { return each.second.size(); });
    std::vector<Record> rows;
    for (const auto& [owner, qpns] : shares) {
        bool first = true;
        for (std::string& ranges : number_ranges(qpns, kRangesWidth)) {
            rows.emplace_back()
                .add_text("", first ? owner : "")
                .add_text(
                    "",
                    Value(qpns.size()).shown_as(first ? count(qpns.size(), "QP").text() + ":" : ""))
                .add_text("", Value(std::move(ranges)).toned(Tone::faint));
            first = false;
        }
    }
    add_socket_lines(rows, group);
    return Value::table(rows);
}

}  // namespace

void add_group_name(Record& record, std::string label, const GroupKey& key,
                    const GroupNamer& namer) {
    GroupAddress address = namer.name(key);
    record.add("gid", std::move(label), Value(key.gid.text()).shown_as(std::move(address.text)))
        .add_json("kind", address.kind)
        .add_json("address", address.ip)
        .add_json("mac", address.mac)
        .add_json("pkey", address.pkey)
        .add_json("rule", key.match ? key.match->text() : Value::null());
}

void add_owner(Record& record, const QpOwner& owner) {
    record.add_json("pid", owner.pid)
        .add_json("process", owner.process)
        .add_json("kernel", owner.kernel)
        .add_json("vf", owner.vf);
}

void add_waiting(Record& record, std::string label, const std::optional<WaitingJoins>& waiting) {
    record.add_json("spilled", waiting ? waiting->spilled : Value::null())
        .add_json("deaf", waiting ? waiting->deaf : Value::null());
    if (waiting) {
        const Tone tone = waiting->deaf != 0      ? Tone::bad
                          : waiting->spilled != 0 ? Tone::warning
                                                  : Tone::plain;
        record.add_text(
            std::move(label),
            Value(fmt::format("{} spilled, {} deaf", waiting->spilled, waiting->deaf)).toned(tone));
    }
}

Record group_row(const GroupList& list, const GroupEntry& group, const GroupNamer& namer,
                 bool with_members) {
    constexpr unsigned kBarCells = 10;
    Record row;
    row.add_json("device", list.device);
    add_group_name(row, "GROUP", group.key, namer);
    row.add("port", "PORT", group.key.port ? Value(group.key.port) : Value::null("-"))
        .add_json("index", group.index)
        .add_json("state", group.state ? Value(to_string(*group.state)) : Value::null())
        .add_json("cause", group.cause ? Value(to_string(*group.cause)) : Value::null())
        .add_json("capacity", list.capacity);
    if (group.state > GroupState::in_table) {
        const bool is_deaf = group.state == GroupState::deaf;
        std::string state(to_string(*group.state));
        if (is_deaf && group.cause) {
            state += fmt::format(": {}", to_string(*group.cause));
        }
        const Tone tone = group.state == GroupState::promiscuous ? Tone::plain
                          : group.state == GroupState::spilled   ? Tone::warning
                                                                 : Tone::bad;
        row.add("member_count", "QPS", group.member_count)
            .add("fill", "FILL", Value::null(state).toned(tone));
    } else if (group.member_count && list.capacity) {
        row.add("member_count", "QPS",
                Value(group.member_count)
                    .shown_as(fmt::format("{}/{}", *group.member_count, *list.capacity)))
            .add("fill", "FILL",
                 bar(*group.member_count, static_cast<double>(*list.capacity), kBarCells));
    } else {
        row.add_json("member_count", group.member_count).add_json("fill", Value::null());
    }
    if (with_members) {
        row.add_json("members", group.members ? members_in_json(list, group) : Value::null())
            .add_json("sockets", sockets_in_json(group))
            .add_text("", members_in_text(list, group));
    }
    return row;
}

}  // namespace mcg
