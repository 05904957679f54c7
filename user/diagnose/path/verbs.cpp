// SPDX-License-Identifier: GPL-2.0-only
// A QP has no counter of its own, so a verbs member is followed only as far as its port.
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/strings.hpp"
#include "diagnose/path/way.hpp"

namespace mcg {
namespace {

// An InfiniBand group's entry is for both ports.
LivePort port_of(const LiveCard& live, const CardTable& table, const GroupKey& key) {
    const auto promise = [&](const LivePort& port) {
        const auto arrivals = table.arrivals.find(port.number);
        return std::tuple(key.port == port.number,
                          arrivals != table.arrivals.end() ? arrivals->second : 0, port.has_link());
    };
    const auto best = std::ranges::max_element(live.ports, {}, promise);
    return best != live.ports.end() ? *best : LivePort{};
}

ListenerTrace trace_member(const PathFacts& facts, const LiveCard& live, const CardTable& table,
                           const GroupEntry& group, const QpOwner& owner, std::size_t qps) {
    const LivePort port = port_of(live, table, group.key);
    const auto arrivals = table.arrivals.find(port.number);
    const auto packets =
        arrivals != table.arrivals.end() ? std::optional(arrivals->second) : std::nullopt;
    ListenerTrace trace{
        .process = net::Process{owner.pid.value_or(0), owner.process.value_or("")},
        .fate = packets == 0U ? Fate::no_traffic : Fate::unknown,
        .steps = {{"port", fmt::format("{}/{}", live.card.device.name(), port.number), packets,
                   port.has_link() ? "has a link, counts all groups" : "has no link",
                   !port.has_link()},
                  {"table",
                   group.key.ethernet ? GroupNamer().name(group.key).text : group.key.gid.text(),
                   std::nullopt, "has an entry"},
                  {"qp", owner.text(), std::nullopt, count_text(qps, "QP")}},
        .notes = {"A QP counts nothing, and the port counts all groups together. The program "
                  "misses packets if it posts too few receive buffers."}};
    if (!port.has_link()) {
        trace.fate = Fate::lost;
        trace.notes.clear();
        trace.cause = finding_of(
            facts, Trouble::no_link,
            {.card = live.card.device.pci_address,
             .evidence = shown_by(live.card, fmt::format("port {} has no link", port.number))});
    }
    return trace;
}

bool is_on_interface(const PathFacts& facts, const PathQuestion& question,
                     const std::string& card) {
    const net::Link* link = facts.network.find(question.interface);
    return link == nullptr ||
           std::ranges::any_of(
               net::hardware_below(facts.network, *link), [&](const net::Link* each) {
                   const auto steering = facts.steering.find(each->id);
                   return steering != facts.steering.end() && steering->second.card == card;
               });
}

}  // namespace

std::vector<ListenerTrace> trace_verbs_members(const PathFacts& facts,
                                               const PathQuestion& question) {
    const GroupFilter filter(question.group.text());
    std::vector<ListenerTrace> traces;
    for (const auto& [address, table] : facts.tables) {
        if (question.port || !is_on_interface(facts, question, address)) {
            continue;
        }
        for (const GroupEntry& group : table.list.groups) {
            if (!filter.matches(group.key)) {
                continue;
            }
            std::map<std::uint32_t, std::pair<QpOwner, std::size_t>> programs;
            for (const GroupMember& member : table.list.members(group)) {
                if (const auto pid = member.owner.pid; pid && question.pid.value_or(*pid) == pid) {
                    programs[*pid].first = member.owner;
                    ++programs[*pid].second;
                }
            }
            for (const auto& [pid, program] : programs) {
                traces.push_back(trace_member(facts, *facts.live_card(address), table, group,
                                              program.first, program.second));
            }
        }
    }
    return traces;
}

}  // namespace mcg
