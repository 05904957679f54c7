// SPDX-License-Identifier: GPL-2.0-only
#include "verbs/subnet.hpp"

#include <fmt/format.h>
#include <infiniband/ib.h>
#include <infiniband/umad.h>
#include <infiniband/umad_sa_mcm.h>
#include <poll.h>

#include <array>
#include <bit>
#include <cerrno>
#include <cstring>
#include <vector>

#include "verbs/payload.hpp"
#include "verbs/queue_pair.hpp"

namespace mcg::verbs {
namespace {

// The kernel gives up on the subnet administrator well before this.
constexpr std::chrono::seconds kJoinTimeout{20};

// The port's signalling rate, which is what a group's rate is compared with.
uint32_t link_megabits(const ibv_port_attr& port) {
    constexpr std::array<uint32_t, 5> kLanes = {1, 4, 8, 12, 2};
    constexpr std::array<uint32_t, 8> kLaneMegabits = {2500,  5000,  10000, 10000,
                                                       14063, 25782, 53125, 106250};
    const size_t width = std::countr_zero(port.active_width);
    const size_t speed = std::countr_zero(port.active_speed);
    return width < kLanes.size() && speed < kLaneMegabits.size()
               ? kLanes[width] * kLaneMegabits[speed]
               : 0;
}

Gid ipoib_broadcast_group(uint16_t pkey) {
    Gid gid = Gid::rdma_cm_infiniband({}, pkey);
    gid.raw[3] = 0x1b;
    std::fill(gid.raw.end() - 4, gid.raw.end(), 0xff);
    return gid;
}

constexpr int kSaTimeoutMs = 1000;
constexpr int kSaRetries = 2;

umad_sa_packet group_question(const Gid& mgid) {
    umad_sa_packet packet{};
    packet.mad_hdr.base_version = UMAD_BASE_VERSION;
    packet.mad_hdr.mgmt_class = UMAD_CLASS_SUBN_ADM;
    packet.mad_hdr.class_version = UMAD_SA_CLASS_VERSION;
    packet.mad_hdr.method = UMAD_METHOD_GET;
    packet.mad_hdr.tid = htobe64(1);
    packet.mad_hdr.attr_id = htobe16(UMAD_SA_ATTR_MCMEMBER_REC);
    packet.comp_mask = htobe64(UMAD_SA_MCM_COMP_MASK_MGID);
    std::memcpy(packet.data, mgid.raw.data(), mgid.raw.size());
    return packet;
}

GroupLookup read_group_answer(const umad_sa_packet& packet) {
    const uint16_t status = be16toh(packet.mad_hdr.status);
    // When the subnet manager has died, its host's kernel answers in its place.
    if ((status & UMAD_STATUS_INVALID_FIELD_MASK) == UMAD_STATUS_ATTR_NOT_SUPPORTED) {
        return {GroupLookup::Answer::silence};
    }
    if (status != 0) {
        const bool missing = status >> 8 == UMAD_SA_STATUS_NO_RECORDS;
        return {missing ? GroupLookup::Answer::no_such_group : GroupLookup::Answer::not_asked};
    }
    umad_sa_mcmember_record record{};
    std::memcpy(&record, packet.data, sizeof(record));
    const int megabits =
        ibv_rate_to_mbps(static_cast<ibv_rate>(umad_sa_get_rate_mtu_or_life(record.rate) & 0x1f));
    return {GroupLookup::Answer::found,
            {.pkey = be16toh(record.pkey),
             .qkey = be32toh(record.qkey),
             .mtu_bytes = bytes_of_mtu(umad_sa_get_rate_mtu_or_life(record.mtu) & 7),
             .megabits = static_cast<uint32_t>(std::max(megabits, 0))}};
}

using RefusalCause = SubnetRefusal::Cause;
using Explanation = std::pair<RefusalCause, std::string>;

Explanation compare_terms(const GroupTerms& group, const GroupTerms& port) {
    if ((group.pkey | PartitionKey::kFullMember) != (port.pkey | PartitionKey::kFullMember)) {
        return {RefusalCause::pkey,
                fmt::format("The group has P_Key {:#06x} and the interface {:#06x}. Name an IPoIB "
                            "interface in the group's partition.",
                            group.pkey, port.pkey)};
    }
    if (group.mtu_bytes > port.mtu_bytes) {
        return {RefusalCause::mtu,
                fmt::format("The group's MTU is {} bytes and the port's {}. Lower mtu= in the "
                            "subnet manager's partitions.conf.",
                            group.mtu_bytes, port.mtu_bytes)};
    }
    if (port.megabits != 0 && group.megabits > port.megabits) {
        return {RefusalCause::rate,
                fmt::format("The group's rate is {} Mb/s and the port's {}. Check the link, or "
                            "lower rate= in the subnet manager's partitions.conf.",
                            group.megabits, port.megabits)};
    }
    if (port.qkey && group.qkey && group.qkey != port.qkey) {
        return {RefusalCause::qkey,
                fmt::format("The group has Q_Key {:#x}, and rdma_cm joins with {:#x}. It belongs "
                            "to another protocol: choose another group.",
                            *group.qkey, *port.qkey)};
    }
    return {RefusalCause::unknown,
            "The group's P_Key, MTU and rate suit this port. See the subnet manager's log."};
}

Explanation explain_missing_group(const RefusedJoin& join) {
    if (join.is_broadcast_group) {
        return {RefusalCause::pkey,
                fmt::format("The subnet has no IPoIB group for P_Key {:#06x}. Add this port to "
                            "that partition, with the ipoib flag, in partitions.conf.",
                            join.offered.pkey)};
    }
    if (join.has_free_mlid.value_or(false)) {
        return {RefusalCause::bad_mgid,
                "The subnet manager creates other groups but not this one. Check the MGID's flags, "
                "scope and P_Key."};
    }
    return {RefusalCause::no_mlid,
            "The subnet manager creates no new group, so it has most likely run out of MLIDs. "
            "'saquery -g' lists the groups that hold them."};
}

Explanation explain_lookup(const RefusedJoin& join, const GroupLookup& lookup) {
    switch (lookup.answer) {
    case GroupLookup::Answer::found:
        return compare_terms(lookup.terms, join.offered);
    case GroupLookup::Answer::no_such_group:
        return explain_missing_group(join);
    case GroupLookup::Answer::silence:
        return {RefusalCause::no_sm, "No subnet manager answers. Start one, such as opensm."};
    case GroupLookup::Answer::not_asked:
        break;
    }
    return {RefusalCause::unknown,
            "There may be no subnet manager or no free MLID, or the group's P_Key, rate or MTU may "
            "not suit this port. To learn which, load ib_umad and run this as root."};
}

}  // namespace

Subnet::Subnet(const Port& port, const StopSource& stop) : port_(port), stop_(stop) {
    if (!port.is_ethernet() && port.attributes().state == IBV_PORT_INIT) {
        throw SubnetRefusal(SubnetRefusal::Cause::no_sm,
                            fmt::format("cannot join: {} is in state INIT", port.name()),
                            "No subnet manager has configured it. Start one, such as opensm.");
    }
    port.require_active();
    const std::vector<IpAddress> addresses = port.ip_addresses();
    if (addresses.empty()) {
        throw Error::unavailable(
            "rdma_cm joins from an IP address, and {} has none. {} an address and bring it up.",
            port.name(),
            port.is_ethernet() ? "Give its interface" : "Load ib_ipoib, give the port's interface");
    }
    channel_.reset(rdma_create_event_channel());
    rdma_cm_id* id = nullptr;
    if (!channel_ || rdma_create_id(channel_.get(), &id, nullptr, RDMA_PS_UDP) != 0) {
        throw call_failed(ErrorKind::unavailable, "rdma_create_id", errno,
                          "Load rdma_ucm, and check that you may use /dev/infiniband/rdma_cm.");
    }
    id_.reset(id);
    if (rdma_bind_addr(id, const_cast<sockaddr*>(addresses.front().get())) != 0) {
        throw call_failed(ErrorKind::unavailable,
                          fmt::format("rdma_bind_addr({})", addresses.front().host()), errno,
                          "Bring the interface up.");
    }
    if (!port.is_ethernet()) {
        const uint16_t pkey = be16toh(id->route.addr.addr.ibaddr.pkey);
        partition_ = port.find_partition(pkey).value_or(PartitionKey{.key = pkey});
    }
}

Group Subnet::join(const Gid& address) {
    Group group;
    if (const int error = try_join(address, group)) {
        refuse(address, error);
    }
    return group;
}

int Subnet::try_join(const Gid& address, Group& group) {
    // On InfiniBand the kernel maps an IPv6 address as IPoIB does. AF_IB passes an MGID whole.
    const IpAddress ip(address);
    sockaddr_ib native{.sib_family = AF_IB};
    std::memcpy(&native.sib_addr, address.raw.data(), address.raw.size());
    sockaddr* target = address.is_mapped() || port_.is_ethernet()
                           ? const_cast<sockaddr*>(ip.get())
                           : reinterpret_cast<sockaddr*>(&native);
    if (rdma_join_multicast(id_.get(), target, reinterpret_cast<void*>(++joins_)) != 0) {
        return errno;
    }
    while (stop_.await(channel_->fd, POLLIN, kJoinTimeout)) {
        rdma_cm_event* next = nullptr;
        if (rdma_get_cm_event(channel_.get(), &next) != 0) {
            return errno;
        }
        const std::unique_ptr<rdma_cm_event, Closer> event(next);
        if (event->event == RDMA_CM_EVENT_DEVICE_REMOVAL) {
            return ENODEV;
        }
        // An earlier group reports an error when the subnet manager changes.
        if (event->param.ud.private_data != reinterpret_cast<void*>(joins_)) {
            continue;
        }
        if (event->event != RDMA_CM_EVENT_MULTICAST_JOIN) {
            return event->status < 0 ? -event->status : EINVAL;
        }
        const ibv_ah_attr& path = event->param.ud.ah_attr;
        group = {std::bit_cast<Gid>(path.grh.dgid), path.dlid, path};
        return 0;
    }
    return ETIMEDOUT;
}

void Subnet::refuse(const Gid& address, int error_number) {
    const bool from_subnet =
        error_number == EINVAL || error_number == ETIMEDOUT || error_number == EADDRNOTAVAIL;
    if (port_.is_ethernet() || !from_subnet) {
        throw call_failed(ErrorKind::unavailable,
                          fmt::format("rdma_join_multicast({})", IpAddress(address).host()),
                          error_number,
                          "The port's interface must be up. RoCE v2 joins only IPv4 groups, from "
                          "an IPv4 address.");
    }
    RefusedJoin join{
        .mgid = address,
        .offered = {partition_.key, kQkey, port_.mtu_bytes(), link_megabits(port_.attributes())}};
    if (error_number == EADDRNOTAVAIL) {
        join.mgid = ipoib_broadcast_group(partition_.key);
        join.is_broadcast_group = true;
        join.offered.qkey.reset();
    } else if (const std::optional<Ipv4> ipv4 = address.ipv4_group(); ipv4 && address.is_mapped()) {
        join.mgid = Gid::rdma_cm_infiniband(*ipv4, partition_.key);
    }
    const GroupLookup lookup = error_number == ETIMEDOUT ? GroupLookup{GroupLookup::Answer::silence}
                                                         : look_up_group(port_, join.mgid);
    if (lookup.answer == GroupLookup::Answer::no_such_group && !join.is_broadcast_group) {
        Group other;
        join.has_free_mlid =
            try_join(GroupNames(random_token(), partition_.key, false).next(), other) == 0;
    }
    throw explain_refusal(join, lookup);
}

GroupLookup look_up_group(const Port& port, const Gid& mgid) {
    if (!port.is_active() || port.attributes().sm_lid == 0) {
        return {GroupLookup::Answer::silence};
    }
    const int management = umad_open_port(port.device().verbs_name.c_str(), port.number());
    if (management < 0) {
        return {GroupLookup::Answer::not_asked};
    }
    const auto close = [](const int* id) { umad_close_port(*id); };
    const std::unique_ptr<const int, decltype(close)> closer(&management, close);
    const int agent =
        umad_register(management, UMAD_CLASS_SUBN_ADM, UMAD_SA_CLASS_VERSION, 0, nullptr);
    umad_sa_packet packet = group_question(mgid);
    int length = sizeof(packet);
    std::vector<std::byte> datagram(umad_size() + sizeof(packet));
    std::memcpy(umad_get_mad(datagram.data()), &packet, sizeof(packet));
    umad_set_addr(datagram.data(), port.attributes().sm_lid, 1, port.attributes().sm_sl,
                  static_cast<int>(UMAD_QKEY));
    if (agent < 0 ||
        umad_send(management, agent, datagram.data(), length, kSaTimeoutMs, kSaRetries) < 0) {
        return {GroupLookup::Answer::not_asked};
    }
    if (umad_recv(management, datagram.data(), &length, kSaTimeoutMs * (kSaRetries + 2)) < 0 ||
        umad_status(datagram.data()) != 0) {
        return {GroupLookup::Answer::silence};
    }
    std::memcpy(&packet, umad_get_mad(datagram.data()), sizeof(packet));
    return read_group_answer(packet);
}

SubnetRefusal::SubnetRefusal(Cause cause, const std::string& what_failed,
                             const std::string& explanation)
    : Error(cause == Cause::no_sm ? ErrorKind::unavailable : ErrorKind::failed,
            fmt::format("{}. {} The card's multicast table is not the cause.", what_failed,
                        explanation)),
      cause_(cause) {}

std::string_view to_string(SubnetRefusal::Cause cause) {
    constexpr std::array kNames = {"no-sm", "no-mlid", "pkey",     "qkey",
                                   "mtu",   "rate",    "bad-mgid", "unknown"};
    return kNames.at(static_cast<size_t>(cause));
}

SubnetRefusal explain_refusal(const RefusedJoin& join, const GroupLookup& lookup) {
    const auto [cause, explanation] = explain_lookup(join, lookup);
    const char* what = join.is_broadcast_group ? "IPoIB has not joined its broadcast group"
                                               : "the subnet did not admit the port to";
    return {cause, fmt::format("rdma_join_multicast failed: {} {}", what, join.mgid.text()),
            explanation};
}

}  // namespace mcg::verbs
