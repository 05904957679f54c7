// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <map>
#include <string>
#include <vector>

#include "net/link.hpp"

namespace mcg::net {

// The host's interfaces in all its namespaces, and how they are stacked.
struct Network {
    std::map<NamespaceId, Namespace> namespaces;
    std::map<LinkId, Link> links;
    std::size_t closed_namespaces = 0;  // that could not be entered

    // Null if there is none, or if it is in a namespace that was not read.
    const Link* find(const std::optional<LinkId>& id) const;
    // In this process's namespace or, failing that, the only one of that name in any other.
    const Link* find_named(const std::string& name) const;
    const Namespace& namespace_of(const Link& link) const { return namespaces.at(link.id.netns); }
    // "eth0", or "eth0 in ct1" for another namespace than this process's.
    std::string text_of(const Link& link) const;
};

// Throws unavailable.
Network read_network(const std::vector<Namespace>& all = list_namespaces());

// What each interface has received, in the namespace that the thread is in.
std::map<LinkId, LinkCounters> read_link_counters(NamespaceId netns);

}  // namespace mcg::net
