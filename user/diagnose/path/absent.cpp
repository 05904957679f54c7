// SPDX-License-Identifier: GPL-2.0-only
// Why there is no listener: none has joined, its join was refused, or it is on another interface.
#include <fmt/format.h>

#include <algorithm>

#include "base/strings.hpp"
#include "diagnose/path/way.hpp"
#include "mcg/parameters.hpp"
#include "mcg/planner.hpp"

namespace mcg {
namespace {

using Explanation = std::pair<Trouble, Particulars>;

bool is_asked_about(const net::Socket& socket, const PathQuestion& question) {
    return (!question.pid || socket.is_held_by(*question.pid)) &&
           (!question.port || socket.port == question.port);
}

std::optional<Explanation> socket_at_limit(const PathFacts& facts, const PathQuestion& question) {
    for (const net::Socket& socket : facts.listeners.sockets) {
        auto explanation = is_asked_about(socket, question)
                               ? explain_join_limit(facts.network, facts.listeners, socket,
                                                    question.group.family())
                               : std::nullopt;
        if (explanation) {
            return explanation;
        }
    }
    return std::nullopt;
}

// A verbs program is told of a refusal, but may go on as if it had joined.
std::optional<Explanation> refused_by_card(const PathFacts& facts, const PathQuestion& question) {
    const GroupFilter filter(question.group.text());
    for (const auto& [address, table] : facts.tables) {
        const Card& card = facts.live_card(address)->card;
        for (const Refusal& refusal : card.last_refusals) {
            const bool is_of_room =
                refusal.cause == Cause::group_full || refusal.cause == Cause::table_full;
            if (!is_of_room || refusal.state || !filter.matches(refusal.group) ||
                (question.pid && refusal.asker.pid != question.pid)) {
                continue;
            }
            const bool of_group = refusal.cause == Cause::group_full;
            const Remedy remedy =
                of_group ? remedy_for_full_group(card) : remedy_for_full_table(card);
            return Explanation{
                of_group ? Trouble::group_full : Trouble::table_full,
                {.card = address,
                 .blanks = {{"REMEDY", remedy.advice}},
                 .evidence = shown_by(card, refusal.asker.text() + " was refused the group")}};
        }
    }
    return std::nullopt;
}

// The one that the question names, or else the only one that could be meant.
const net::Link* interface_to_join(const PathFacts& facts, const PathQuestion& question) {
    if (question.interface) {
        return facts.network.find(question.interface);
    }
    std::vector<const net::Link*> found;
    for (const auto& [id, link] : facts.network.links) {
        const auto below = link.master || link.addresses.empty() || !link.has_carrier() ||
                                   !facts.network.namespace_of(link).is_own
                               ? std::vector<const net::Link*>()
                               : net::hardware_below(facts.network, link);
        if (std::ranges::any_of(
                below, [&facts](auto* each) { return facts.steering.contains(each->id); })) {
            found.push_back(&link);
        }
    }
    return found.size() == 1 ? found.front() : nullptr;
}

Explanation nobody(const PathFacts& facts, const PathQuestion& question) {
    const std::string group = question.group.text();
    Particulars about{
        .evidence = {{question.pid ? fmt::format("process {}", *question.pid) : "this host", 0,
                      "no socket and no QP has joined " + group}}};
    if (const net::Link* link = interface_to_join(facts, question)) {
        about.advice =
            "Until then the host can join, and a socket that has the port gets the packets.";
        add_command(about, facts, *link,
                    {"ip", "address", "add", group, "dev", link->name, "autojoin"});
    }
    return {Trouble::not_joined, std::move(about)};
}

}  // namespace

ListenerTrace trace_absence(const PathFacts& facts, const PathQuestion& question) {
    auto explanation = socket_at_limit(facts, question);
    explanation = explanation ? explanation : refused_by_card(facts, question);
    const auto& [trouble, about] = explanation ? *explanation : nobody(facts, question);
    ListenerTrace trace{.fate = Fate::lost, .cause = finding_of(facts, trouble, about)};
    for (const auto& [id, link] : facts.network.links) {
        const std::uint64_t packets =
            total(facts.traffic.at(link, net::Place::arriving, question.group));
        if (link.device && packets != 0) {
            trace.steps.push_back({"function", facts.network.text_of(link), packets, "up"});
        }
    }
    trace.steps.push_back({"ip", question.group.text(), std::nullopt, "not joined", true});
    return trace;
}

}  // namespace mcg
