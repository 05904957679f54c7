// SPDX-License-Identifier: GPL-2.0-only
#include "net/ip_layer.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/strings.hpp"
#include "host/sysfs.hpp"
#include "net/route_socket.hpp"

namespace mcg::net {
namespace {

// A line of names, and then one of their values, each after the section's name.
std::uint64_t counter_in(std::string_view table, std::string_view section, std::string_view name) {
    const auto lines = split(table, "\n");
    for (std::size_t i = 0; i + 1 < lines.size(); ++i) {
        if (lines[i].starts_with(section)) {
            const auto names = split(lines[i], " ");
            const auto values = split(lines[i + 1], " ");
            const std::size_t column = std::ranges::find(names, name) - names.begin();
            return column < values.size() ? parse_unsigned(values[column]).value_or(0) : 0;
        }
    }
    return 0;
}

}  // namespace

IpCounters IpCounters::operator-(const IpCounters& earlier) const {
    return {multicast - earlier.multicast, overruns - earlier.overruns};
}

IpCounters read_ip_counters(int family) {
    const auto table = [](const std::string& name) {
        return Sysfs().bytes("/proc/thread-self/net/" + name).value_or("");
    };
    const std::string snmp = table("snmp");
    const std::string snmp6 = table("snmp6");
    const auto words = split(snmp6, " \t\n");
    const auto of_v6 = [&words](std::string_view name) {
        const auto found = std::ranges::find(words, name);
        return words.end() - found > 1 ? parse_unsigned(found[1]).value_or(0) : 0;
    };
    return {family == AF_INET ? counter_in(table("netstat"), "IpExt:", "InMcastPkts")
                              : of_v6("Ip6InMcastPkts"),
            counter_in(snmp, "Udp:", "RcvbufErrors") + of_v6("Udp6RcvbufErrors")};
}

SourceCheck check_source(const Link& link, const Ip& source, const Ip& group) {
    const auto setting = [](const std::string& name) {
        return Sysfs()
            .number(fmt::format("/proc/sys/net/ipv4/conf/{}/rp_filter", name))
            .value_or(0);
    };
    const auto route_to = [](const Ip& destination, unsigned char source_bits) {
        return NetlinkRequest(RTM_GETROUTE, 0)
            .with_header(
                rtmsg{.rtm_family = AF_INET, .rtm_dst_len = 32, .rtm_src_len = source_bits})
            .with_bytes(RTA_DST, destination.bytes());
    };
    SourceCheck check{.rp_filter = std::max(setting("all"), setting(link.name))};
    RouteSocket socket;
    const NetlinkRequest inwards =
        route_to(group, 32).with_bytes(RTA_SRC, source.bytes()).with(RTA_IIF, link.id.index);
    check.is_refused = socket.netlink().ask(inwards, [](const NetlinkMessage&) {}).error != 0;
    socket.ask<rtmsg>(route_to(source, 0), [&check](const rtmsg& route, const Attributes& all) {
        check.is_own_address = route.rtm_type == RTN_LOCAL;
        check.way_back = all.u32(RTA_OIF);
    });
    return check;
}

}  // namespace mcg::net
