// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "host/devices.hpp"
#include "mcg/gid.hpp"
#include "verbs/ip_address.hpp"
#include "verbs/resources.hpp"

namespace mcg::verbs {

// An entry of a port's GID table.
struct SourceGid {
    uint8_t index = 0;
    Gid gid;
    bool over_udp = false;   // RoCE v2, where a GID is an IP address
    uint32_t interface = 0;  // the netdev's index, on Ethernet
    // The table has the link-local address of the port's MAC whether or not the interface has it.
    bool assigned = true;

    bool is_ipv4() const { return over_udp && gid.is_mapped(); }
};

// Puts first the entries of the interface that the user named, and then RoCE v2 before v1, as
// rdma_cm does.
void sort_by_preference(std::vector<SourceGid>& table, std::optional<uint64_t> named_interface);

// The first entry that can send to this group or port: IPv4 reaches only IPv4.
std::optional<SourceGid> source_for(const std::vector<SourceGid>& table, const Gid& destination);

// The entry most likely to reach another host: a routable IPv4 address, or else the first.
std::optional<SourceGid> unicast_source(const std::vector<SourceGid>& table);

// libibverbs finds the interface for a datagram by its source address. So this is the given entry
// if the interface has that address, or else another IPv6 address of the same interface.
std::optional<SourceGid> datagram_source(const std::vector<SourceGid>& table,
                                         const SourceGid& wanted);

// Takes an ibv_mtu.
constexpr uint32_t bytes_of_mtu(unsigned code) {
    return 128U << code;
}

// An entry of a port's P_Key table. Of two ports that talk, one must be a full member.
struct PartitionKey {
    static constexpr uint16_t kFullMember = 0x8000;

    uint16_t index = 0;
    uint16_t key = 0xffff;

    bool is_full() const { return (key & kFullMember) != 0; }
    uint16_t partition() const { return key & (kFullMember - 1); }
};

struct PortChoice {
    std::optional<std::string> device;  // as the user named it
    std::optional<uint8_t> gid_index;
};

// One port of an open verbs device, with a protection domain of its own. It must outlive
// everything that is created on it.
class Port {
public:
    // With no port in the device's name, takes the first that is ACTIVE, or else port 1.
    explicit Port(const PortChoice& choice);
    Port(const Port&) = delete;
    Port& operator=(const Port&) = delete;

    ibv_context* context() const { return context_.get(); }
    ibv_pd* domain() const { return domain_.get(); }
    const HostDevice& device() const { return device_; }
    uint8_t number() const { return number_; }
    std::string name() const;  // "mlx4_0/1"

    const ibv_device_attr& limits() const { return limits_; }
    // As they were when the port was opened.
    const ibv_port_attr& attributes() const { return attributes_; }
    bool is_active() const { return attributes_.state == IBV_PORT_ACTIVE; }
    bool is_ethernet() const { return attributes_.link_layer == IBV_LINK_LAYER_ETHERNET; }
    std::string state_name() const;
    uint32_t mtu_bytes() const { return bytes_of_mtu(attributes_.active_mtu); }
    // The partition of the interface that was named, or else the first of which the port is a full
    // member. Throws if the port is not in the named interface's partition.
    PartitionKey partition() const;
    bool has_named_partition() const { return named_pkey_.has_value(); }
    // Changes to this partition if the port is in it.
    void use_partition(uint16_t pkey);
    // The best entry for this P_Key's partition, or for any: a full membership before a limited
    // one.
    std::optional<PartitionKey> find_partition(std::optional<uint16_t> pkey) const;
    // Throws unavailable unless the port can carry traffic.
    void require_active() const;

    // The GIDs that may be used as a source: only the chosen one, if the user chose.
    const std::vector<SourceGid>& sources() const { return sources_; }
    // Leaves only the IPv4 ones among them, if there are any.
    void keep_to_ipv4();
    // The IP addresses on this port's IPoIB or Ethernet interfaces: IPv4 first, and within a family
    // those in the port's partition.
    std::vector<IpAddress> ip_addresses() const;

private:
    ibv_port_attr query(uint8_t number) const;
    PartitionKey pkey_entry(uint16_t index) const;
    void read_sources(std::optional<uint8_t> gid_index);
    std::vector<std::string> interfaces() const;

    HostDevice device_;
    std::string named_interface_;
    VerbsContext context_;
    Handle<ibv_pd> domain_;
    ibv_device_attr limits_{};
    uint8_t number_ = 1;
    ibv_port_attr attributes_{};
    std::vector<SourceGid> sources_;
    std::optional<uint16_t> named_pkey_;
    std::optional<PartitionKey> partition_;
};

// What another host needs to know to reach a port.
struct PortAddress {
    uint16_t lid = 0;
    Gid gid;
    uint8_t mtu = IBV_MTU_256;  // an ibv_mtu
    uint8_t reads = 0;          // RDMA reads that it answers at once; 0 if it does not say
    bool ethernet = false;
};

// Throws unavailable if the port has no GID.
PortAddress address_of(const Port& port);

ibv_ah_attr unicast_path(const Port& from, const PortAddress& to);
// Throws unavailable if the port has no GID of the group's family.
ibv_ah_attr multicast_path(const Port& from, const Gid& mgid, uint16_t mlid);

// Throws unavailable.
Handle<ibv_ah> create_address_handle(const Port& port, ibv_ah_attr path);

// A peer's buffers, which successive RDMA reads or writes take in turn.
struct RemoteBuffers {
    uint64_t address = 0;
    uint32_t key = 0;
    uint32_t count = 1;

    bool operator==(const RemoteBuffers&) const = default;
};

// Where a request goes: a QP for UD, and buffers for RDMA. An RC send needs neither.
struct Destination {
    ibv_ah* address = nullptr;
    uint32_t qpn = 0;
    RemoteBuffers buffers;

    bool operator==(const Destination&) const = default;
};

}  // namespace mcg::verbs
