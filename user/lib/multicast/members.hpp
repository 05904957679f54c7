// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include "lib/multicast/delivery.hpp"

namespace mcg {

// The kernel searches a list of a QP's groups on each attach and detach, so the list is kept short.
constexpr uint32_t kGroupsPerQp = 128;

// What the device advertises.
struct MulticastLimits {
    uint32_t qps_per_group = 0;
    uint32_t groups = 0;

    // Half of a hashed table holds collisions, so this many fit whatever the addresses are.
    uint32_t safe_groups() const { return groups / 2; }
};

MulticastLimits limits_of(const Port& port);

// UD QPs that join groups and listen: all that attach and stress need of a device.
// attach(), detach(), replace() and qpn() may run at the same time for different members.
class Members {
public:
    // Whether deliver() stays a while for messages that should not come.
    enum class Linger { no, yes };

    virtual ~Members() = default;

    virtual MulticastLimits limits() const = 0;
    virtual bool port_is_active() const = 0;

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

// A sentence for each thing that went wrong.
std::vector<std::string> describe_delivery(Members& members, std::span<const Probe> probes,
                                           const DeliveryReport& report);

}  // namespace mcg
