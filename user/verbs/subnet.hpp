// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <rdma/rdma_cma.h>

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/error.hpp"
#include "verbs/group.hpp"
#include "verbs/port.hpp"

namespace mcg::verbs {

// The subnet would not let the port join a group. The card's table had no part in it.
class SubnetRefusal : public Error {
public:
    enum class Cause { no_sm, no_mlid, pkey, qkey, mtu, rate, bad_mgid, unknown };

    SubnetRefusal(Cause cause, const std::string& what_failed, const std::string& explanation);

    Cause cause() const { return cause_; }

private:
    Cause cause_;
};

// "no-sm", "no-mlid" and so on.
std::string_view to_string(SubnetRefusal::Cause cause);

// What a group demands of its members, or what a port offers.
struct GroupTerms {
    uint16_t pkey = 0;
    std::optional<uint32_t> qkey;
    uint32_t mtu_bytes = 0;
    uint32_t megabits = 0;  // 0 if unknown
};

// The subnet administrator's answer to a question about one group.
struct GroupLookup {
    enum class Answer { found, no_such_group, silence, not_asked };

    Answer answer = Answer::not_asked;
    GroupTerms terms;
};

// Asks the subnet administrator for a group's record. That takes access to /dev/infiniband/umad*,
// which by default only root has.
GroupLookup look_up_group(const Port& port, const Gid& mgid);

struct RefusedJoin {
    Gid mgid;
    // The kernel joins nothing until IPoIB is in the partition's broadcast group.
    bool is_broadcast_group = false;
    GroupTerms offered;
    // Whether the subnet accepts other new groups. Unknown unless that was tried.
    std::optional<bool> has_free_mlid;
};

// The kernel turns every refusal into EINVAL, so the cause is worked out from the group's record.
SubnetRefusal explain_refusal(const RefusedJoin& join, const GroupLookup& lookup);

// A port's memberships through rdma_cm. They are the port's alone: attaching QPs is a separate
// step, which is what tells the subnet's refusals from the card's.
class Subnet {
public:
    // Throws unavailable if the port has no interface with an IP address, which rdma_cm needs.
    Subnet(const Port& port, const StopSource& stop);

    // Takes an MGID or a mapped IPv4 address. Throws SubnetRefusal.
    Group join(const Gid& address);
    PartitionKey partition() const { return partition_; }

private:
    struct Closer {
        void operator()(rdma_event_channel* channel) const { rdma_destroy_event_channel(channel); }
        void operator()(rdma_cm_id* id) const { rdma_destroy_id(id); }
        void operator()(rdma_cm_event* event) const { rdma_ack_cm_event(event); }
    };

    // Returns 0 or an errno value.
    int try_join(const Gid& address, Group& group);
    [[noreturn]] void refuse(const Gid& address, int error_number);

    const Port& port_;
    const StopSource& stop_;
    std::unique_ptr<rdma_event_channel, Closer> channel_;
    std::unique_ptr<rdma_cm_id, Closer> id_;
    PartitionKey partition_;
    uintptr_t joins_ = 0;
};

}  // namespace mcg::verbs
