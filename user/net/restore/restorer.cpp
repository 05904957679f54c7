// SPDX-License-Identifier: GPL-2.0-only
#include "net/restore/restorer.hpp"

#include <fmt/format.h>
#include <linux/if_bridge.h>
#include <linux/neighbour.h>
#include <net/if.h>
#include <net/if_arp.h>

#include <algorithm>
#include <thread>

#include "base/clock.hpp"
#include "base/error.hpp"
#include "base/strings.hpp"
#include "net/restore/managers.hpp"
#include "net/restore/requests.hpp"
#include "net/vf_settings.hpp"

namespace mcg::net {
namespace {

constexpr std::chrono::seconds kHardwarePatience{60};
constexpr std::chrono::seconds kManagerPatience{15};
// A route cannot have a source that IPv6 is still checking, and that waits for the link to train.
constexpr std::chrono::seconds kLinkPatience{60};

void wait_until(std::chrono::seconds patience, const std::function<bool()>& holds) {
    const auto deadline = Clock::now() + patience;
    while (!holds() && Clock::now() < deadline) {
        std::this_thread::sleep_for(std::chrono::milliseconds(200));
    }
}

int unless_it_exists(int error) {
    return error == EEXIST ? 0 : error;
}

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

Restorer::Restorer(const Snapshot& snapshot) : snapshot_(snapshot), network_(read_network()) {}

void Restorer::attempt(const void* thing, const std::string& what,
                       const std::function<int()>& work) {
    const Step step{thing, what};
    if (done_.contains(step)) {
        return;
    }
    if (const int error = work()) {
        failures_[step] = error;
    } else {
        failures_.erase(step);
        done_.insert(step);
    }
}

std::string Restorer::text_of(const SavedLink& saved) const {
    return network_.namespaces.contains(saved.id.netns)
               ? network_.text_of({.id = saved.id, .name = saved.name()})
               : saved.name();
}

const Link* Restorer::hardware_of(const SavedLink& saved) const {
    for (const auto& [id, link] : network_.links) {
        if (link.device && !link.lower && link.device->address == saved.device &&
            link.device->number == saved.port) {
            return &link;
        }
    }
    return nullptr;
}

// Null for a namespace that has ended, even if a new one has its id.
RouteSocket* Restorer::socket_in(NamespaceId netns) {
    if (const auto place = network_.namespaces.find(netns);
        place != network_.namespaces.end() && !sockets_.contains(netns)) {
        place->second.enter([&] {
            RouteSocket socket;
            const auto saved = std::ranges::find(snapshot_.namespaces, netns, &SavedNamespace::id);
            if (saved == snapshot_.namespaces.end() || saved->cookie == namespace_cookie(socket)) {
                sockets_.emplace(netns, std::move(socket));
            }
        });
    }
    const auto found = sockets_.find(netns);
    return found != sockets_.end() && network_.namespaces.contains(netns) ? &found->second
                                                                          : nullptr;
}

void Restorer::await_hardware(const std::vector<std::string>& devices) {
    wait_until(kHardwarePatience, [&] {
        network_ = read_network();
        return std::ranges::all_of(snapshot_.links, [&](const SavedLink& saved) {
            return !includes(devices, saved.device) || hardware_of(saved) != nullptr;
        });
    });
}

std::set<std::uint32_t> Restorer::restrict_functions() {
    std::set<std::uint32_t> unrestricted;
    for (const SavedLink& saved : snapshot_.links) {
        const Link* link = hardware_of(saved);
        RouteSocket* socket = link != nullptr ? socket_in(link->id.netns) : nullptr;
        const auto present = [&] {
            return socket != nullptr ? parse_vf_settings(Place{*socket, link->id.index}.describe())
                                     : std::vector<VfSettings>();
        };
        const auto all = parse_vf_settings(saved.description);
        const auto before = all.empty() ? all : present();
        std::map<std::uint32_t, int> errors;
        for (const VfSettings& wanted : all) {
            const auto now = std::ranges::find(before, wanted.number, &VfSettings::number);
            if (now != before.end() && *now != wanted) {
                errors[wanted.number] =
                    send(*socket, RTM_SETLINK, 0, vf_request(link->id.index, *now, wanted));
            }
        }
        const auto after = errors.empty() ? before : present();
        for (const VfSettings& wanted : all) {
            if (!includes(after, wanted)) {
                unrestricted.insert(wanted.number);
                const int error = errors[wanted.number];
                failures_[{&saved, fmt::format("The settings of VF {} on {}", wanted.number,
                                               text_of(saved))}] = error != 0 ? error : ENODEV;
            }
        }
    }
    return unrestricted;
}

// A manager takes a new interface down and clears it, so it goes first.
void Restorer::await_managers() {
    std::vector<std::pair<std::uint32_t, bool>> fresh;
    for (const SavedLink& saved : snapshot_.links) {
        const Link* link = hardware_of(saved);
        if (link != nullptr && !found_.contains(saved.id) && network_.namespace_of(*link).is_own) {
            fresh.emplace_back(link->id.index, saved.was_up() && saved.id.netns == link->id.netns);
        }
    }
    wait_until(kManagerPatience, [&fresh] {
        return std::ranges::none_of(fresh, [](const auto& each) {
            return awaits_udev(each.first) || (each.second && awaits_manager(each.first));
        });
    });
    // And then those that the manager has stacked on them.
    wait_until(kManagerPatience, [this] {
        return std::ranges::none_of(snapshot_.links, [this](const SavedLink& saved) {
            const bool is_stacked = saved.is_lost && saved.device.empty() && saved.was_up() &&
                                    saved.id.netns == Namespace::own().id &&
                                    !found_.contains(saved.id);
            const std::uint32_t index = is_stacked ? if_nametoindex(saved.name().c_str()) : 0;
            return index != 0 && awaits_manager(index);
        });
    });
}

void Restorer::restore(Hardware hardware) {
    await_managers();
    wait_until(kLinkPatience, [&] {
        // One thing may wait for another, as a route does for that to its gateway.
        std::size_t before = 0;
        do {
            before = done_.size();
            pass(hardware);
        } while (!failures_.empty() && done_.size() != before);
        const bool lacks_source =
            std::ranges::any_of(failures_, [](const auto& each) { return each.second == EINVAL; });
        return hardware == Hardware::more_to_come || !lacks_source || !has_tentative_address();
    });
}

bool Restorer::has_tentative_address() {
    return std::ranges::any_of(found_, [this](const auto& each) {
        RouteSocket* socket = socket_in(each.first.netns);
        const auto is_tentative = [&each](const Message& address) {
            const auto header = address.header<ifaddrmsg>();
            return header.ifa_index == each.second && header.ifa_scope != RT_SCOPE_LINK &&
                   (header.ifa_flags & (IFA_F_TENTATIVE | IFA_F_DADFAILED)) == IFA_F_TENTATIVE;
        };
        const Message request = Message::of(ifaddrmsg{.ifa_family = AF_INET6});
        return socket && !dump_messages(*socket, RTM_GETADDR, request, is_tentative).empty();
    });
}

void Restorer::pass(Hardware hardware) {
    network_ = read_network();
    std::set<LinkId> ready;
    std::set<LinkId> lacking_ports;
    for (const SavedLink& saved : snapshot_.links) {
        if (socket_in(saved.id.netns) == nullptr) {
            continue;
        }
        find(saved);
        const bool can_wait = hardware == Hardware::more_to_come &&
                              (lacking_ports.contains(saved.id) ||
                               (saved.lower.index != 0 && !ready.contains(saved.lower)));
        if (found_.contains(saved.id) && !can_wait) {
            ready.insert(saved.id);
        } else {
            lacking_ports.insert(saved.master);
        }
    }
    const auto for_each_ready = [&](auto work) {
        for (const SavedLink& saved : snapshot_.links) {
            if (ready.contains(saved.id)) {
                std::invoke(work, this, saved,
                            Place{sockets_.at(saved.id.netns), found_.at(saved.id)});
            }
        }
    };
    for_each_ready(&Restorer::prepare);
    for_each_ready(&Restorer::join_master);
    for_each_ready(&Restorer::start);
    for_each_ready(&Restorer::add_addresses);
    for (const SavedNamespace& saved : snapshot_.namespaces) {
        add_routes(saved, ready);
    }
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

bool Restorer::is_managed(const LinkId& now) const {
    return network_.namespaces.at(now.netns).is_own && has_manager(now.index);
}

void Restorer::add_addresses(const SavedLink& saved, const Place& place) {
    const std::string of = " of " + text_of(saved);
    for (const Message& address : saved.addresses) {
        attempt(&address, "The address " + address_text(address) + of, [&] {
            const auto request =
                address_request(address, place.index, boot_seconds() - snapshot_.time);
            if (!request || (is_leased(address) && is_managed({saved.id.netns, place.index}))) {
                return 0;
            }
            return unless_it_exists(
                send(place.socket, RTM_NEWADDR, NLM_F_CREATE | NLM_F_EXCL, *request));
        });
    }
    for (const Message& neighbour : saved.neighbours) {
        attempt(&neighbour, "The static entry for " + neighbour_text(neighbour) + of, [&] {
            // A registration that is made twice is counted twice, while a neighbour that was
            // learned meanwhile must give way.
            const bool is_registration = (neighbour.header<ndmsg>().ndm_flags & NTF_SELF) != 0;
            return unless_it_exists(
                send(place.socket, RTM_NEWNEIGH,
                     NLM_F_CREATE | (is_registration ? NLM_F_EXCL : NLM_F_REPLACE),
                     neighbour_request(neighbour, place.index)));
        });
    }
}

void Restorer::add_routes(const SavedNamespace& saved, const std::set<LinkId>& ready) {
    RouteSocket* socket = socket_in(saved.id);
    const Renumber renumber = [&](std::uint32_t index) {
        const auto now = found_.find({saved.id, index});
        return now != found_.end() ? now->second : index;
    };
    const auto is_missing = [&](std::uint32_t index) {
        const LinkId id{saved.id, index};
        return !ready.contains(id) && std::ranges::count(snapshot_.links, id, &SavedLink::id) != 0;
    };
    for (const Message& route : saved.routes) {
        const std::vector<std::uint32_t> interfaces = interfaces_of(route);
        if (socket == nullptr || std::ranges::any_of(interfaces, is_missing)) {
            continue;
        }
        attempt(&route, "The route " + route_text(route), [&] {
            const auto header = route.header<rtmsg>();
            const auto request = route_request(route, renumber, boot_seconds() - snapshot_.time);
            if (!request || (header.rtm_protocol == RTPROT_DHCP && !interfaces.empty() &&
                             is_managed({saved.id, renumber(interfaces.front())}))) {
                return 0;
            }
            // IPv6 keeps the hops that are left, and would refuse to add those again.
            const bool replaces = header.rtm_family == AF_INET6 && interfaces.size() > 1;
            return unless_it_exists(send(*socket, RTM_NEWROUTE,
                                         NLM_F_CREATE | (replaces ? NLM_F_REPLACE : NLM_F_APPEND),
                                         *request));
        });
    }
}

std::vector<std::string> Restorer::problems() const {
    std::vector<std::string> all;
    for (const SavedLink& saved : snapshot_.links) {
        if (saved.is_lost && !found_.contains(saved.id) && sockets_.contains(saved.id.netns)) {
            all.push_back(text_of(saved) + " did not come back.");
        }
    }
    for (const auto& [step, error] : failures_) {
        all.push_back(fmt::format("{} could not be restored: {}.", step.second, errno_text(error)));
    }
    return all;
}

}  // namespace mcg::net
