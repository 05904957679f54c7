// SPDX-License-Identifier: GPL-2.0-only
#include "net/restore/snapshot.hpp"

#include <fmt/format.h>
#include <linux/if_bridge.h>
#include <linux/neighbour.h>
#include <net/if.h>

#include <algorithm>
#include <ctime>
#include <set>

#include "base/strings.hpp"
#include "net/bridge_ledger.hpp"
#include "net/restore/requests.hpp"

namespace mcg::net {
namespace {

constexpr std::array<std::string_view, 6> kCanBeMade{"vlan",   "macvlan", "macvtap",
                                                     "ipvlan", "ipvtap",  "ipoib"};

// What it is stacked on. An IPoIB child that was moved does not tell its parent's namespace.
const Link* link_below(const Network& network, const Link& link) {
    if (link.kind == "ipoib" && link.lower && link.device) {
        for (const auto& [id, other] : network.links) {
            if (id.index == link.lower->index && !other.lower && other.device &&
                other.device->address == link.device->address) {
                return &other;
            }
        }
    }
    return link.kind == "veth" ? nullptr : network.find(link.lower);
}

class Outliner {
public:
    Outliner(const Network& network, const std::vector<std::string>& devices)
        : network_(network), devices_(devices) {}

    Snapshot outline() && {
        // Masters first, since they choose the order of their ports.
        for (const bool masters : {true, false}) {
            for (const auto& [id, link] : network_.links) {
                if (link.ports.empty() != masters) {
                    fate_of(link);
                }
            }
        }
        return std::move(snapshot_);
    }

private:
    enum class Fate { untouched, disturbed, lost };

    Fate fate_of(const Link& link) {
        if (const auto [known, is_new] = fates_.emplace(link.id, Fate::untouched); !is_new) {
            return known->second;
        }
        SavedLink saved{.id = link.id, .master = link.master.value_or(LinkId())};
        Fate fate = fate_by_ports(link);
        if (link.device && !link.lower && includes(devices_, link.device->address)) {
            fate = Fate::lost;
            saved.device = link.device->address;
            saved.port = link.device->number;
        } else if (const Link* lower = link_below(network_, link)) {
            fate = std::max(fate, fate_of(*lower));
            saved.lower = lower->id;
            if (fate == Fate::lost && !includes(kCanBeMade, link.kind)) {
                snapshot_.losses.push_back(
                    fmt::format("the {} interface {}", link.kind, network_.text_of(link)));
                return Fate::untouched;
            }
        }
        if (fate != Fate::untouched) {
            saved.is_lost = fate == Fate::lost;
            snapshot_.links.push_back(std::move(saved));
        }
        return fates_[link.id] = fate;
    }

    // A bond takes its address, and its first active port, from the port that joins first.
    Fate fate_by_ports(const Link& link) {
        std::vector<LinkId> ports = link.ports;
        std::stable_partition(ports.begin(), ports.end(), [this](const LinkId& id) {
            return !network_.links.at(id).is_backup;
        });
        const auto fates =
            transformed(ports, [this](const LinkId& id) { return fate_of(network_.links.at(id)); });
        if (fates.empty() || std::ranges::max(fates) == Fate::untouched) {
            return Fate::untouched;
        }
        // The kernel destroys a bond of IPoIB interfaces with its last port.
        return link.kind == "bond" && link.pkey() && std::ranges::min(fates) == Fate::lost
                   ? Fate::lost
                   : Fate::disturbed;
    }

    const Network& network_;
    const std::vector<std::string>& devices_;
    std::map<LinkId, Fate> fates_;
    Snapshot snapshot_;
};

// Fills in the saved links of the namespace that the thread is in.
class Recorder {
public:
    Recorder(const Network& network, NamespaceId here, Snapshot& snapshot)
        : network_(network), here_(here), snapshot_(snapshot) {}

    void record() && {
        for (SavedLink& saved : snapshot_.links) {
            if (saved.id.netns == here_) {
                record_link(saved);
            }
        }
        record_addresses();
        record_neighbours();
        record_forwarding();
        snapshot_.namespaces.push_back({here_, namespace_cookie(socket_), routes()});
        find_queueing_rules();
        find_tunnels();
    }

private:
    SavedLink* saved_at(std::int64_t index) {
        const auto found = links_.find(static_cast<std::uint32_t>(index));
        return found != links_.end() ? found->second : nullptr;
    }

    void lose(const std::string& what, const SavedLink& saved) {
        remember(snapshot_.losses, what + " " + network_.text_of(network_.links.at(saved.id)),
                 SIZE_MAX);
    }

    void record_link(SavedLink& saved) {
        const Link& link = network_.links.at(saved.id);
        const auto description = describe_link(socket_, saved.id.index);
        if (!description) {
            return;
        }
        links_[saved.id.index] = &saved;
        saved.description = *description;
        if (!saved.is_lost) {
            return;
        }
        saved.vlans = link.bridge_port && link.vlans ? ranges_of(*link.vlans) : saved.vlans;
        saved.tunables = read_tunables(link.name);
        if (saved.attributes().nest(IFLA_XDP).plain<std::uint8_t>(IFLA_XDP_ATTACHED) > 0) {
            lose("the XDP program of", saved);
        }
        if (count_flow_rules(link.name) != 0) {
            lose("ethtool's flow rules on", saved);
        }
        if (link.kind.ends_with("vtap")) {
            lose("a virtual machine's hold on", saved);
        }
        if (const Link* master = network_.find(link.master);
            master && master->kind == "openvswitch") {
            lose("the place in Open vSwitch of", saved);
            saved.master = {};
        }
    }

    void record_addresses() {
        const auto keep = [this](const Message& each) {
            return saved_at(each.header<ifaddrmsg>().ifa_index) != nullptr && is_worth_saving(each);
        };
        for (Message& each : dump_messages(socket_, RTM_GETADDR, Message::of(ifaddrmsg{}), keep)) {
            const auto header = each.header<ifaddrmsg>();
            auto& addresses = saved_at(header.ifa_index)->addresses;
            // IPv6 lists the newest first.
            addresses.insert(header.ifa_family == AF_INET6 ? addresses.begin() : addresses.end(),
                             std::move(each));
        }
    }

    void record_neighbours() {
        const auto keep = [this](const Message& each) {
            const auto header = each.header<ndmsg>();
            return saved_at(header.ndm_ifindex) != nullptr &&
                   (header.ndm_state == NUD_PERMANENT || (header.ndm_flags & NTF_PROXY) != 0);
        };
        for (const ndmsg& which : {ndmsg{}, ndmsg{.ndm_flags = NTF_PROXY}}) {
            for (Message& each : dump_messages(socket_, RTM_GETNEIGH, Message::of(which), keep)) {
                saved_at(each.header<ndmsg>().ndm_ifindex)->neighbours.push_back(std::move(each));
            }
        }
    }

    // What an interface has registered for one above it comes back through that one.
    void record_forwarding() {
        const auto address_in = [](const Message& entry) {
            return entry.attributes<ndmsg>().bytes(NDA_LLADDR).value_or("\1");
        };
        const auto entries = dump_messages(
            socket_, RTM_GETNEIGH, Message::of(ndmsg{.ndm_family = AF_BRIDGE}),
            [&](const Message& each) {
                const auto header = each.header<ndmsg>();
                return saved_at(header.ndm_ifindex) != nullptr && (address_in(each)[0] & 1) == 0 &&
                       (header.ndm_state & (NUD_PERMANENT | NUD_NOARP)) != 0;
            });
        const auto is_self = [](const Message& each) {
            return (each.header<ndmsg>().ndm_flags & NTF_SELF) != 0;
        };
        // It will make its own again, and would take ours for somebody else's and never remove
        // them.
        const auto claims =
            is_bridge_service_running() ? read_bridge_ledger().claims : std::set<Registration>();
        for (const Message& entry : entries) {
            SavedLink& saved = *saved_at(entry.header<ndmsg>().ndm_ifindex);
            const auto hands_it_down = [&](const Message& other) {
                const SavedLink& upper = *saved_at(other.header<ndmsg>().ndm_ifindex);
                return is_self(other) && address_in(other) == address_in(entry) &&
                       (upper.lower == saved.id ||
                        (upper.id == saved.master && upper.kind() != "bridge"));
            };
            const bool comes_back = is_self(entry)
                                        ? std::ranges::any_of(entries, hands_it_down)
                                        : address_in(entry) == network_.links.at(saved.id).address;
            const Mac mac = entry.attributes<ndmsg>().plain<Mac>(NDA_LLADDR).value_or(Mac());
            if (saved.is_lost && !comes_back && !claims.contains({saved.id.index, mac})) {
                saved.neighbours.push_back(entry);
            }
        }
    }

    std::vector<Message> routes() {
        std::set<Ip> sources;
        for (const auto& [index, saved] : links_) {
            for (const Prefix& each : network_.links.at(saved->id).addresses) {
                sources.insert(each.address);
            }
        }
        const auto keep = [&](const Message& route) {
            if (comes_back_by_itself(route)) {
                return false;
            }
            const Attributes all = route.attributes<rtmsg>();
            const auto source = Ip::of_bytes(all.bytes(RTA_PREFSRC).value_or(""));
            bool is_touched = source && sources.contains(*source);
            for (const std::uint32_t index : interfaces_of(route)) {
                const SavedLink* saved = saved_at(index);
                is_touched |= saved != nullptr;
                if (saved != nullptr && all.flag(RTA_NH_ID)) {
                    lose("the nexthop objects, and their routes, on", *saved);
                }
            }
            return is_touched && !all.flag(RTA_NH_ID);
        };
        std::vector<Message> kept;
        for (const auto family : std::array<std::uint8_t, 2>{AF_INET, AF_INET6}) {
            std::ranges::move(dump_messages(socket_, RTM_GETROUTE,
                                            Message::of(rtmsg{.rtm_family = family}), keep),
                              std::back_inserter(kept));
        }
        return kept;
    }

    // The queues that the kernel gives an interface have no handle.
    void find_queueing_rules() {
        dump_messages(socket_, RTM_GETQDISC, Message::of(tcmsg{}), [this](const Message& each) {
            const auto header = each.header<tcmsg>();
            const SavedLink* saved = saved_at(header.tcm_ifindex);
            if (saved != nullptr && saved->is_lost && header.tcm_handle != 0) {
                lose("the tc rules of", *saved);
            }
            return false;
        });
    }

    // VXLAN names the interface below it in a place of its own.
    void find_tunnels() {
        for (const auto& [id, link] : network_.links) {
            const auto tunnel = id.netns == here_ && link.kind == "vxlan"
                                    ? describe_link(socket_, id.index)
                                    : std::nullopt;
            if (!tunnel) {
                continue;
            }
            const Attributes info = tunnel->attributes<ifinfomsg>().nest(IFLA_LINKINFO);
            const SavedLink* lower =
                saved_at(info.nest(IFLA_INFO_DATA).u32(IFLA_VXLAN_LINK).value_or(0));
            if (lower != nullptr && lower->is_lost) {
                snapshot_.losses.push_back("the vxlan interface " + network_.text_of(link));
            }
        }
    }

    const Network& network_;
    NamespaceId here_;
    Snapshot& snapshot_;
    RouteSocket socket_;
    std::map<std::uint32_t, SavedLink*> links_;
};

}  // namespace

std::string SavedLink::kind() const {
    return attributes().nest(IFLA_LINKINFO).text(IFLA_INFO_KIND).value_or("");
}

bool SavedLink::was_up() const {
    return (description.header<ifinfomsg>().ifi_flags & IFF_UP) != 0;
}

Snapshot outline_snapshot(const Network& network, const std::vector<std::string>& devices) {
    return Outliner(network, devices).outline();
}

Snapshot take_snapshot(const Network& network, const std::vector<std::string>& devices) {
    Snapshot snapshot = outline_snapshot(network, devices);
    snapshot.time = boot_seconds();
    std::set<NamespaceId> places;
    for (const SavedLink& saved : snapshot.links) {
        places.insert(saved.id.netns);
    }
    for (const NamespaceId place : places) {
        network.namespaces.at(place).enter([&] { Recorder(network, place, snapshot).record(); });
    }
    // Those have gone meanwhile.
    std::erase_if(snapshot.links, [](auto& saved) { return saved.description.bytes.empty(); });
    return snapshot;
}

bool is_untouched(const Snapshot& snapshot, const Network& network) {
    return std::ranges::all_of(snapshot.links, [&network](const SavedLink& saved) {
        const Link* link = network.find(saved.id);
        return !saved.is_lost || (link != nullptr && link->name == saved.name());
    });
}

std::vector<VlanRange> ranges_of(const BridgeVlans& vlans) {
    std::vector<VlanRange> ranges;
    for (std::uint16_t vlan = 1; vlan < 4095; ++vlan) {
        if (!vlans.members[vlan]) {
            continue;
        }
        const auto flags =
            static_cast<std::uint16_t>((vlans.untagged[vlan] ? BRIDGE_VLAN_INFO_UNTAGGED : 0) |
                                       (vlans.pvid == vlan ? BRIDGE_VLAN_INFO_PVID : 0));
        if (!ranges.empty() && ranges.back().last + 1 == vlan && ranges.back().flags == flags) {
            ranges.back().last = vlan;
        } else {
            ranges.push_back({vlan, vlan, flags});
        }
    }
    return ranges;
}

std::int64_t boot_seconds() {
    timespec now{};
    clock_gettime(CLOCK_BOOTTIME, &now);
    return now.tv_sec;
}

}  // namespace mcg::net
