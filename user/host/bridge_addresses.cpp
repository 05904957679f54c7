// SPDX-License-Identifier: GPL-2.0-only
#include "host/bridge_addresses.hpp"

#include <linux/neighbour.h>
#include <linux/rtnetlink.h>
#include <netlink/msg.h>

#include "host/netlink.hpp"

namespace mcg {

std::vector<ForwardingEntry> read_forwarding_entries() {
    std::vector<ForwardingEntry> entries;
    const auto collect = [&entries](const NetlinkMessage& message) {
        ndmsg header{};
        const auto size = message.payload.copy(reinterpret_cast<char*>(&header), sizeof header);
        const Attributes attributes(message.payload.substr(size));
        const auto mac = attributes.plain<decltype(ForwardingEntry::mac)>(NDA_LLADDR);
        const std::uint32_t bridge = attributes.u32(NDA_MASTER).value_or(0);
        if (mac && (mac->front() & 1) == 0 && (bridge == 0 || header.ndm_state != NUD_PERMANENT)) {
            entries.push_back({*mac, static_cast<std::uint32_t>(header.ndm_ifindex), bridge});
        }
    };
    const NetlinkRequest request(RTM_GETNEIGH, NLM_F_DUMP);
    ndmsg of_bridges{.ndm_family = AF_BRIDGE};
    nlmsg_append(request.get(), &of_bridges, sizeof of_bridges, NLMSG_ALIGNTO);
    NetlinkSocket(NETLINK_ROUTE).ask(request, collect);
    return entries;
}

}  // namespace mcg
