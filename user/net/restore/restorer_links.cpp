// SPDX-License-Identifier: GPL-2.0-only
// The Restorer's steps that bring an interface back, stack it and start it.
#include <fmt/format.h>
#include <linux/if_bridge.h>
#include <net/if.h>
#include <net/if_arp.h>

#include <algorithm>

#include "net/restore/requests.hpp"
#include "net/restore/restorer.hpp"

namespace mcg::net {
namespace {

Message flags_request(std::uint32_t index, std::uint32_t flags, std::uint32_t mask) {
    return Message::of(
        ifinfomsg{.ifi_index = static_cast<int>(index), .ifi_flags = flags, .ifi_change = mask});
}

std::uint32_t index_in(const Message& description) {
    return description.header<ifinfomsg>().ifi_index;
}

// Older kernels rename only what is down.
int rename_link(RouteSocket& socket, std::uint32_t index, const std::string& name) {
    send(socket, RTM_NEWLINK, 0, flags_request(index, 0, IFF_UP));
    return send(socket, RTM_NEWLINK, 0, about_link(index).put_text(IFLA_IFNAME, name));
}

// One that no other link has, for while a link's own is taken.
std::string passing_name(const LinkId& id) {
    return fmt::format("mcg{:x}-{:x}", id.netns & 0xffff, id.index);
}

bool is_port_of(const SavedLink& saved, std::string_view kind) {
    return saved.attributes().nest(IFLA_LINKINFO).text(IFLA_INFO_SLAVE_KIND) == kind;
}

}  // namespace

std::string Restorer::Place::name() const {
    const Message now = describe();
    return now.attributes<ifinfomsg>().text(IFLA_IFNAME).value_or("");
}

void Restorer::find(const SavedLink& saved) {
    if (!saved.is_lost) {
        // Whoever has deleted it meanwhile meant that.
        if (const Link* link = network_.find(saved.id); link && link->kind == saved.kind()) {
            found_[saved.id] = saved.id.index;
        }
    } else if (const Link* link = hardware_of(saved)) {
        attempt(&saved, "The name and namespace of " + text_of(saved),
                [&] { return move_hardware(saved, *link); });
    } else if (saved.device.empty() && (saved.lower.index == 0 || found_.contains(saved.lower))) {
        attempt(&saved, "The interface " + text_of(saved), [&] { return make(saved); });
    }
}

int Restorer::move_hardware(const SavedLink& saved, const Link& link) {
    RouteSocket& home = sockets_.at(saved.id.netns);
    const bool is_home = link.id.netns == saved.id.netns;
    if (is_home) {
        found_[saved.id] = link.id.index;
    }
    if (const auto holder = describe_link(home, 0, saved.name())) {
        const LinkId id{saved.id.netns, index_in(*holder)};
        if (id == link.id) {
            return 0;
        }
        // The kernel numbers new interfaces as they come, so another of ours may have the name.
        const bool is_ours = std::ranges::any_of(snapshot_.links, [&](const SavedLink& other) {
            return hardware_of(other) != nullptr && hardware_of(other)->id == id;
        });
        if (!is_ours || rename_link(home, id.index, passing_name(id)) != 0) {
            return EEXIST;
        }
    }
    if (is_home) {
        return rename_link(home, link.id.index, saved.name());
    }
    RouteSocket* here = socket_in(link.id.netns);
    const FileDescriptor target = network_.namespaces.at(saved.id.netns).open();
    Message request = about_link(link.id.index);
    request.put(IFLA_NET_NS_FD, target.get()).put_text(IFLA_IFNAME, saved.name());
    const int error = here != nullptr ? send(*here, RTM_NEWLINK, 0, request) : ENODEV;
    if (const auto moved = error == 0 ? describe_link(home, 0, saved.name()) : std::nullopt) {
        found_[saved.id] = index_in(*moved);
    }
    return error;
}

// The request goes to the namespace of the link below, where its name may mean another link.
int Restorer::make(const SavedLink& saved) {
    RouteSocket& home = sockets_.at(saved.id.netns);
    const bool crosses = saved.lower.index != 0 && saved.lower.netns != saved.id.netns;
    const std::string first_name = crosses ? passing_name(saved.id) : saved.name();
    auto link = describe_link(home, 0, saved.name());
    if (!link) {
        const FileDescriptor target = network_.namespaces.at(saved.id.netns).open();
        Message request = about_link(0);
        request.put_text(IFLA_IFNAME, first_name).put_nest(IFLA_LINKINFO, kind_request(saved));
        if (saved.lower.index != 0) {
            request.put(IFLA_LINK, found_.at(saved.lower));
        }
        if (crosses) {
            request.put(IFLA_NET_NS_FD, target.get());
        }
        const int error = send(crosses ? sockets_.at(saved.lower.netns) : home, RTM_NEWLINK,
                               NLM_F_CREATE | NLM_F_EXCL, request);
        link = describe_link(home, 0, first_name);
        if (!link) {
            return error != 0 ? error : ENODEV;
        }
        if (const int refusal = crosses ? rename_link(home, index_in(*link), saved.name()) : 0) {
            return refusal;
        }
    }
    if (link->attributes<ifinfomsg>().nest(IFLA_LINKINFO).text(IFLA_INFO_KIND) != saved.kind()) {
        return EEXIST;
    }
    found_[saved.id] = index_in(*link);
    return 0;
}

// An address that is set is no longer inherited, so only one that differs is set.
void Restorer::shape(const SavedLink& saved, const Place& place, const char* when) {
    const Attributes wanted = saved.attributes();
    const auto set = [&](int type, std::optional<std::string_view> value) {
        const Message now = place.describe();
        const Attributes present = now.attributes<ifinfomsg>();
        const bool follows_bond = present.nest(IFLA_LINKINFO).text(IFLA_INFO_SLAVE_KIND) == "bond";
        return !value || follows_bond || value == present.bytes(type)
                   ? 0
                   : place.change(about_link(place.index).put_bytes(type, *value));
    };
    attempt(&saved, fmt::format("The MTU of {}{}", text_of(saved), when),
            [&] { return set(IFLA_MTU, wanted.bytes(IFLA_MTU)); });
    // An IPoIB address is a QP's number and the port's GID, and neither can be chosen.
    if (saved.description.header<ifinfomsg>().ifi_type == ARPHRD_ETHER) {
        const auto own = is_port_of(saved, "bond") ? wanted.nest(IFLA_LINKINFO)
                                                         .nest(IFLA_INFO_SLAVE_DATA)
                                                         .bytes(IFLA_BOND_SLAVE_PERM_HWADDR)
                                                   : wanted.bytes(IFLA_ADDRESS);
        attempt(&saved, fmt::format("The MAC of {}{}", text_of(saved), when),
                [&] { return set(IFLA_ADDRESS, own); });
    }
}

// What must be in place before the link is up, or is a port.
void Restorer::prepare(const SavedLink& saved, const Place& place) {
    if (!saved.is_lost) {
        return;
    }
    const std::string of = " of " + text_of(saved);
    attempt(&saved, fmt::format("The {} options{}", saved.kind(), of), [&] {
        int error = 0;
        for (const Message& change : kind_changes(saved, place.describe())) {
            error = std::max(error, place.change(change));
        }
        return error;
    });
    if (saved.kind() != "bond") {
        shape(saved, place, "");
    }
    attempt(&saved, "The queue length, group and alias" + of, [&] {
        return place.change(about_link(place.index)
                                .copy(saved.attributes(), {IFLA_TXQLEN, IFLA_GROUP, IFLA_IFALIAS}));
    });
    for (const auto name : saved.attributes().nest(IFLA_PROP_LIST).each(IFLA_ALT_IFNAME)) {
        attempt(name.data(), "An alternative name" + of, [&] {
            const Message names = Message().put_bytes(IFLA_ALT_IFNAME, name);
            return unless_it_exists(send(place.socket, RTM_NEWLINKPROP, NLM_F_CREATE | NLM_F_EXCL,
                                         about_link(place.index).put_nest(IFLA_PROP_LIST, names)));
        });
    }
    network_.namespaces.at(saved.id.netns).enter([&] {
        const std::string name = place.name();
        for (const auto& each : saved.tunables.ethtool) {
            attempt(&each, fmt::format("ethtool's {}{}", each.first, of),
                    [&] { return restore_ethtool(name, each.first, each.second); });
        }
        for (const auto& each : saved.tunables.sysctls) {
            attempt(&each, fmt::format("The sysctl {}{}", each.first, of),
                    [&] { return restore_sysctl(name, each.first, each.second); });
        }
    });
}

void Restorer::join_master(const SavedLink& saved, const Place& place) {
    const auto master = found_.find(saved.master);
    if (!saved.is_lost || master == found_.end()) {
        return;
    }
    attempt(&saved, "The place in its bond or bridge of " + text_of(saved), [&] {
        const Message now = place.describe();
        if (now.attributes<ifinfomsg>().u32(IFLA_MASTER) != master->second) {
            // A bond takes only a port that is down.
            place.change(flags_request(place.index, 0, IFF_UP));
            if (const int error =
                    place.change(about_link(place.index).put(IFLA_MASTER, master->second))) {
                return error;
            }
        }
        int error = is_port_of(saved, "bridge") ? restore_vlans(saved, place) : 0;
        for (const Message& change : port_changes(saved, place.describe())) {
            error = std::max(error, place.change(change));
        }
        return error;
    });
}

// A new port is given the bridge's default VLAN, which this one may not have had.
int Restorer::restore_vlans(const SavedLink& saved, const Place& place) {
    const Message bridge = Place{place.socket, found_.at(saved.master)}.describe();
    const std::uint16_t given = bridge.attributes<ifinfomsg>()
                                    .nest(IFLA_LINKINFO)
                                    .nest(IFLA_INFO_DATA)
                                    .plain<std::uint16_t>(IFLA_BR_VLAN_DEFAULT_PVID)
                                    .value_or(0);
    const auto has_it = [given](const VlanRange& each) {
        return each.first <= given && given <= each.last;
    };
    int error = 0;
    if (given != 0 && std::ranges::none_of(saved.vlans, has_it)) {
        error = send(place.socket, RTM_DELLINK, 0, vlan_request(place.index, {given, given}));
        error = error == ENOENT ? 0 : error;
    }
    for (const VlanRange& range : saved.vlans) {
        error =
            std::max(error, send(place.socket, RTM_SETLINK, 0, vlan_request(place.index, range)));
    }
    return error;
}

// A bond or a bridge has now taken an address and an MTU from its ports, and handed them up.
void Restorer::start(const SavedLink& saved, const Place& place) {
    if (!is_port_of(saved, "bond")) {
        shape(saved, place, ", once stacked");
    }
    if (!saved.is_lost) {
        return;
    }
    const Attributes own = saved.attributes().nest(IFLA_LINKINFO).nest(IFLA_INFO_DATA);
    const auto primary = found_.find({saved.id.netns, own.u32(IFLA_BOND_PRIMARY).value_or(0)});
    if (saved.kind() == "bond" && primary != found_.end()) {
        attempt(&saved, "The primary port of " + text_of(saved), [&] {
            return place.change(
                about_link(place.index)
                    .put_nest(IFLA_LINKINFO,
                              Message()
                                  .put_text(IFLA_INFO_KIND, "bond")
                                  .put_nest(IFLA_INFO_DATA,
                                            Message().put(IFLA_BOND_PRIMARY, primary->second))));
        });
    }
    attempt(&saved, "The state of " + text_of(saved), [&] {
        return place.change(
            flags_request(place.index, saved.description.header<ifinfomsg>().ifi_flags,
                          IFF_UP | IFF_PROMISC | IFF_ALLMULTI | IFF_NOARP | IFF_MULTICAST));
    });
}

}  // namespace mcg::net
