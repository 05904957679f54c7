// SPDX-License-Identifier: GPL-2.0-only
#include "net/firewall.hpp"

#include <fmt/format.h>
#include <linux/netfilter.h>
#include <linux/netfilter/nf_tables.h>
#include <linux/netfilter/nfnetlink.h>
#include <linux/netlink.h>

#include <map>

#include "base/strings.hpp"
#include "host/netlink.hpp"
#include "host/sysfs.hpp"

namespace mcg::net {
namespace {

// With br_netfilter, IP's chains also see what a bridge forwards, as if it were routed.
bool bridges_call_ip() {
    return Sysfs().number("/proc/sys/net/bridge/bridge-nf-call-iptables") == 1U ||
           Sysfs().number("/proc/sys/net/bridge/bridge-nf-call-ip6tables") == 1U;
}

void add_nft_chain(const NetlinkMessage& message, bool calls_ip, std::vector<FilterChain>& chains) {
    const std::map<int, const char*> families{{NFPROTO_INET, "inet"},
                                              {NFPROTO_IPV4, "ip"},
                                              {NFPROTO_IPV6, "ip6"},
                                              {NFPROTO_NETDEV, "netdev"},
                                              {NFPROTO_BRIDGE, "bridge"}};
    // The header is as long as generic netlink's, and begins with the family.
    const int family = message.command();
    const Attributes all = message.generic_attributes();
    const auto hook_number = all.nest(NFTA_CHAIN_HOOK).u32(NFTA_HOOK_HOOKNUM);
    const bool drops = all.u32(NFTA_CHAIN_POLICY) == htonl(NF_DROP);
    if (!hook_number || !families.contains(family) || all.text(NFTA_CHAIN_TYPE) != "filter" ||
        (!drops && all.u32(NFTA_CHAIN_USE) == 0U)) {
        return;
    }
    FilterChain chain{families.at(family), all.text(NFTA_CHAIN_TABLE).value_or(""),
                      all.text(NFTA_CHAIN_NAME).value_or(""), drops};
    const std::uint32_t hook = ntohl(*hook_number);
    if (family == NFPROTO_NETDEV || hook == NF_INET_INGRESS) {
        chain.sees_delivered = chain.sees_bridged =
            hook == NF_NETDEV_INGRESS || hook == NF_INET_INGRESS;
    } else if (family == NFPROTO_BRIDGE) {
        chain.sees_bridged = hook != NF_INET_LOCAL_OUT;
    } else {
        chain.sees_delivered = hook == NF_INET_PRE_ROUTING || hook == NF_INET_LOCAL_IN;
        chain.sees_bridged = calls_ip && (hook == NF_INET_PRE_ROUTING || hook == NF_INET_FORWARD);
    }
    chains.push_back(std::move(chain));
}

void add_legacy_chains(const std::string& family, bool calls_ip, std::vector<FilterChain>& chains) {
    const std::string tables =
        Sysfs().bytes(fmt::format("/proc/thread-self/net/{}_tables_names", family)).value_or("");
    if (includes(split(tables, "\n"), "raw")) {
        chains.push_back({family, "raw", "PREROUTING", false, true, true, calls_ip});
    }
    if (includes(split(tables, "\n"), "filter")) {
        chains.push_back({family, "filter", "INPUT", false, true, true, false});
        chains.push_back({family, "filter", "FORWARD", false, true, false, calls_ip});
    }
}

}  // namespace

bool FilterChain::sees(const Ip& group) const {
    return family != (group.is_v4() ? "ip6" : "ip");
}

std::string FilterChain::text() const {
    return fmt::format("{} {} {}", family, table, name);
}

// iptables refuses to list a table of its own in which nft has put a rule that it cannot express.
std::vector<std::string> FilterChain::command_to_accept(const Ip& group) const {
    const bool is_of_iptables = (family == "ip" || family == "ip6") &&
                                (name == "INPUT" || name == "FORWARD" || name == "PREROUTING");
    if (is_of_iptables) {
        const std::string program = family + (is_legacy ? "tables-legacy" : "tables-nft");
        return {program, "-t", table, "-I", name, "-d", group.text(), "-j", "ACCEPT"};
    }
    return {"nft",   "insert",     "rule",  family, table, name, group.is_v4() ? "ip" : "ip6",
            "daddr", group.text(), "accept"};
}

std::vector<FilterChain> read_filter_chains() {
    const bool calls_ip = bridges_call_ip();
    std::vector<FilterChain> chains;
    if (Sysfs().exists("/sys/module/nf_tables")) {
        NetlinkSocket(NETLINK_NETFILTER)
            .ask(NetlinkRequest(NFNL_SUBSYS_NFTABLES << 8 | NFT_MSG_GETCHAIN, NLM_F_DUMP)
                     .with_header(nfgenmsg{}),
                 [&](const NetlinkMessage& message) { add_nft_chain(message, calls_ip, chains); });
    }
    add_legacy_chains("ip", calls_ip, chains);
    add_legacy_chains("ip6", calls_ip, chains);
    return chains;
}

}  // namespace mcg::net
