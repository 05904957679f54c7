// SPDX-License-Identifier: GPL-2.0-only
#include "mcg/group_address.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/regex.hpp"
#include "base/strings.hpp"
#include "net/listeners.hpp"

namespace mcg {
namespace {

constexpr Ipv4 kBroadcastIp{255, 255, 255, 255};

Mac mac_in(const Gid& gid) {
    Mac mac{};
    std::copy(gid.raw.end() - mac.size(), gid.raw.end(), mac.begin());
    return mac;
}

std::optional<Mac> parse_mac(std::string_view text) {
    static const Regex shape("^[[:xdigit:]]{2}(?:[:-][[:xdigit:]]{2}){5}$");
    const auto gid =
        Gid::parse(std::string(20, '0') + Regex("[:-]").replace(std::string(text), ""));
    return gid && shape.occurs_in(text) ? std::optional(mac_in(*gid)) : std::nullopt;
}

// RFC 4391: ff1S:401b:PKEY for IPv4 and ff1S:601b:PKEY for IPv6. rdma_cm has 01 in place of 1b.
bool is_made_of_ip(const Gid& gid) {
    const auto& raw = gid.raw;
    return raw[0] == 0xff && (raw[2] == 0x40 || raw[2] == 0x60) &&
           (raw[3] == 0x1b || raw[3] == 0x01);
}

// The MGID keeps the group's last 80 bits but not its scope, which is taken to be the link.
Gid ipv6_group_in(const Gid& gid) {
    Gid group{{0xff, 0x02}};
    std::copy(gid.raw.begin() + 6, gid.raw.end(), group.raw.begin() + 6);
    return group;
}

std::optional<std::string> ip_in(const Gid& gid) {
    if (const auto group = gid.ipv4_group()) {
        return to_string(*group);
    }
    if (!is_made_of_ip(gid)) {
        return std::nullopt;
    }
    if (gid.raw[2] == 0x60) {
        return ipv6_group_in(gid).text();
    }
    const bool broadcast = mac_in(gid) == Mac{0, 0, 0xff, 0xff, 0xff, 0xff};
    return broadcast ? std::optional(to_string(kBroadcastIp)) : std::nullopt;
}

}  // namespace

std::optional<GroupKey> ethernet_key_in(const Gid& gid) {
    const std::uint8_t port = gid.raw[5];
    const bool unicast = gid.raw[7] != 0;
    Gid expected{{0, 0, 0, 0, 0, port, 0, static_cast<std::uint8_t>(unicast ? 2 : 0)}};
    std::copy(gid.raw.end() - Mac().size(), gid.raw.end(), expected.raw.end() - Mac().size());
    if (gid != expected || (port != 1 && port != 2)) {
        return std::nullopt;
    }
    return GroupKey{gid, true, unicast, port};
}

GroupNamer::GroupNamer(const std::vector<net::Ip>& joined) {
    for (const net::Ip& group : joined) {
        if (group.reaches_a_link()) {
            joined_.emplace_back(group.multicast_mac(), group);
        }
    }
    std::ranges::sort(joined_);
    joined_.erase(std::unique(joined_.begin(), joined_.end()), joined_.end());
}

GroupNamer GroupNamer::of_this_host() {
    return GroupNamer(net::read_joined_groups());
}

GroupAddress GroupNamer::name_mac(const GroupKey& key) const {
    const Mac mac = mac_in(key.gid);
    const std::string mac_text = net::to_string(mac);
    GroupAddress address{.kind = key.unicast ? "ethernet-unicast" : "ethernet", .mac = mac_text};
    const auto [first, last] =
        std::equal_range(joined_.begin(), joined_.end(), std::pair(mac, net::Ip{}),
                         [](const auto& a, const auto& b) { return a.first < b.first; });
    std::string meaning = "Ethernet";
    if (key.unicast) {
        meaning = "unicast";
    } else if (last - first == 1) {
        meaning = address.ip.emplace(first->second.text());
    } else if (mac == net::Ip{Gid::mapped({0, mac[3], mac[4], mac[5]}).raw}.multicast_mac()) {
        meaning = fmt::format("*.{}.{}.{}", mac[3], mac[4], mac[5]);
    } else if (mac[0] == 0x33 && mac[1] == 0x33) {  // RFC 2464
        meaning = "IPv6";
    } else if (std::count(mac.begin(), mac.end(), 0xff) == 6) {
        meaning = "broadcast";
    }
    address.text = fmt::format("{} ({})", mac_text, meaning);
    return address;
}

GroupAddress GroupNamer::name(const GroupKey& key) const {
    if (key.match) {
        const auto ip = key.match->destination_ip();
        return {.kind = "flow",
                .ip = ip ? std::optional(to_string(*ip)) : std::nullopt,
                .mac = key.match->destination_mac(),
                .text = key.match->text()};
    }
    if (key.ethernet) {
        return name_mac(key);
    }
    const auto ip = ip_in(key.gid);
    if (!ip) {
        return {.kind = "mgid", .text = key.gid.text()};
    }
    if (!is_made_of_ip(key.gid)) {
        return {.kind = "roce", .ip = ip, .text = *ip + " (RoCE)"};
    }
    const bool ipoib = key.gid.raw[3] == 0x1b;
    const auto pkey = static_cast<std::uint16_t>(key.gid.raw[4] << 8 | key.gid.raw[5]);
    return {ipoib ? "ipoib" : "rdma-cm", ip, std::nullopt, pkey,
            fmt::format("{} ({}{})", ip == to_string(kBroadcastIp) ? "broadcast" : *ip,
                        ipoib ? "IPoIB" : "rdma_cm",
                        pkey == 0xffff ? "" : fmt::format(", P_Key {:#06x}", pkey))};
}

GroupFilter::GroupFilter(const std::string& text) : mac_(parse_mac(text)) {
    if (mac_) {
        return;
    }
    gid_ = Gid::parse(text);
    if (!gid_ || !(gid_->is_multicast() || gid_ == Gid::mapped(kBroadcastIp))) {
        throw Error::bad_input("'{}' is not an MGID, an IP multicast address or a MAC.", text);
    }
    if (gid_->is_multicast() && !is_made_of_ip(*gid_)) {
        mac_ = net::Ip{gid_->raw}.multicast_mac();
    }
}

bool GroupFilter::matches(const GroupKey& key) const {
    if (const auto ip = key.match ? key.match->destination_ip() : std::nullopt; ip && gid_) {
        return gid_ == Gid::mapped(*ip);
    }
    if (key.ethernet) {
        return mac_in(key.gid) == mac_;
    }
    if (!gid_) {
        return false;
    }
    if (gid_ == Gid::mapped(kBroadcastIp)) {
        return ip_in(key.gid) == to_string(kBroadcastIp);
    }
    const bool same_ipv6 = is_made_of_ip(key.gid) && !is_made_of_ip(*gid_) && !gid_->is_mapped() &&
                           key.gid.raw[2] == 0x60 && ipv6_group_in(key.gid) == ipv6_group_in(*gid_);
    return same_ipv6 || key.gid.answers_to(*gid_);
}

}  // namespace mcg
