// SPDX-License-Identifier: GPL-2.0-only
#include "mcg/flow_match.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <vector>

#include "base/strings.hpp"
#include "host/netlink.hpp"
#include "mlx4_mcg_netlink.h"
#include "net/address.hpp"

namespace mcg {
namespace {

template <std::size_t Bytes>
struct Masked {
    using Octets = std::array<std::uint8_t, Bytes>;
    Octets value;
    Octets mask;

    bool is_whole() const { return std::ranges::count(mask, 0xff) == Bytes; }
    // The mask follows only if it leaves something out.
    std::string text(auto write) const {
        return is_whole() ? write(value) : write(value) + "/" + write(mask);
    }
};

std::uint32_t big_endian(const auto& octets) {
    return std::accumulate(octets.begin(), octets.end(), 0U,
                           [](std::uint32_t high, std::uint8_t low) { return high << 8 | low; });
}

// The fields as text, which is empty if the rule does not look at one.
class MatchFields {
public:
    explicit MatchFields(std::string_view bytes) : all_(bytes) {}

    bool has(int type) const { return all_.flag(type); }

    std::string mac(int type) const {
        const auto field = all_.plain<Masked<6>>(type);
        return field ? field->text(net::to_string) : "";
    }

    std::string gid() const {
        const auto field = all_.plain<Masked<16>>(MLX4_MCG_M_DST_GID);
        return field ? field->text([](const auto& raw) { return Gid{raw}.text(); }) : "";
    }

    // Only the bits of "used" belong to the number.
    template <std::size_t Bytes>
    std::string number(int type, std::uint32_t used) const {
        const auto field = all_.plain<Masked<Bytes>>(type);
        const int shift = std::countr_zero(used);
        const std::uint32_t mask = field ? big_endian(field->mask) & used : 0;
        if (mask == 0) {
            return "";
        }
        return std::to_string((big_endian(field->value) & used) >> shift) +
               (mask == used ? "" : fmt::format("/{:#x}", mask >> shift));
    }

    std::string ether_type() const {
        const auto field = all_.plain<Masked<2>>(MLX4_MCG_M_ETHER_TYPE);
        return field ? fmt::format("{:#06x}", big_endian(field->value)) : "";
    }

    // "10.0.0.1:80", "10.0.0.0/8" or "port 80".
    std::string endpoint(int ip_type, int port_type) const {
        const std::string port = number<2>(port_type, 0xffff);
        const auto ip = all_.plain<Masked<4>>(ip_type);
        if (!ip) {
            return port.empty() ? "" : "port " + port;
        }
        const std::uint32_t mask = big_endian(ip->mask);
        const bool is_prefix = !ip->is_whole() && std::countl_one(mask) == std::popcount(mask);
        return (is_prefix ? fmt::format("{}/{}", to_string(ip->value), std::popcount(mask))
                          : ip->text([](const Ipv4& part) { return to_string(part); })) +
               (port.empty() ? "" : ":" + port);
    }

    std::string kind() const {
        constexpr std::array kTypes{"",
                                    "other frames",
                                    "other unicast",
                                    "other multicast",
                                    "copy of received",
                                    "copy of sent",
                                    "copy of unicast",
                                    "copy of multicast"};
        if (const auto type = all_.u32(MLX4_MCG_M_RULE_TYPE)) {
            return *type < kTypes.size() ? kTypes.at(*type) : fmt::format("rule type {}", *type);
        }
        for (const auto& [type, name] : {std::pair(MLX4_MCG_M_VXLAN, "vxlan"),
                                         {MLX4_MCG_M_UDP, "udp"},
                                         {MLX4_MCG_M_TCP, "tcp"},
                                         {MLX4_MCG_M_IPV4, "ip"},
                                         {MLX4_MCG_M_DST_GID, "ib"},
                                         {MLX4_MCG_M_DST_QPN, "ib"}}) {
            if (has(type)) {
                return name;
            }
        }
        return "ether";
    }

private:
    Attributes all_;
};

}  // namespace

std::string FlowMatch::text() const {
    const MatchFields fields(attributes_);
    std::vector<std::string> words{fields.kind()};
    const auto add = [&words](const std::string& label, const std::string& value) {
        if (!value.empty()) {
            words.push_back(label + value);
        }
    };
    const std::string source = fields.endpoint(MLX4_MCG_M_SRC_IP, MLX4_MCG_M_SRC_PORT);
    const std::string destination = fields.endpoint(MLX4_MCG_M_DST_IP, MLX4_MCG_M_DST_PORT);
    add("from ", source);
    add(source.empty() ? "" : "to ", destination);
    // Every rule on IP also names the port's MAC or the group's, which tells a reader nothing.
    if (source.empty() && destination.empty()) {
        add("", fields.mac(MLX4_MCG_M_DST_MAC));
    }
    add("from ", fields.mac(MLX4_MCG_M_SRC_MAC));
    add("", fields.gid());
    add("qp ", fields.number<4>(MLX4_MCG_M_DST_QPN, 0xffffff));
    add("type ", fields.ether_type());
    add("vlan ", fields.number<2>(MLX4_MCG_M_VLAN, 0x0fff));
    add("priority ", fields.number<2>(MLX4_MCG_M_VLAN, 0xe000));
    add("vni ", fields.number<4>(MLX4_MCG_M_VNI, 0xffffff00));
    add("", fields.has(MLX4_MCG_M_MORE) ? "and more" : "");
    return join(words, " ");
}

std::optional<Ipv4> FlowMatch::destination_ip() const {
    const auto ip = Attributes(attributes_).plain<Masked<4>>(MLX4_MCG_M_DST_IP);
    return ip && ip->is_whole() ? std::optional(ip->value) : std::nullopt;
}

std::optional<std::uint16_t> FlowMatch::destination_port() const {
    const auto port = Attributes(attributes_).plain<Masked<2>>(MLX4_MCG_M_DST_PORT);
    return port && port->is_whole() ? std::optional<std::uint16_t>(big_endian(port->value))
                                    : std::nullopt;
}

std::optional<std::string> FlowMatch::destination_mac() const {
    const auto mac = Attributes(attributes_).plain<Masked<6>>(MLX4_MCG_M_DST_MAC);
    return mac && mac->is_whole() ? std::optional(net::to_string(mac->value)) : std::nullopt;
}

bool FlowMatch::is_default() const {
    const auto type = Attributes(attributes_).u32(MLX4_MCG_M_RULE_TYPE);
    return type && *type <= MLX4_MCG_RULE_MULTICAST_DEFAULT;
}

}  // namespace mcg
