// SPDX-License-Identifier: GPL-2.0-only
#include "verbs/group.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "base/error.hpp"
#include "verbs/subnet.hpp"

namespace mcg::verbs {
namespace {

constexpr uint32_t kMulticastQpn = 0xffffff;

// IPv6 has room for addresses that nobody else will pick, so it is used wherever it works.
bool needs_ipv4_groups(const Port& port, bool join) {
    if (std::ranges::none_of(port.sources(), &Gid::is_mapped, &SourceGid::gid)) {
        return false;
    }
    const std::optional<SourceGid> other = source_for(port.sources(), Gid{});
    // rdma_cm joins no IPv6 group on RoCE v2.
    if (!other || (join && std::ranges::any_of(port.sources(), &SourceGid::is_ipv4))) {
        return true;
    }
    return other->gid.is_mapped() || !datagram_source(port.sources(), *other);
}

// RoCE v2 is UDP: Soft-RoCE, and a switch that snoops, pass a group only once IP has joined it.
FileDescriptor join_ip_group(const Gid& mgid, uint32_t interface) {
    const IpAddress address(mgid);
    FileDescriptor member(socket(address.family(), SOCK_DGRAM | SOCK_CLOEXEC, 0));
    group_req request{.gr_interface = interface};
    std::memcpy(&request.gr_group, address.get(), address.size());
    const int level = address.family() == AF_INET ? IPPROTO_IP : IPPROTO_IPV6;
    if (!member || setsockopt(member.get(), level, MCAST_JOIN_GROUP, &request, sizeof(request))) {
        throw call_failed(ErrorKind::unavailable, "setsockopt(MCAST_JOIN_GROUP)", errno,
                          "Choose a GID of an IP version that the interface has.");
    }
    return member;
}

}  // namespace

GroupNames::GroupNames(uint64_t seed, uint16_t pkey, bool ipv4)
    : random_(seed), pkey_(pkey), ipv4_(ipv4), last_ipv4_(static_cast<uint32_t>(random_())) {}

Gid GroupNames::next() {
    if (ipv4_) {
        // An odd step visits all of 239.0.0.0/8 before it repeats.
        last_ipv4_ += 0x9e3779;
        return Gid::mapped({239, static_cast<uint8_t>(last_ipv4_ >> 16),
                            static_cast<uint8_t>(last_ipv4_ >> 8),
                            static_cast<uint8_t>(last_ipv4_)});
    }
    // Transient and link-local, signed "mc", then the P_Key as in IPoIB's groups.
    Gid gid{{0xff, 0x12, 'm', 'c', static_cast<uint8_t>(pkey_ >> 8 | 0x80),
             static_cast<uint8_t>(pkey_)}};
    std::generate(gid.raw.begin() + 6, gid.raw.end(),
                  [this] { return static_cast<uint8_t>(random_()); });
    return gid;
}

Groups::Groups(const Port& port, const GroupPolicy& policy, const StopSource& stop)
    : port_(port),
      policy_(policy),
      subnet_(policy.join ? std::make_unique<Subnet>(port, stop) : nullptr),
      names_(policy.seed, partition().key, needs_ipv4_groups(port, policy.join)) {}

Groups::~Groups() = default;

Group Groups::open(const Gid& address) {
    if (subnet_) {
        return subnet_->join(address);
    }
    const std::optional<Ipv4> ipv4 = address.is_mapped() ? address.ipv4_group() : std::nullopt;
    if (ipv4 && !port_.is_ethernet()) {
        return {Gid::rdma_cm_infiniband(*ipv4, partition().key), policy_.mlid};
    }
    if (ipv4 && std::ranges::none_of(port_.sources(), &SourceGid::over_udp)) {
        return {Gid::rdma_cm_roce_v1(*ipv4), policy_.mlid};
    }
    return {address, policy_.mlid};
}

PartitionKey Groups::partition() const {
    return subnet_ ? subnet_->partition() : port_.partition();
}

GroupRoute::GroupRoute(const Port& port, const Group& group) {
    const ibv_ah_attr path =
        group.joined_path ? *group.joined_path : multicast_path(port, group.mgid, group.mlid);
    address_ = create_address_handle(port, path);
    for (const SourceGid& source : port.sources()) {
        if (source.index == path.grh.sgid_index && source.over_udp) {
            ip_membership_ = join_ip_group(group.mgid, source.interface);
        }
    }
}

Destination GroupRoute::destination() const {
    return {address_.get(), kMulticastQpn};
}

}  // namespace mcg::verbs
