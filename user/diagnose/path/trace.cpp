// SPDX-License-Identifier: GPL-2.0-only
// Finds the listeners that a question is about, and the path that tells most for each.
#include "diagnose/path/trace.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/strings.hpp"
#include "diagnose/path/way.hpp"

namespace mcg {
namespace {

struct Listener {
    const net::Socket* socket;
    std::set<net::LinkId> links;
};

class Tracer {
public:
    Tracer(const PathFacts& facts, const PathQuestion& question)
        : facts_(facts), question_(question), named_(facts.network.find(question.interface)) {
        for (const net::Socket& socket : facts.listeners.sockets) {
            if (is_asked_about(socket)) {
                sockets_in_[socket.netns].push_back(&socket);
            }
        }
        const auto [first, last] = facts.listeners.memberships.equal_range(question.group);
        for (auto each = first; each != last; ++each) {
            add_listeners_of(each->second);
        }
    }

    std::vector<ListenerTrace> trace_all() {
        std::vector<Listener> listeners;
        for (const auto& [socket, links] : by_socket_) {
            listeners.push_back({socket, links});
        }
        for (const net::LinkId& link : unowned_) {
            listeners.push_back({nullptr, {link}});
        }
        std::vector<ListenerTrace> traces;
        for (const Listener& listener : listeners) {
            if (auto ladder = best_ladder(listener)) {
                traces.push_back(std::move(ladder->trace));
            }
        }
        if (traces.empty() && named_ != nullptr) {
            std::ranges::transform(listeners, std::back_inserter(traces),
                                   [this](const Listener& each) { return trace_astray(each); });
        }
        return traces;
    }

private:
    bool is_asked_about(const net::Socket& socket) const {
        return (!question_.pid || socket.is_held_by(*question_.pid)) &&
               (!question_.port || socket.port == question_.port);
    }

    bool takes_any(const net::Socket& socket, const net::Flows& flows,
                   const net::LinkId& link) const {
        return std::ranges::any_of(flows, [&](const auto& each) {
            return mismatch_of(socket, each.first, link.index) == Mismatch::none;
        });
    }

    // A socket that has not joined, or cannot be asked, is a listener if it would take the packets.
    bool may_listen(const net::Socket& socket, const net::Membership& membership,
                    bool has_unknown_users, const net::Flows& arriving) const {
        const bool is_meant = socket.local == question_.group || question_.port || question_.pid;
        const net::Flow own{question_.group, socket.remote, IPPROTO_UDP, socket.port};
        return takes_any(socket, arriving, membership.link) ||
               (has_unknown_users && is_meant &&
                mismatch_of(socket, own, membership.link.index) == Mismatch::none);
    }

    void add_listeners_of(const net::Membership& membership) {
        const net::Link& link = facts_.network.links.at(membership.link);
        net::Flows flows = facts_.traffic.at(link, net::Place::arriving, question_.group);
        const net::Flows delivered =
            facts_.traffic.at(link, net::Place::delivered, question_.group);
        flows.insert(delivered.begin(), delivered.end());
        const bool has_unknown_users = membership.sockets.size() < membership.users;
        std::set<const net::Socket*> joined;
        for (const std::size_t number : membership.sockets) {
            joined.insert(&facts_.listeners.sockets[number]);
        }
        bool has_listener = false;
        for (const net::Socket* socket : sockets_in_[link.id.netns]) {
            if (joined.contains(socket) ||
                may_listen(*socket, membership, has_unknown_users, flows)) {
                by_socket_[socket].insert(link.id);
                has_listener = true;
            }
            if (takes_any(*socket, delivered, link.id)) {
                taken_.insert(link.id);
            }
        }
        const bool is_of_the_process =
            std::ranges::any_of(joined, [this](const net::Socket* socket) {
                return socket->is_held_by(question_.pid.value_or(0));
            });
        if (!has_listener && (!question_.pid || is_of_the_process)) {
            unowned_.push_back(link.id);
        }
    }

    // Packets say most. Where there are none, the path that should have had them does.
    auto merit_of(const Way& way, const Ladder& ladder) const {
        const Fate fate = ladder.trace.fate;
        const net::Link& first = way.path.first();
        const bool is_active =
            std::ranges::none_of(way.path.hops, [](auto& hop) { return hop.link->is_backup; });
        const bool has_packets = total(way.flows_after(Way::kFirstHop)) != 0;
        return std::tuple(fate == Fate::received, ladder.reached, has_packets,
                          first.device.has_value(), is_active && first.has_carrier(),
                          way.steering() != nullptr, is_active, fate == Fate::unknown,
                          fate == Fate::no_traffic);
    }

    std::optional<Ladder> best_ladder(const Listener& listener) const {
        std::optional<Ladder> best;
        decltype(merit_of(std::declval<Way>(), {})) most;
        for (const net::LinkId& id : listener.links) {
            for (const net::Path& path : telling_paths(facts_.network.links.at(id))) {
                const Way way{facts_, question_, listener.socket, path};
                Ladder ladder = climb(way, taken_.contains(id));
                if (const auto merit = merit_of(way, ladder); !best || merit > most) {
                    best = std::move(ladder);
                    most = merit;
                }
            }
        }
        return best;
    }

    // A bridge has a path from each of its guests, and most of those have nothing to tell.
    std::vector<net::Path> telling_paths(const net::Link& link) const {
        std::vector<net::Path> paths = net::paths_to(facts_.network, link);
        std::erase_if(paths,
                      [this](const net::Path& path) { return named_ && !path.passes(*named_); });
        const auto is_mute = [this](const net::Path& path) {
            return !path.first().device &&
                   facts_.traffic.at(path.first(), net::Place::arriving, question_.group).empty();
        };
        if (std::ranges::all_of(paths, is_mute)) {
            paths.resize(std::min<std::size_t>(paths.size(), 1));
        } else {
            std::erase_if(paths, is_mute);
        }
        return paths;
    }

    // It has joined, but not on anything that the named interface leads to.
    ListenerTrace trace_astray(const Listener& listener) const {
        const net::Link& link = facts_.network.links.at(*listener.links.begin());
        const auto paths = net::paths_to(facts_.network, link);
        const auto wired =
            std::ranges::find_if(paths, [](auto& path) { return path.first().device.has_value(); });
        const Way way{facts_, question_, listener.socket,
                      wired != paths.end() ? *wired : paths.front()};
        ListenerTrace trace = climb(way, false).trace;
        const Loss loss =
            belongs_on(way, way.ip_layer(), *named_, 0, "not on " + way.name_of(*named_));
        for (Step& step : trace.steps) {
            step.loses = step.layer == "ip";
        }
        trace.fate = Fate::lost;
        trace.cause = finding_of(facts_, loss.trouble, loss.about);
        trace.notes.clear();
        return trace;
    }

    const PathFacts& facts_;
    const PathQuestion& question_;
    const net::Link* named_;
    std::map<net::NamespaceId, std::vector<const net::Socket*>> sockets_in_;
    std::map<const net::Socket*, std::set<net::LinkId>> by_socket_;
    std::vector<net::LinkId> unowned_;
    std::set<net::LinkId> taken_;  // on which some socket takes the group's packets
};

std::vector<std::string> what_is_unseen(const PathFacts& facts) {
    std::vector<std::string> unseen;
    if (facts.traffic.watched.size() < facts.namespaces.size()) {
        unseen.emplace_back(
            "Packets were not counted, and other users' sockets and other namespaces were not "
            "seen. Run this as root.");
    } else if (facts.network.closed_namespaces != 0) {
        unseen.push_back(count_text(facts.network.closed_namespaces, "network namespace") +
                         " could not be entered.");
    }
    if (const auto caveat = facts.listeners.caveat()) {
        unseen.push_back(*caveat);
    }
    if (facts.traffic.is_estimated) {
        unseen.emplace_back("The counts are estimated from a sample, because the feed is so fast.");
    }
    for (const auto& [id, steering] : facts.steering) {
        const LiveCard* live = facts.live_card(steering.card);
        if (live != nullptr && !facts.tables.contains(steering.card)) {
            remember(
                unseen,
                "The card's table and verbs programs were not seen. " + live->card.why_opaque(),
                SIZE_MAX);
        }
    }
    return unseen;
}

}  // namespace

std::string_view to_string(Fate fate) {
    constexpr std::string_view kNames[] = {"lost", "received", "unknown", "no-traffic"};
    return kNames[static_cast<int>(fate)];
}

Trace trace(const PathFacts& facts, const PathQuestion& question) {
    Trace result{.listeners = Tracer(facts, question).trace_all(), .unseen = what_is_unseen(facts)};
    std::ranges::move(trace_verbs_members(facts, question), std::back_inserter(result.listeners));
    if (result.listeners.empty()) {
        result.has_listeners = false;
        result.listeners.push_back(trace_absence(facts, question));
    }
    std::ranges::stable_sort(result.listeners, {}, &ListenerTrace::fate);
    return result;
}

}  // namespace mcg
