// SPDX-License-Identifier: GPL-2.0-only
#include "verbs/port.hpp"

#include <fmt/format.h>
#include <net/if.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <functional>
#include <utility>

#include "base/error.hpp"
#include "base/strings.hpp"

namespace mcg::verbs {
namespace {

constexpr std::string_view kSeeKernelLog = "See the kernel log for the driver's reason.";

// Not if_nametoindex(): for an unknown name it makes the kernel run modprobe.
std::optional<uint64_t> interface_index(const std::string& name) {
    return Sysfs().number("/sys/class/net/" + name + "/ifindex");
}

// IPoIB's broadcast address holds the P_Key. A child made by "ip link" has no file named pkey.
std::optional<uint16_t> interface_pkey(const std::string& name) {
    constexpr size_t kIpoibAddressBytes = 20;
    const std::string text = Sysfs().text("/sys/class/net/" + name + "/broadcast").value_or("");
    const std::vector<std::string_view> bytes = split(text, ":");
    if (bytes.size() != kIpoibAddressBytes) {
        return std::nullopt;
    }
    return parse_unsigned(fmt::format("{}{}", bytes[8], bytes[9]), 16);
}

std::string interface_name(uint32_t index) {
    std::array<char, IF_NAMESIZE> buffer{};
    return if_indextoname(index, buffer.data()) != nullptr ? buffer.data() : "";
}

bool interface_has(const SourceGid& source) {
    const IpAddress address(source.gid);
    return !address.is_link_local() ||
           std::ranges::count(IpAddress::of_interface(interface_name(source.interface)), source.gid,
                              &IpAddress::as_gid) != 0;
}

// Where an address is missing, libibverbs leaves the errno of some earlier call.
Error why_no_address_handle(const Port& port, const SourceGid& source, const Gid& destination,
                            int error) {
    const std::string interface = interface_name(source.interface);
    const std::vector<IpAddress> addresses = IpAddress::of_interface(interface);
    const auto has = [&addresses](int family) {
        return std::ranges::count(addresses, family, &IpAddress::family) != 0;
    };
    if (interface.empty()) {
        return Error::unavailable(
            "ibv_create_ah failed: the interface of {} is in another network namespace. Run this "
            "there, with 'ip netns exec'.",
            port.name());
    }
    if (addresses.empty()) {
        return Error::unavailable(
            "ibv_create_ah failed: {1} has no IP address, and {0} needs one to send datagrams "
            "from. Give it one with 'ip address add ADDRESS/LENGTH dev {1}'.",
            port.name(), interface);
    }
    if (!has(AF_INET6) && !destination.is_mapped() && !destination.ipv4_group()) {
        return Error::unavailable(
            "ibv_create_ah failed: {0} has no IPv6 address, and so cannot send to {1}. Use IPv4 at "
            "both ends, or turn IPv6 on with 'sysctl net/ipv6/conf/{0}/disable_ipv6=0'.",
            interface, destination.text());
    }
    if (!source.assigned) {
        return Error::unavailable(
            "ibv_create_ah failed: GID {} of {} is {}, and {} does not have that address. Choose "
            "another GID index.",
            source.index, port.name(), source.gid.text(), interface);
    }
    return call_failed(
        ErrorKind::unavailable, "ibv_create_ah", error,
        fmt::format("Check that {} can be reached from {} on {}.", IpAddress(destination).host(),
                    IpAddress(source.gid).host(), interface));
}

SourceGid require_source(const Port& port, const std::optional<SourceGid>& source,
                         std::string_view family) {
    if (!source) {
        throw Error::unavailable(
            "{} has no {}GID to send from. Give its interface an address, or choose another GID "
            "index.",
            port.name(), family);
    }
    return *source;
}

ibv_ah_attr global_path(const Port& port, const SourceGid& source, const Gid& gid, uint16_t lid) {
    ibv_ah_attr path{.dlid = lid, .is_global = 1, .port_num = port.number()};
    path.grh.dgid = std::bit_cast<ibv_gid>(gid);
    path.grh.sgid_index = source.index;
    path.grh.hop_limit = gid.is_multicast() ? 1 : 64;
    return path;
}

}  // namespace

void sort_by_preference(std::vector<SourceGid>& table, std::optional<uint64_t> named_interface) {
    std::ranges::stable_sort(table, {}, [named_interface](const SourceGid& source) {
        return std::pair(source.interface != named_interface, !source.over_udp);
    });
}

std::optional<SourceGid> source_for(const std::vector<SourceGid>& table, const Gid& destination) {
    const std::optional<Ipv4> ipv4 = destination.ipv4_group();
    const bool needs_v1 = ipv4 && destination == Gid::rdma_cm_roce_v1(*ipv4);
    // As rdma_cm does. The link-local GID is of no use where IPv6 is turned off.
    auto found = std::ranges::find_if(table, [needs_v1](const SourceGid& source) {
        return needs_v1 && !source.over_udp && source.gid.is_mapped();
    });
    if (found == table.end()) {
        found = std::ranges::find_if(table, [&](const SourceGid& source) {
            return source.is_ipv4() == destination.is_mapped() && !(needs_v1 && source.over_udp);
        });
    }
    return found != table.end() ? std::optional(*found) : std::nullopt;
}

std::optional<SourceGid> unicast_source(const std::vector<SourceGid>& table) {
    if (table.empty()) {
        return std::nullopt;
    }
    return source_for(table, Gid::mapped({})).value_or(table.front());
}

std::optional<SourceGid> datagram_source(const std::vector<SourceGid>& table,
                                         const SourceGid& wanted) {
    if (wanted.assigned) {
        return wanted;
    }
    const auto found = std::ranges::find_if(table, [&wanted](const SourceGid& source) {
        return source.assigned && !source.gid.is_mapped() && source.over_udp == wanted.over_udp &&
               source.interface == wanted.interface;
    });
    return found != table.end() ? std::optional(*found) : std::nullopt;
}

Port::Port(const PortChoice& choice)
    : device_(find_verbs_device(choice.device)), context_(open_verbs_device(device_.verbs_name)) {
    if (choice.device && interface_index(*choice.device)) {
        named_interface_ = *choice.device;
        named_pkey_ = interface_pkey(named_interface_);
    }
    if (const int error = ibv_query_device(context(), &limits_)) {
        throw call_failed(ErrorKind::unavailable, "ibv_query_device", error, kSeeKernelLog);
    }
    number_ = device_.port.value_or(1);
    attributes_ = query(number_);
    for (int next = 2; !device_.port && !is_active() && next <= limits_.phys_port_cnt; ++next) {
        if (const auto other = query(static_cast<uint8_t>(next)); other.state == IBV_PORT_ACTIVE) {
            number_ = static_cast<uint8_t>(next);
            attributes_ = other;
        }
    }
    read_sources(choice.gid_index);
    partition_ = find_partition(named_pkey_);
    domain_.reset(ibv_alloc_pd(context()));
    if (!domain_) {
        throw Shortage(Shortage::Cause::other, "ibv_alloc_pd", errno);
    }
}

ibv_port_attr Port::query(uint8_t number) const {
    ibv_port_attr attributes{};
    if (const int error = ibv_query_port(context(), number, &attributes)) {
        throw call_failed(ErrorKind::unavailable, "ibv_query_port", error, kSeeKernelLog);
    }
    return attributes;
}

void Port::read_sources(std::optional<uint8_t> gid_index) {
    const int first = gid_index.value_or(0);
    const int last = gid_index ? first : is_ethernet() ? UINT8_MAX : 0;
    for (int index = first; index <= last && index < attributes_.gid_tbl_len; ++index) {
        ibv_gid_entry entry{};
        if (ibv_query_gid_ex(context(), number_, index, &entry, 0) == 0) {
            sources_.push_back({.index = static_cast<uint8_t>(index),
                                .gid = std::bit_cast<Gid>(entry.gid),
                                .over_udp = entry.gid_type == IBV_GID_TYPE_ROCE_V2,
                                .interface = entry.ndev_ifindex});
            sources_.back().assigned = !is_ethernet() || interface_has(sources_.back());
        }
    }
    if (gid_index && sources_.empty()) {
        throw Error::bad_input("{} has no GID at index {}. 'ibv_devinfo -v' lists its GIDs.",
                               name(), *gid_index);
    }
    sort_by_preference(sources_, interface_index(named_interface_));
}

void Port::keep_to_ipv4() {
    const std::optional<uint64_t> named = interface_index(named_interface_);
    const auto is_usable = [named](const SourceGid& source) {
        return source.gid.is_mapped() && source.interface == named.value_or(source.interface);
    };
    if (std::ranges::any_of(sources_, is_usable)) {
        std::erase_if(sources_, std::not_fn(is_usable));
    }
}

std::string Port::name() const {
    return fmt::format("{}/{}", device_.verbs_name, number_);
}

std::string Port::state_name() const {
    constexpr std::array kNames = {"NOP", "DOWN", "INIT", "ARMED", "ACTIVE"};
    const size_t state = attributes_.state;
    return state < kNames.size() ? kNames[state] : ibv_port_state_str(attributes_.state);
}

PartitionKey Port::pkey_entry(uint16_t index) const {
    __be16 key = 0;
    if (ibv_query_pkey(context(), number_, index, &key) != 0) {
        throw call_failed(ErrorKind::unavailable, "ibv_query_pkey", errno, kSeeKernelLog);
    }
    return {index, be16toh(key)};
}

void Port::use_partition(uint16_t pkey) {
    partition_ = find_partition(pkey).value_or(partition());
}

std::optional<PartitionKey> Port::find_partition(std::optional<uint16_t> pkey) const {
    std::optional<PartitionKey> limited;
    for (uint16_t index = 0; index < attributes_.pkey_tbl_len; ++index) {
        const PartitionKey entry = pkey_entry(index);
        const PartitionKey wanted{.key = pkey.value_or(entry.key)};
        if (entry.partition() == 0 || entry.partition() != wanted.partition()) {
            continue;
        }
        if (entry.is_full()) {
            return entry;
        }
        limited = limited.value_or(entry);
    }
    return limited;
}

PartitionKey Port::partition() const {
    if (named_pkey_ && !partition_) {
        throw Error::unavailable(
            "{} has P_Key {:#06x}, and {} is not in that partition. Add the port to it in the "
            "subnet manager's partitions.conf.",
            named_interface_, *named_pkey_, name());
    }
    return partition_.value_or(PartitionKey{});
}

void Port::require_active() const {
    if (!is_active()) {
        throw Error::unavailable("{} is {}, not ACTIVE. {}", name(), state_name(),
                                 is_ethernet() ? "Bring its network interface up."
                                               : "Check the cable, and start a subnet manager.");
    }
}

std::vector<std::string> Port::interfaces() const {
    if (!named_interface_.empty()) {
        return {named_interface_};
    }
    std::vector<std::string> names;
    for (const SourceGid& source : sources_) {
        if (const std::string name = interface_name(source.interface);
            !name.empty() && !includes(names, name)) {
            names.push_back(name);
        }
    }
    if (is_ethernet()) {
        return names;
    }
    const Sysfs sysfs;
    const std::string directory = "/sys/class/infiniband/" + device_.verbs_name + "/device/net/";
    for (const std::string& parent : sysfs.names_in(directory)) {
        if (sysfs.number(directory + parent + "/dev_port") != number_ - 1U) {
            continue;
        }
        // A child's link is its parent, and the parent's is itself.
        for (const std::string& name : sysfs.names_in("/sys/class/net")) {
            if (sysfs.number("/sys/class/net/" + name + "/iflink") == interface_index(parent) &&
                interface_pkey(name)) {
                names.push_back(name);
            }
        }
    }
    const uint16_t ours = partition_.value_or(PartitionKey{}).key | PartitionKey::kFullMember;
    std::stable_partition(names.begin(), names.end(),
                          [ours](const std::string& name) { return interface_pkey(name) == ours; });
    return names;
}

std::vector<IpAddress> Port::ip_addresses() const {
    std::vector<IpAddress> addresses;
    for (const std::string& interface : interfaces()) {
        std::ranges::copy(IpAddress::of_interface(interface), std::back_inserter(addresses));
    }
    std::stable_partition(addresses.begin(), addresses.end(),
                          [](const IpAddress& address) { return address.family() == AF_INET; });
    return addresses;
}

PortAddress address_of(const Port& port) {
    return {.lid = port.attributes().lid,
            .gid = require_source(port, unicast_source(port.sources()), "").gid,
            .mtu = static_cast<uint8_t>(port.attributes().active_mtu),
            .reads = static_cast<uint8_t>(std::min(port.limits().max_qp_rd_atom, UINT8_MAX)),
            .ethernet = port.is_ethernet()};
}

ibv_ah_attr unicast_path(const Port& from, const PortAddress& to) {
    if (from.is_ethernet() != to.ethernet) {
        throw Error::unavailable(
            "one end is an InfiniBand port and the other an Ethernet port. Name ports on the same "
            "fabric.");
    }
    if (!from.is_ethernet() && (from.attributes().flags & IBV_QPF_GRH_REQUIRED) == 0) {
        return {.dlid = to.lid, .port_num = from.number()};
    }
    return global_path(from, require_source(from, unicast_source(from.sources()), ""), to.gid,
                       to.lid);
}

ibv_ah_attr multicast_path(const Port& from, const Gid& mgid, uint16_t mlid) {
    const SourceGid source = require_source(from, source_for(from.sources(), mgid),
                                            mgid.is_mapped() ? "IPv4 " : "IPv6 or RoCE v1 ");
    return global_path(from, source, mgid, mlid);
}

Handle<ibv_ah> create_address_handle(const Port& port, ibv_ah_attr path) {
    std::optional<SourceGid> source;
    const auto asked = std::ranges::find(port.sources(), path.grh.sgid_index, &SourceGid::index);
    if (port.is_ethernet() && asked != port.sources().end()) {
        // Not every provider needs the address, so one that is missing is still tried.
        source = datagram_source(port.sources(), *asked).value_or(*asked);
        path.grh.sgid_index = source->index;
    }
    if (Handle<ibv_ah> handle{ibv_create_ah(port.domain(), &path)}) {
        return handle;
    }
    const int error = errno;
    if (source) {
        throw why_no_address_handle(port, *source, std::bit_cast<Gid>(path.grh.dgid), error);
    }
    throw call_failed(ErrorKind::unavailable, "ibv_create_ah", error,
                      "Check that the destination can be reached from this port's GID, and max_ah "
                      "in 'ibv_devinfo -v'.");
}

}  // namespace mcg::verbs
