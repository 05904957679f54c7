// SPDX-License-Identifier: GPL-2.0-only
// IP, the firewall and the socket.
#include <fmt/format.h>

#include <algorithm>

#include "base/strings.hpp"
#include "diagnose/path/way.hpp"

namespace mcg {
namespace {

// A name may have dots in it, as a VLAN's has.
std::vector<std::string> set_on(const net::Link& link, const char* setting) {
    return {"sysctl", "-w", fmt::format("net/ipv4/conf/{}/{}", link.name, setting)};
}

std::optional<Loss> refused_source(const Way& way, const net::Flow& flow) {
    const net::Link& link = way.path.last();
    const auto found = way.facts.sources.find({link.id, flow.source});
    if (found == way.facts.sources.end() || !found->second.is_refused) {
        return std::nullopt;
    }
    const net::SourceCheck& check = found->second;
    const std::string source = flow.source.text();
    if (check.is_own_address) {
        Particulars about =
            seen_at(way.facts, link, source + " sends, and is an address of this host");
        add_command(about, way.facts, link, set_on(link, "accept_local=1"));
        return Loss{way.ip_layer(), Trouble::own_source, std::move(about)};
    }
    if (check.rp_filter == 0) {
        return std::nullopt;
    }
    const net::Link* back =
        way.facts.network.find(net::LinkId{link.id.netns, check.way_back.value_or(0)});
    Particulars about =
        seen_at(way.facts, link,
                fmt::format("rp_filter is {}, and the sender {} {}", check.rp_filter, source,
                            back != nullptr ? "is reached through " + back->name : "has no route"));
    // The loose check is as strict as the other on an interface that has no address.
    const bool has_address =
        std::ranges::any_of(link.addresses, [](auto& each) { return each.address.is_v4(); });
    add_command(about, way.facts, link,
                back != nullptr && has_address
                    ? set_on(link, "rp_filter=2")
                    : std::vector<std::string>{"ip", "route", "replace", source, "dev", link.name});
    return Loss{way.ip_layer(), Trouble::rp_filter, std::move(about)};
}

Loss other_source(const Way& way, std::size_t layer, const net::Flow& flow) {
    return {layer, Trouble::other_source,
            seen_at(way.facts, way.path.last(),
                    fmt::format("the packets are from {}, which {} does not accept",
                                flow.source.text(), way.listener_name()))};
}

// It rewrites the port before anything else looks at it, and keeps no state.
void add_redirection(Particulars& about, const Way& way, const net::Flow& flow,
                     std::uint16_t port) {
    const net::Link& link = way.path.last();
    about.advice = "Until then a rule can change the packets' port.";
    add_command(about, way.facts, link, {"nft", "add", "table", "inet", "mcgtool"});
    add_command(about, way.facts, link,
                {"nft", "add", "chain", "inet", "mcgtool", "ports",
                 "{ type filter hook prerouting priority raw; }"});
    add_command(about, way.facts, link,
                {"nft", "add", "rule", "inet", "mcgtool", "ports",
                 flow.group.is_v4() ? "ip" : "ip6", "daddr", flow.group.text(), "udp", "dport",
                 std::to_string(flow.port), "udp", "dport", "set", std::to_string(port)});
}

}  // namespace

Loss loss_in_filters(const Way& way, std::size_t layer, const net::Link& link, bool is_bridged) {
    constexpr std::size_t kMostChains = 6;
    const auto found = way.facts.namespaces.find(link.id.netns);
    std::vector<net::FilterChain> chains;
    if (found != way.facts.namespaces.end()) {
        std::ranges::copy_if(found->second.chains, std::back_inserter(chains), [&](auto& chain) {
            return chain.sees(way.question.group) &&
                   (is_bridged ? chain.sees_bridged : chain.sees_delivered);
        });
    }
    if (chains.empty()) {
        return {layer, Trouble::unexplained_loss,
                seen_at(way.facts, link, "the packets arrive here, and get no further")};
    }
    std::ranges::stable_sort(chains, std::greater(), &net::FilterChain::drops_by_default);
    chains.resize(std::min(chains.size(), kMostChains));
    const auto names = transformed(chains, [](const net::FilterChain& chain) {
        return "'" + chain.text() + (chain.drops_by_default ? "' (policy drop)" : "'");
    });
    Particulars about = seen_at(
        way.facts, link, "the packets arrive here, and do not get past " + join(names, " or "));
    // What one chain accepts, the next may still drop.
    for (const net::FilterChain& chain : chains) {
        add_command(about, way.facts, link, chain.command_to_accept(way.question.group));
    }
    return {layer, Trouble::firewall, std::move(about)};
}

Loss loss_in_ip(const Way& way, const net::Flows& offered) {
    const net::Link& link = way.path.last();
    if (auto loss = interfaces_down(way, way.path.hops.size())) {
        return *loss;
    }
    net::Flows untagged = offered;
    std::erase_if(untagged, [](const auto& each) { return each.first.vlan != 0; });
    const net::Link* master = way.facts.network.find(link.master);
    if (untagged.empty() || (master != nullptr && master->kind != "vrf")) {
        return belongs_above(way, way.ip_layer(), link);
    }
    const net::Flow flow = busiest(untagged);
    // The interface's own filter is made of its sockets'.
    if (way.mismatch(flow) == Mismatch::source) {
        return other_source(way, way.ip_layer(), flow);
    }
    const auto loss = refused_source(way, flow);
    return loss ? *loss : loss_in_filters(way, way.ip_layer(), link, false);
}

Loss loss_at_socket(const Way& way, const net::Flows& offered) {
    const net::Link& link = way.path.last();
    const std::size_t layer = way.socket_layer();
    const net::Flow flow = busiest(offered);
    const std::string arrivals = fmt::format("the packets are for port {}", flow.port);
    if (way.socket == nullptr) {
        return {layer, Trouble::other_port,
                seen_at(way.facts, link, arrivals + ", which no socket has")};
    }
    const net::Socket& socket = *way.socket;
    switch (way.mismatch(flow)) {
    case Mismatch::source:
        return other_source(way, layer, flow);
    case Mismatch::interface:
        return {layer, Trouble::bound_elsewhere,
                seen_at(way.facts, link, socket.text() + " is bound to another interface")};
    case Mismatch::address:
        return {layer, Trouble::bound_to_address,
                seen_at(way.facts, link, socket.text() + " is bound to " + socket.local.text())};
    default:
        Particulars about =
            seen_at(way.facts, link,
                    fmt::format("{}, and {} has {}", arrivals, socket.text(),
                                socket.port != 0 ? std::to_string(socket.port) : "none"));
        if (socket.port != 0) {
            add_redirection(about, way, flow, socket.port);
        }
        return {layer, Trouble::other_port, std::move(about)};
    }
}

// A socket's own filter counts drops too, but not as an error of its buffer.
std::optional<Loss> overrun_of(const Way& way) {
    const net::Link& link = way.path.last();
    const auto drops = way.socket != nullptr ? way.facts.socket_drops.find(way.socket->inode)
                                             : way.facts.socket_drops.end();
    const auto netns = way.facts.namespaces.find(link.id.netns);
    if (drops == way.facts.socket_drops.end() || drops->second == 0 ||
        (!way.socket->is_raw && netns != way.facts.namespaces.end() &&
         netns->second.rise.overruns == 0)) {
        return std::nullopt;
    }
    auto [trouble, about] = explain_overrun(*way.socket, drops->second);
    about.subject = way.name_of(link);
    return Loss{way.socket_layer(), trouble, std::move(about)};
}

}  // namespace mcg
