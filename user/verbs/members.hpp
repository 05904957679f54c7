// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <span>
#include <string>
#include <vector>

#include "mlx4_mcg_size.h"
#include "verbs/group.hpp"

namespace mcg::verbs {

using Member = uint32_t;

// One message to a group, and those who should get it.
struct Probe {
    Group group;
    std::vector<Member> members;
};

// What is wrong with one probe so far.
struct Delivery {
    const Probe* probe = nullptr;
    std::vector<Member> missed;
    std::vector<Member> repeated;
    std::vector<Member> strays;  // got it without being members

    void arrived(Member member);
    bool is_exact() const { return missed.empty() && repeated.empty() && strays.empty(); }
};

class Members;

// Compares what arrives with what should. The probes must outlive it.
struct DeliveryReport {
    explicit DeliveryReport(std::span<const Probe> sent);

    bool is_exact() const;
    // A sentence for each thing that went wrong.
    std::vector<std::string> sentences(Members& members) const;

    std::vector<Delivery> probes;
    // What belongs to no one probe: failed completions, and corrupt or late messages.
    std::vector<std::string> faults;
};

// The kernel searches a list of a QP's groups on each attach and detach, so the list is kept short.
constexpr uint32_t kGroupsPerQp = 128;

constexpr uint32_t kSmallestTable = 1U << MLX4_MCG_LOG_NUM_MIN;
constexpr uint32_t kLargestTable = 1U << MLX4_MCG_LOG_NUM_MAX;

// What the device advertises.
struct MulticastLimits {
    uint32_t qps_per_group = 0;
    // Unknown on a virtual function, which shares the table of its host.
    std::optional<uint32_t> groups;

    // Half of a hashed table holds collisions, so this many fit whatever the addresses are.
    uint32_t safe_groups() const { return groups.value_or(kSmallestTable) / 2; }
    uint32_t most_groups() const { return groups.value_or(kLargestTable); }
};

MulticastLimits limits_of(const ibv_device_attr& device);

// UD QPs that join groups and listen: all that attach and stress need of a device.
// attach(), detach(), replace() and qpn() may run at the same time for different members.
class Members {
public:
    // Whether deliver() stays a while for messages that should not come.
    enum class Linger { no, yes };

    virtual ~Members() = default;

    virtual MulticastLimits limits() const = 0;
    virtual bool port_is_active() const = 0;
    virtual std::optional<PartitionKey> infiniband_partition() const = 0;

    // The run's next group. Throws SubnetRefusal.
    virtual Group open_group() = 0;
    // A group that nobody uses, to test for room in the table.
    virtual Group unused_group() = 0;

    // Members are numbered from 0. Throws Shortage.
    virtual Member add() = 0;
    virtual uint32_t qpn(Member member) = 0;

    // Each returns 0 or an errno value.
    virtual int attach(Member member, const Group& group) = 0;
    virtual int detach(Member member, const Group& group) = 0;
    // Destroys the QP of a member that is in no group, and creates another. Throws Shortage.
    virtual int replace(Member member) = 0;

    virtual DeliveryReport deliver(std::span<const Probe> probes, Linger linger) = 0;
};

// Members on a real port. With a named group, that is the run's first.
std::unique_ptr<Members> members_on(const Port& port, const GroupPolicy& policy,
                                    std::optional<Gid> named_group, const StopSource& stop);

}  // namespace mcg::verbs
