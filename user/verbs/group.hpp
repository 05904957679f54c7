// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <memory>
#include <optional>
#include <random>

#include "base/file_descriptor.hpp"
#include "base/stop_source.hpp"
#include "verbs/port.hpp"

namespace mcg::verbs {

// The last MLID, which a subnet manager hands out last, if ever.
constexpr uint16_t kUnroutedMlid = 0xfffe;

struct Group {
    Gid mgid;
    uint16_t mlid = kUnroutedMlid;
    // The service level, rate and so on that a join returned.
    std::optional<ibv_ah_attr> joined_path;
};

struct GroupPolicy {
    // Join through rdma_cm, which on InfiniBand asks the subnet administrator.
    bool join = false;
    uint16_t mlid = kUnroutedMlid;  // without a join
    uint64_t seed = 0;
};

// Makes up group addresses, none of them twice, that a real application is unlikely to use.
class GroupNames {
public:
    GroupNames(uint64_t seed, uint16_t pkey, bool ipv4);

    Gid next();

private:
    std::mt19937_64 random_;
    uint16_t pkey_;
    bool ipv4_;
    uint32_t last_ipv4_;
};

class Subnet;

// The groups of one run. Those that were joined are left when it is destroyed.
class Groups {
public:
    Groups(const Port& port, const GroupPolicy& policy, const StopSource& stop);
    ~Groups();

    // An IPv4 address means the group that rdma_cm makes of it. Both throw SubnetRefusal.
    Group open(const Gid& address);
    Group open_fresh() { return open(names_.next()); }
    // A fresh group of which the subnet is never told.
    Group local_fresh() { return {names_.next(), policy_.mlid}; }

    // What a QP needs in order to be a member.
    PartitionKey partition() const;
    std::optional<PartitionKey> infiniband_partition() const {
        return port_.is_ethernet() ? std::nullopt : std::optional(partition());
    }

private:
    const Port& port_;
    GroupPolicy policy_;
    std::unique_ptr<Subnet> subnet_;
    GroupNames names_;
};

// What it takes to send to a group and to hear it on this host.
class GroupRoute {
public:
    // Throws unavailable.
    GroupRoute(const Port& port, const Group& group);

    Destination destination() const;

private:
    Handle<ibv_ah> address_;
    FileDescriptor ip_membership_;
};

}  // namespace mcg::verbs
