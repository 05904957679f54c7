// SPDX-License-Identifier: GPL-2.0-only
#include "net/drop_rules.hpp"

#include <linux/ethtool.h>

#include <bit>
#include <cstring>

#include "net/ethtool.hpp"

namespace mcg::net {
namespace {

// mlx4_en takes a field whole or not at all.
std::optional<DropRule> parse_rule(const ethtool_rx_flow_spec& spec) {
    const auto ip = [](const __be32& value, __be32 mask) {
        return mask != 0 ? Ip::of_bytes({reinterpret_cast<const char*>(&value), sizeof value})
                         : std::nullopt;
    };
    DropRule rule{spec.location};
    const std::uint32_t type = spec.flow_type & ~(FLOW_EXT | FLOW_MAC_EXT);
    if (type == ETHER_FLOW) {
        rule.mac = std::bit_cast<Mac>(spec.h_u.ether_spec.h_dest);
    } else if (type == UDP_V4_FLOW || type == IP_USER_FLOW) {
        // Both kinds begin with the two addresses.
        const ethtool_tcpip4_spec& value = spec.h_u.udp_ip4_spec;
        const ethtool_tcpip4_spec& mask = spec.m_u.udp_ip4_spec;
        rule.destination = ip(value.ip4dst, mask.ip4dst);
        rule.source = ip(value.ip4src, mask.ip4src);
        if (type == UDP_V4_FLOW && mask.pdst != 0) {
            rule.port = ntohs(value.pdst);
        }
    } else {
        return std::nullopt;
    }
    if ((spec.flow_type & FLOW_EXT) != 0 && spec.m_ext.vlan_tci != 0) {
        rule.vlan = ntohs(spec.h_ext.vlan_tci) & 0xfff;
    }
    return spec.ring_cookie == RX_CLS_FLOW_DISC ? std::optional(rule) : std::nullopt;
}

}  // namespace

// mlx4_en ties a rule that names no group to the port's own MAC.
bool DropRule::covers(const Ip& group) const {
    return mac == group.multicast_mac() || destination == group;
}

std::vector<DropRule> read_drop_rules(const Link& link) {
    const auto ask = [&](void* request) { return call_ethtool(link.name, request) == 0; };
    ethtool_rxnfc count{.cmd = ETHTOOL_GRXCLSRLCNT};
    if (!ask(&count) || count.rule_cnt == 0) {
        return {};
    }
    constexpr std::size_t kLocations = offsetof(ethtool_rxnfc, rule_locs) / sizeof(std::uint32_t);
    std::vector<std::uint32_t> list(sizeof count / sizeof(std::uint32_t) + count.rule_cnt);
    count.cmd = ETHTOOL_GRXCLSRLALL;
    std::memcpy(list.data(), &count, sizeof count);
    std::vector<DropRule> rules;
    const bool is_listed = ask(list.data());
    for (std::size_t i = 0; is_listed && i < count.rule_cnt; ++i) {
        ethtool_rxnfc one{.cmd = ETHTOOL_GRXCLSRULE, .fs = {.location = list[kLocations + i]}};
        if (const auto rule = ask(&one) ? parse_rule(one.fs) : std::nullopt) {
            rules.push_back(*rule);
        }
    }
    return rules;
}

}  // namespace mcg::net
