// SPDX-License-Identifier: GPL-2.0-only
#include "net/path.hpp"

#include <algorithm>

#include "base/strings.hpp"

namespace mcg::net {
namespace {

// Bridges that are joined in a mesh have more ways than anyone would read.
constexpr std::size_t kMostPaths = 4096;

class PathFinder {
public:
    explicit PathFinder(const Network& network) : network_(network) {}

    std::vector<Path> find(const Link& link) && {
        descend(link, 0);
        return std::move(paths_);
    }

private:
    bool is_on_trail(const Link* link) const {
        return std::ranges::find(trail_, link, &Hop::link) != trail_.end();
    }

    // The tag is the one that frames must have when the link receives them.
    void descend(const Link& link, std::uint16_t tag, const Link* exit = nullptr) {
        if (paths_.size() >= kMostPaths || is_on_trail(&link)) {
            return;
        }
        const std::size_t known = paths_.size();
        trail_.push_back({.link = &link, .exit = exit});
        const Link* lower = link.device ? nullptr : network_.find(link.lower);
        if (link.bridge) {
            cross_bridge(link, tag, exit != nullptr ? *exit : link);
        } else if (!link.ports.empty()) {
            for (const LinkId& port : link.ports) {
                descend(network_.links.at(port), tag);
            }
        } else if (lower != nullptr && link.kind == "veth") {
            if (const Link* master = network_.find(lower->master); master && master->bridge) {
                descend(*master, tag, lower);
            }
        } else if (lower != nullptr && includes(kStacked, link.kind)) {
            descend(*lower, link.vlan_id != 0 ? link.vlan_id : tag);
        }
        if (paths_.size() == known) {
            trail_.back().entry = nullptr;
            paths_.push_back({{trail_.rbegin(), trail_.rend()}, tag});
        }
        trail_.pop_back();
    }

    void cross_bridge(const Link& bridge, std::uint16_t tag, const Link& exit) {
        const bool filters = bridge.bridge && bridge.bridge->filters_vlans;
        const std::uint16_t vlan = filters && tag == 0 && exit.vlans ? exit.vlans->pvid : tag;
        trail_.back().vlan = filters ? vlan : 0;
        for (const LinkId& id : bridge.ports) {
            const Link& port = network_.links.at(id);
            if (&port != &exit) {
                trail_.back().entry = &port;
                descend(port, filters && port.vlans && port.vlans->pvid == vlan ? 0 : vlan);
            }
        }
    }

    // A tunnel has a lower link too, but what it receives is not what that one did.
    static constexpr std::array<std::string_view, 5> kStacked{"vlan", "macvlan", "macvtap",
                                                              "ipvlan", "ipvtap"};

    const Network& network_;
    std::vector<Hop> trail_;
    std::vector<Path> paths_;
};

}  // namespace

bool Path::passes(const Link& link) const {
    return std::ranges::any_of(
        hops, [&link](const Hop& hop) { return hop.link == &link || hop.exit == &link; });
}

std::vector<Path> paths_to(const Network& network, const Link& link) {
    return PathFinder(network).find(link);
}

std::vector<const Link*> hardware_below(const Network& network, const Link& link) {
    std::vector<const Link*> found;
    for (const Path& path : paths_to(network, link)) {
        if (path.first().device && !includes(found, &path.first())) {
            found.push_back(&path.first());
        }
    }
    return found;
}

}  // namespace mcg::net
