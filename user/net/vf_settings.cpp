// SPDX-License-Identifier: GPL-2.0-only
#include "net/vf_settings.hpp"

#include <algorithm>

namespace mcg::net {
namespace {

template <typename Plain>
Plain vf_part(const Attributes& attributes, int type) {
    return Message{std::string(attributes.bytes(type).value_or(""))}.header<Plain>();
}

}  // namespace

std::vector<VfSettings> parse_vf_settings(const Message& link) {
    std::vector<VfSettings> all;
    for (const Attributes& vf : link.attributes<ifinfomsg>().entries(IFLA_VFINFO_LIST)) {
        if (!vf.flag(IFLA_VF_MAC)) {
            continue;
        }
        const auto mac = vf_part<ifla_vf_mac>(vf, IFLA_VF_MAC);
        const auto vlan = vf_part<ifla_vf_vlan_info>(vf.nest(IFLA_VF_VLAN_LIST), IFLA_VF_VLAN_INFO);
        const auto rate = vf_part<ifla_vf_rate>(vf, IFLA_VF_RATE);
        VfSettings& settings = all.emplace_back(
            VfSettings{mac.vf,
                       {},
                       vlan.vlan,
                       vlan.qos,
                       vlan.vlan_proto,
                       rate.min_tx_rate,
                       rate.max_tx_rate,
                       vf_part<ifla_vf_spoofchk>(vf, IFLA_VF_SPOOFCHK).setting,
                       vf_part<ifla_vf_link_state>(vf, IFLA_VF_LINK_STATE).link_state});
        std::copy_n(mac.mac, settings.mac.size(), settings.mac.begin());
    }
    return all;
}

// The kernel sets the address before the check, which needs one, and the VLAN before the rate.
Message vf_request(std::uint32_t index, const VfSettings& now, const VfSettings& wanted) {
    const std::uint32_t vf = wanted.number;
    Message changes;
    if (now.mac != wanted.mac) {
        ifla_vf_mac mac{.vf = vf};
        std::ranges::copy(wanted.mac, mac.mac);
        changes.put(IFLA_VF_MAC, mac);
    }
    if (now.vlan != wanted.vlan || now.priority != wanted.priority ||
        now.vlan_protocol != wanted.vlan_protocol) {
        changes.put_nest(
            IFLA_VF_VLAN_LIST,
            Message().put(IFLA_VF_VLAN_INFO, ifla_vf_vlan_info{vf, wanted.vlan, wanted.priority,
                                                               wanted.vlan_protocol}));
    }
    if (now.least_rate != wanted.least_rate || now.most_rate != wanted.most_rate) {
        changes.put(IFLA_VF_RATE, ifla_vf_rate{vf, wanted.least_rate, wanted.most_rate});
    }
    if (now.checks_source != wanted.checks_source) {
        changes.put(IFLA_VF_SPOOFCHK, ifla_vf_spoofchk{vf, wanted.checks_source});
    }
    if (now.link_state != wanted.link_state) {
        changes.put(IFLA_VF_LINK_STATE, ifla_vf_link_state{vf, wanted.link_state});
    }
    return about_link(index).put_nest(IFLA_VFINFO_LIST, Message().put_nest(IFLA_VF_INFO, changes));
}

}  // namespace mcg::net
