// SPDX-License-Identifier: GPL-2.0-only
#include "net/network.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/if_bonding.h>
#include <linux/if_bridge.h>
#include <linux/mount.h>
#include <linux/net_namespace.h>
#include <sys/syscall.h>

#include <algorithm>

#include "base/error.hpp"
#include "host/sysfs.hpp"
#include "net/route_socket.hpp"

namespace mcg::net {
namespace {

using LinksByIndex = std::map<std::uint32_t, Link>;

bool is_set(const Attributes& attributes, int type) {
    return attributes.plain<std::uint8_t>(type).value_or(0) != 0;
}

void parse_kind(const Attributes& info, Link& link) {
    link.kind = info.text(IFLA_INFO_KIND).value_or("");
    const Attributes own = info.nest(IFLA_INFO_DATA);
    if (link.kind == "vlan") {
        link.vlan_id = own.plain<std::uint16_t>(IFLA_VLAN_ID).value_or(0);
    } else if (link.kind == "ipvlan" || link.kind == "ipvtap") {
        link.routes_only = own.plain<std::uint16_t>(IFLA_IPVLAN_MODE) > IPVLAN_MODE_L2;
    } else if (link.kind == "bridge") {
        const bool queries = is_set(own, IFLA_BR_MCAST_QUERIER);
        const Attributes heard = own.nest(IFLA_BR_MCAST_QUERIER_STATE);
        link.bridge = {.filters_vlans = is_set(own, IFLA_BR_VLAN_FILTERING),
                       .snoops = is_set(own, IFLA_BR_MCAST_SNOOPING),
                       .has_querier_v4 = queries || heard.flag(BRIDGE_QUERIER_IP_OTHER_TIMER),
                       .has_querier_v6 = queries || heard.flag(BRIDGE_QUERIER_IPV6_OTHER_TIMER)};
    }
    const Attributes as_port = info.nest(IFLA_INFO_SLAVE_DATA);
    if (const auto master = info.text(IFLA_INFO_SLAVE_KIND); master == "bond") {
        link.is_backup = as_port.plain<std::uint8_t>(IFLA_BOND_SLAVE_STATE) == BOND_STATE_BACKUP;
    } else if (master == "bridge") {
        link.bridge_port = {as_port.plain<std::uint8_t>(IFLA_BRPORT_STATE) == BR_STATE_FORWARDING,
                            is_set(as_port, IFLA_BRPORT_MCAST_FLOOD)};
    }
}

// The structure grows at its end from kernel to kernel.
LinkCounters parse_counters(std::string_view bytes) {
    rtnl_link_stats64 all{};
    bytes.copy(reinterpret_cast<char*>(&all), sizeof all);
    return {all.rx_packets, all.multicast, all.rx_missed_errors + all.rx_fifo_errors};
}

BridgeVlans parse_vlans(const Attributes& list) {
    BridgeVlans vlans;
    std::uint16_t first = 0;
    for (const std::string_view bytes : list.each(IFLA_BRIDGE_VLAN_INFO)) {
        bridge_vlan_info info{};
        bytes.copy(reinterpret_cast<char*>(&info), sizeof info);
        first = (info.flags & BRIDGE_VLAN_INFO_RANGE_END) != 0 ? first : info.vid;
        for (std::size_t vlan = first; vlan <= info.vid && vlan < vlans.members.size(); ++vlan) {
            vlans.members[vlan] = true;
            vlans.untagged[vlan] = (info.flags & BRIDGE_VLAN_INFO_UNTAGGED) != 0;
        }
        vlans.pvid = (info.flags & BRIDGE_VLAN_INFO_PVID) != 0 ? info.vid : vlans.pvid;
    }
    return vlans;
}

// Reads the namespace that the thread is in.
class NamespaceReader {
public:
    NamespaceReader(const Namespace& here, const std::vector<Namespace>& all)
        : here_(here), all_(all) {}

    LinksByIndex read() && {
        read_links();
        read_addresses();
        if (std::ranges::any_of(links_, [](auto& each) { return each.second.kind == "bridge"; })) {
            read_vlans();
            read_snooped_groups();
        }
        find_other_namespaces();
        read_devices();
        return std::move(links_);
    }

private:
    template <typename Header>
    void dump(const NetlinkRequest& request, const char* name, auto handle) {
        const int error = socket_.ask<Header>(request, handle).error;
        if (error != 0 && error != EOPNOTSUPP) {
            throw call_failed(ErrorKind::unavailable, name, error, "Try again.");
        }
    }

    Link* link_at(std::int64_t index) {
        const auto found = links_.find(static_cast<std::uint32_t>(index));
        return found != links_.end() ? &found->second : nullptr;
    }

    void add_link(const ifinfomsg& header, const Attributes& attributes) {
        const auto index = static_cast<std::uint32_t>(header.ifi_index);
        Link& link = links_[index] = {
            .id = {here_.id, index},
            .name = attributes.text(IFLA_IFNAME).value_or(""),
            .flags = header.ifi_flags,
            .mtu = attributes.u32(IFLA_MTU).value_or(0),
            .is_promiscuous = attributes.u32(IFLA_PROMISCUITY) > 0U,
            .address = std::string(attributes.bytes(IFLA_ADDRESS).value_or("")),
            .broadcast = std::string(attributes.bytes(IFLA_BROADCAST).value_or(""))};
        parse_kind(attributes.nest(IFLA_LINKINFO), link);
        if (const auto master = attributes.u32(IFLA_MASTER)) {
            link.master = {here_.id, *master};
        }
        const auto elsewhere = attributes.u32(IFLA_LINK_NETNSID);
        const std::uint32_t lower = attributes.u32(IFLA_LINK).value_or(index);
        if (lower != 0 && (elsewhere || lower != index)) {
            link.lower = {elsewhere ? 0 : here_.id, lower};
            if (elsewhere) {
                awaiting_namespace_[*elsewhere].push_back(&*link.lower);
            }
        }
    }

    void read_links() {
        dump<ifinfomsg>(
            NetlinkRequest(RTM_GETLINK, NLM_F_DUMP).with_header(ifinfomsg{}), "RTM_GETLINK",
            [this](auto& header, const auto& attributes) { add_link(header, attributes); });
        for (auto& [index, link] : links_) {
            if (Link* master = link.master ? link_at(link.master->index) : nullptr) {
                master->ports.push_back(link.id);
            }
        }
    }

    void read_addresses() {
        dump<ifaddrmsg>(
            NetlinkRequest(RTM_GETADDR, NLM_F_DUMP).with_header(ifaddrmsg{}), "RTM_GETADDR",
            [this](const ifaddrmsg& header, const Attributes& all) {
                const auto ip = Ip::of_bytes(
                    all.bytes(all.flag(IFA_LOCAL) ? IFA_LOCAL : IFA_ADDRESS).value_or(""));
                if (Link* link = link_at(header.ifa_index); link != nullptr && ip) {
                    link->addresses.push_back({*ip, header.ifa_prefixlen});
                }
            });
    }

    void read_vlans() {
        dump<ifinfomsg>(NetlinkRequest(RTM_GETLINK, NLM_F_DUMP)
                            .with_header(ifinfomsg{.ifi_family = AF_BRIDGE})
                            .with(IFLA_EXT_MASK, RTEXT_FILTER_BRVLAN_COMPRESSED),
                        "RTM_GETLINK", [this](const ifinfomsg& header, const Attributes& all) {
                            // A driver may answer for its own switch too, without VLANs.
                            Link* link = link_at(header.ifi_index);
                            if (link != nullptr && all.flag(IFLA_MASTER) && !link->vlans) {
                                link->vlans = parse_vlans(all.nest(IFLA_AF_SPEC));
                            }
                        });
    }

    void add_snooped_group(std::string_view bytes) {
        br_mdb_entry entry{};
        bytes.copy(reinterpret_cast<char*>(&entry), sizeof entry);
        const bool is_v4 = entry.addr.proto == htons(ETH_P_IP);
        const auto group = Ip::of_bytes({reinterpret_cast<const char*>(&entry.addr.u),
                                         is_v4 ? sizeof(in_addr) : sizeof(in6_addr)});
        if (Link* link = link_at(entry.ifindex); link != nullptr && group) {
            link->snooped.push_back({*group, entry.vid});
        }
    }

    void read_snooped_groups() {
        dump<br_port_msg>(
            NetlinkRequest(RTM_GETMDB, NLM_F_DUMP).with_header(br_port_msg{.family = AF_BRIDGE}),
            "RTM_GETMDB", [this](const br_port_msg&, const Attributes& all) {
                for (const Attributes& group : all.entries(MDBA_MDB)) {
                    for (const std::string_view bytes : group.each(MDBA_MDB_ENTRY_INFO)) {
                        add_snooped_group(bytes);
                    }
                }
            });
    }

    // Each namespace has numbers of its own for the others. A container's links lead to the
    // host's, which comes first, so this seldom asks about more than one.
    void find_other_namespaces() {
        for (auto other = all_.begin(); other != all_.end() && !awaiting_namespace_.empty();
             ++other) {
            const FileDescriptor file = other->open();
            socket_.ask<rtgenmsg>(
                NetlinkRequest(RTM_GETNSID, 0)
                    .with_header(rtgenmsg{})
                    .with(NETNSA_FD, static_cast<std::uint32_t>(file.get())),
                [&](const rtgenmsg&, const Attributes& all) {
                    auto waiting = awaiting_namespace_.extract(all.u32(NETNSA_NSID).value_or(~0U));
                    for (LinkId* id : waiting ? waiting.mapped() : std::vector<LinkId*>()) {
                        id->netns = other->id;
                    }
                });
        }
    }

    // Only sysfs knows a port's number, and it shows the namespace in which it was mounted. This
    // mount is attached nowhere, and ends with its descriptor.
    static FileDescriptor mount_sysfs() {
        const FileDescriptor context(
            static_cast<int>(syscall(SYS_fsopen, "sysfs", FSOPEN_CLOEXEC)));
        syscall(SYS_fsconfig, context.get(), FSCONFIG_CMD_CREATE, nullptr, nullptr, 0);
        return FileDescriptor(static_cast<int>(
            syscall(SYS_fsmount, context.get(), FSMOUNT_CLOEXEC, MOUNT_ATTR_RDONLY)));
    }

    void read_devices() {
        const auto may_be_hardware = [](const auto& each) {
            const Link& link = each.second;
            return link.kind == "ipoib" || (link.kind.empty() && !link.is_loopback());
        };
        if (std::ranges::none_of(links_, may_be_hardware)) {
            return;
        }
        const FileDescriptor mounted = mount_sysfs();
        if (!mounted && !here_.is_own) {
            return;
        }
        const Sysfs sysfs(mounted ? fmt::format("/proc/self/fd/{}", mounted.get()) : "/sys");
        for (auto& each : links_) {
            const std::string directory = "/class/net/" + each.second.name;
            const std::string address =
                may_be_hardware(each) ? sysfs.link_name(directory + "/device") : "";
            if (!address.empty()) {
                const auto port = sysfs.number(directory + "/dev_port").value_or(0) + 1;
                each.second.device = {address, sysfs.link_name(directory + "/device/driver"),
                                      static_cast<std::uint32_t>(port)};
            }
        }
    }

    const Namespace& here_;
    const std::vector<Namespace>& all_;
    RouteSocket socket_;
    LinksByIndex links_;
    std::map<std::uint32_t, std::vector<LinkId*>> awaiting_namespace_;
};

}  // namespace

const Link* Network::find(const std::optional<LinkId>& id) const {
    const auto found = id ? links.find(*id) : links.end();
    return found != links.end() ? &found->second : nullptr;
}

const Link* Network::find_named(const std::string& name) const {
    std::vector<const Link*> elsewhere;
    for (const auto& [id, link] : links) {
        if (link.name != name) {
            continue;
        }
        if (namespace_of(link).is_own) {
            return &link;
        }
        elsewhere.push_back(&link);
    }
    return elsewhere.size() == 1 ? elsewhere.front() : nullptr;
}

std::string Network::text_of(const Link& link) const {
    const Namespace& place = namespace_of(link);
    return place.is_own ? link.name : link.name + " in " + place.text();
}

std::map<LinkId, LinkCounters> read_link_counters(NamespaceId netns) {
    std::map<LinkId, LinkCounters> counters;
    RouteSocket().ask<if_stats_msg>(
        NetlinkRequest(RTM_GETSTATS, NLM_F_DUMP)
            .with_header(if_stats_msg{.filter_mask = IFLA_STATS_FILTER_BIT(IFLA_STATS_LINK_64)}),
        [&](const if_stats_msg& header, const Attributes& all) {
            counters[{netns, header.ifindex}] =
                parse_counters(all.bytes(IFLA_STATS_LINK_64).value_or(""));
        });
    return counters;
}

Network read_network(const std::vector<Namespace>& all) {
    Network network;
    for (const Namespace& each : all) {
        const bool is_read = each.enter([&] {
            for (auto& [index, link] : NamespaceReader(each, all).read()) {
                network.links.emplace(LinkId{each.id, index}, std::move(link));
            }
        });
        if (is_read) {
            network.namespaces.emplace(each.id, each);
        } else {
            ++network.closed_namespaces;
        }
    }
    // A partition's interface has its own QPs on its parent's port.
    for (auto& [id, link] : network.links) {
        if (const Link* parent = network.find(link.lower); parent && link.kind == "ipoib") {
            link.device = parent->device;
        }
    }
    return network;
}

}  // namespace mcg::net
