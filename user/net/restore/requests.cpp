// SPDX-License-Identifier: GPL-2.0-only
#include "net/restore/requests.hpp"

#include <fmt/format.h>
#include <linux/if_bridge.h>
#include <linux/if_vlan.h>
#include <linux/neighbour.h>
#include <unistd.h>

#include <algorithm>

#include "base/strings.hpp"

namespace mcg::net {
namespace {

// Older headers lack these.
constexpr int kAddressProtocol = 11;  // IFA_PROTO
constexpr int kMacvlanQueue = 7;      // IFLA_MACVLAN_BC_QUEUE_LEN
constexpr int kPortLocked = 39;       // IFLA_BRPORT_LOCKED
constexpr int kBondPortPriority = 9;  // IFLA_BOND_SLAVE_PRIO

constexpr std::uint32_t kForever = UINT32_MAX;

std::uint32_t flags_of_address(const Message& address) {
    return address.attributes<ifaddrmsg>().u32(IFA_FLAGS).value_or(0);
}

std::string ip_text(std::optional<std::string_view> bytes, const char* otherwise) {
    const auto ip = Ip::of_bytes(bytes.value_or(""));
    return ip ? ip->text() : otherwise;
}

// Lets the function change each hop of an RTA_MULTIPATH.
std::string with_each_hop(std::string_view hops, const std::function<void(rtnexthop&)>& change) {
    std::string all(hops);
    for (std::size_t at = 0; at + sizeof(rtnexthop) <= all.size();) {
        rtnexthop hop{};
        std::memcpy(&hop, &all[at], sizeof hop);
        change(hop);
        std::memcpy(&all[at], &hop, sizeof hop);
        at += std::max<std::size_t>(RTNH_ALIGN(hop.rtnh_len), sizeof hop);
    }
    return all;
}

std::vector<Message> changes_in(const SavedLink& saved, const Message& now, int kind, int data,
                                const std::vector<int>& settable) {
    const Attributes wanted = saved.attributes().nest(IFLA_LINKINFO);
    const Attributes present = now.attributes<ifinfomsg>().nest(IFLA_LINKINFO).nest(data);
    std::vector<Message> changes;
    for (const int type : settable) {
        const auto value = wanted.nest(data).bytes(type);
        if (value && value != present.bytes(type)) {
            changes.push_back(about_link(now.header<ifinfomsg>().ifi_index)
                                  .put_nest(IFLA_LINKINFO, Message()
                                                               .copy(wanted, {kind})
                                                               .put_nest(data, Message().put_bytes(
                                                                                   type, *value))));
        }
    }
    return changes;
}

}  // namespace

bool is_worth_saving(const Message& address) {
    const int family = address.header<ifaddrmsg>().ifa_family;
    return family == AF_INET ||
           (family == AF_INET6 &&
            (flags_of_address(address) & (IFA_F_TEMPORARY | IFA_F_STABLE_PRIVACY)) == 0);
}

bool is_leased(const Message& address) {
    return (flags_of_address(address) & IFA_F_PERMANENT) == 0;
}

std::optional<Message> address_request(const Message& saved, std::uint32_t index,
                                       std::int64_t age) {
    constexpr std::uint32_t kSettable = IFA_F_NODAD | IFA_F_HOMEADDRESS | IFA_F_MANAGETEMPADDR |
                                        IFA_F_NOPREFIXROUTE | IFA_F_MCAUTOJOIN;
    const Attributes all = saved.attributes<ifaddrmsg>();
    auto header = saved.header<ifaddrmsg>();
    header.ifa_index = index;
    header.ifa_flags = 0;
    auto life = all.plain<ifa_cacheinfo>(IFA_CACHEINFO).value_or(ifa_cacheinfo{kForever, kForever});
    for (std::uint32_t* left : {&life.ifa_prefered, &life.ifa_valid}) {
        if (*left != kForever) {
            *left = static_cast<std::uint32_t>(std::max<std::int64_t>(*left - age, 0));
        }
    }
    if (life.ifa_valid == 0) {
        return std::nullopt;
    }
    return Message::of(header)
        .copy(all,
              {IFA_ADDRESS, IFA_LOCAL, IFA_LABEL, IFA_BROADCAST, IFA_RT_PRIORITY, kAddressProtocol})
        .put(IFA_FLAGS, flags_of_address(saved) & kSettable)
        .put(IFA_CACHEINFO, life);
}

std::string address_text(const Message& address) {
    const Attributes all = address.attributes<ifaddrmsg>();
    return fmt::format("{}/{}",
                       ip_text(all.bytes(all.flag(IFA_LOCAL) ? IFA_LOCAL : IFA_ADDRESS), ""),
                       address.header<ifaddrmsg>().ifa_prefixlen);
}

bool comes_back_by_itself(const Message& route) {
    const auto header = route.header<rtmsg>();
    const int protocol = header.rtm_protocol;
    if (protocol == RTPROT_KERNEL) {
        // ifupdown2 marks its gateways so.
        return !route.attributes<rtmsg>().flag(RTA_GATEWAY);
    }
    constexpr int kKeepalived = 18;
    constexpr int kLastOfFrr = 198;
    return (header.rtm_flags & RTM_F_CLONED) != 0 || protocol == RTPROT_REDIRECT ||
           (protocol >= RTPROT_GATED && protocol <= kKeepalived && protocol != RTPROT_DHCP) ||
           protocol == RTPROT_BABEL || (protocol >= RTPROT_BGP && protocol <= kLastOfFrr);
}

std::vector<std::uint32_t> interfaces_of(const Message& route) {
    const Attributes all = route.attributes<rtmsg>();
    std::vector<std::uint32_t> indices;
    if (const auto index = all.u32(RTA_OIF)) {
        indices.push_back(*index);
    }
    with_each_hop(all.bytes(RTA_MULTIPATH).value_or(""),
                  [&indices](const rtnexthop& hop) { indices.push_back(hop.rtnh_ifindex); });
    return indices;
}

std::optional<Message> route_request(const Message& saved, const Renumber& renumber,
                                     std::int64_t age) {
    const Attributes all = saved.attributes<rtmsg>();
    auto header = saved.header<rtmsg>();
    header.rtm_flags &= RTNH_F_ONLINK;
    Message request = Message::of(header);
    request.copy(all, {RTA_DST, RTA_SRC, RTA_GATEWAY, RTA_VIA, RTA_PRIORITY, RTA_PREFSRC,
                       RTA_METRICS, RTA_FLOW, RTA_TABLE, RTA_PREF, RTA_ENCAP_TYPE});
    if (const auto encapsulation = all.bytes(RTA_ENCAP)) {
        request.put_nest(RTA_ENCAP, {std::string(*encapsulation)});
    }
    if (const auto index = all.u32(RTA_OIF)) {
        request.put(RTA_OIF, renumber(*index));
    }
    if (const auto hops = all.bytes(RTA_MULTIPATH)) {
        request.put_bytes(RTA_MULTIPATH, with_each_hop(*hops, [&renumber](rtnexthop& hop) {
                              hop.rtnh_flags &= RTNH_F_ONLINK;
                              hop.rtnh_ifindex = static_cast<int>(renumber(hop.rtnh_ifindex));
                          }));
    }
    if (const auto cache = all.plain<rta_cacheinfo>(RTA_CACHEINFO);
        cache && cache->rta_expires != 0) {
        const std::int64_t left = cache->rta_expires / sysconf(_SC_CLK_TCK) - age;
        if (left <= 0) {
            return std::nullopt;
        }
        request.put(RTA_EXPIRES, static_cast<std::uint32_t>(left));
    }
    return request;
}

std::string route_text(const Message& route) {
    const Attributes all = route.attributes<rtmsg>();
    const std::uint32_t table = all.u32(RTA_TABLE).value_or(RT_TABLE_MAIN);
    return (all.flag(RTA_DST) ? fmt::format("{}/{}", ip_text(all.bytes(RTA_DST), ""),
                                            route.header<rtmsg>().rtm_dst_len)
                              : "default") +
           (all.flag(RTA_GATEWAY) ? " via " + ip_text(all.bytes(RTA_GATEWAY), "") : "") +
           (table != RT_TABLE_MAIN ? fmt::format(" table {}", table) : "");
}

Message neighbour_request(const Message& saved, std::uint32_t index) {
    const Attributes all = saved.attributes<ndmsg>();
    auto header = saved.header<ndmsg>();
    header.ndm_ifindex = static_cast<int>(index);
    header.ndm_flags &= NTF_SELF | NTF_PROXY | NTF_ROUTER | NTF_STICKY;
    if (all.flag(NDA_MASTER)) {
        header.ndm_flags |= NTF_MASTER;
    }
    return Message::of(header).copy(all, {NDA_DST, NDA_LLADDR, NDA_VLAN, NDA_PROTOCOL});
}

std::string neighbour_text(const Message& neighbour) {
    const Attributes all = neighbour.attributes<ndmsg>();
    return ip_text(all.bytes(NDA_DST),
                   to_string(all.plain<Mac>(NDA_LLADDR).value_or(Mac())).c_str());
}

Message kind_request(const SavedLink& saved) {
    const Attributes own = saved.attributes().nest(IFLA_LINKINFO).nest(IFLA_INFO_DATA);
    const std::string kind = saved.kind();
    Message data;
    if (kind == "vlan") {
        // The mask that the kernel tells is wider than the one that it takes.
        const std::uint32_t flags =
            own.plain<ifla_vlan_flags>(IFLA_VLAN_FLAGS).value_or(ifla_vlan_flags()).flags;
        data.copy(own,
                  {IFLA_VLAN_PROTOCOL, IFLA_VLAN_ID, IFLA_VLAN_INGRESS_QOS, IFLA_VLAN_EGRESS_QOS})
            .put(IFLA_VLAN_FLAGS, ifla_vlan_flags{flags, flags | VLAN_FLAG_REORDER_HDR});
    } else if (kind.starts_with("macv")) {
        data.copy(own, {IFLA_MACVLAN_MODE, IFLA_MACVLAN_FLAGS, kMacvlanQueue});
        if (own.flag(IFLA_MACVLAN_MACADDR_DATA)) {
            data.put<std::uint32_t>(IFLA_MACVLAN_MACADDR_MODE, MACVLAN_MACADDR_SET)
                .copy(own, {IFLA_MACVLAN_MACADDR_DATA});
        }
    } else if (kind.starts_with("ipv")) {
        data.copy(own, {IFLA_IPVLAN_MODE, IFLA_IPVLAN_FLAGS});
    } else if (kind == "ipoib") {
        data.copy(own, {IFLA_IPOIB_PKEY});
    } else if (kind == "bond") {
        data.copy(own, {IFLA_BOND_MODE});
    }
    return Message().put_text(IFLA_INFO_KIND, kind).put_nest(IFLA_INFO_DATA, data);
}

std::vector<Message> kind_changes(const SavedLink& saved, const Message& now) {
    std::vector<int> settable;
    if (saved.kind() == "ipoib") {
        settable = {IFLA_IPOIB_MODE, IFLA_IPOIB_UMCAST};
    } else if (saved.kind() == "bond") {
        settable = {IFLA_BOND_MIIMON,           IFLA_BOND_UPDELAY,       IFLA_BOND_DOWNDELAY,
                    IFLA_BOND_USE_CARRIER,      IFLA_BOND_ARP_INTERVAL,  IFLA_BOND_ARP_IP_TARGET,
                    IFLA_BOND_ARP_VALIDATE,     IFLA_BOND_FAIL_OVER_MAC, IFLA_BOND_ARP_ALL_TARGETS,
                    IFLA_BOND_PRIMARY_RESELECT, IFLA_BOND_RESEND_IGMP,   IFLA_BOND_NUM_PEER_NOTIF,
                    IFLA_BOND_ALL_SLAVES_ACTIVE};
    }
    return changes_in(saved, now, IFLA_INFO_KIND, IFLA_INFO_DATA, settable);
}

std::vector<Message> port_changes(const SavedLink& saved, const Message& now) {
    const auto master = saved.attributes().nest(IFLA_LINKINFO).text(IFLA_INFO_SLAVE_KIND);
    std::vector<int> settable;
    if (master == "bond") {
        settable = {IFLA_BOND_SLAVE_QUEUE_ID, kBondPortPriority};
    } else if (master == "bridge") {
        settable = {IFLA_BRPORT_PRIORITY,
                    IFLA_BRPORT_COST,
                    IFLA_BRPORT_MODE,
                    IFLA_BRPORT_GUARD,
                    IFLA_BRPORT_PROTECT,
                    IFLA_BRPORT_FAST_LEAVE,
                    IFLA_BRPORT_LEARNING,
                    IFLA_BRPORT_MCAST_FLOOD,
                    IFLA_BRPORT_BCAST_FLOOD,
                    IFLA_BRPORT_UNICAST_FLOOD,
                    IFLA_BRPORT_PROXYARP,
                    IFLA_BRPORT_ISOLATED,
                    IFLA_BRPORT_PROXYARP_WIFI,
                    IFLA_BRPORT_VLAN_TUNNEL,
                    IFLA_BRPORT_MCAST_TO_UCAST,
                    IFLA_BRPORT_MULTICAST_ROUTER,
                    IFLA_BRPORT_NEIGH_SUPPRESS,
                    IFLA_BRPORT_GROUP_FWD_MASK,
                    kPortLocked};
    }
    return changes_in(saved, now, IFLA_INFO_SLAVE_KIND, IFLA_INFO_SLAVE_DATA, settable);
}

Message vlan_request(std::uint32_t index, const VlanRange& range) {
    const auto info = [&range](int mark, std::uint16_t vlan) {
        return bridge_vlan_info{static_cast<std::uint16_t>(range.flags | mark), vlan};
    };
    Message vlans;
    if (range.first == range.last) {
        vlans.put(IFLA_BRIDGE_VLAN_INFO, info(0, range.first));
    } else {
        vlans.put(IFLA_BRIDGE_VLAN_INFO, info(BRIDGE_VLAN_INFO_RANGE_BEGIN, range.first))
            .put(IFLA_BRIDGE_VLAN_INFO, info(BRIDGE_VLAN_INFO_RANGE_END, range.last));
    }
    return Message::of(ifinfomsg{.ifi_family = AF_BRIDGE, .ifi_index = static_cast<int>(index)})
        .put_nest(IFLA_AF_SPEC, vlans);
}

}  // namespace mcg::net
