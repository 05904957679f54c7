// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "verbs/port.hpp"

namespace mcg::verbs {

enum class Transport : uint8_t { ud, rc };

constexpr uint32_t kGrhBytes = 40;
constexpr uint32_t kMostSegments = 30;

// One direction of an endpoint.
struct QueueShape {
    uint32_t depth = 0;
    uint32_t message_bytes = 0;
    // Request N uses buffer N modulo this. Where nobody looks at the data, one is enough.
    uint32_t buffers = depth;
};

struct EndpointShape {
    Transport transport = Transport::ud;
    QueueShape sends;
    QueueShape receives;
    // The pieces that a message is gathered from and scattered to.
    uint32_t segments = 1;
    // Of each buffer. The peer of an RDMA write must use the same.
    uint32_t alignment = 8;
    // The most sends that are posted at once.
    uint32_t longest_chain = 1;
    bool signals_every_send = true;
    // Whether sends are copied into the request, where the device can do that.
    bool inlines = false;
    // Whether the receive queue is kept full. If not, post_receives() fills it.
    bool keeps_receiving = true;
    // Whether others may send here. Their messages, up to the MTU, are cut short and are no fault.
    bool admits_strangers = false;
    // What the peer may do to the receive buffers: a set of IBV_ACCESS_REMOTE_ flags.
    int remote_access = 0;
    // The most endpoints that share a completion queue and their memory regions.
    uint32_t block = 1;
    // Absent: the port's own choice.
    std::optional<PartitionKey> partition;

    // A UD receive begins with room for the global route header.
    uint32_t header_bytes() const { return transport == Transport::ud ? kGrhBytes : 0; }
    size_t stride(size_t bytes) const { return (bytes + alignment - 1) / alignment * alignment; }
    uint32_t block_requests() const { return std::max(block * (sends.depth + receives.depth), 1U); }
};

// rdma_cm's Q_Key for UDP groups, so that a group is shared with mckey and its kind.
constexpr uint32_t kQkey = 0x01234567;

// A UD QP is ready once it exists, an RC QP after connect(). With a send depth of 0 a UD QP only
// receives. It leaves its groups when it is destroyed.
class QueuePair {
public:
    // Throws Shortage.
    QueuePair(const Port& port, ibv_cq& completions, const EndpointShape& shape);
    QueuePair(const QueuePair&) = delete;
    QueuePair& operator=(const QueuePair&) = delete;
    ~QueuePair();

    uint32_t number() const { return pair_->qp_num; }
    bool inlines() const { return inlines_; }

    void connect(const PortAddress& peer, uint32_t peer_qpn);

    // Each posts a linked list of requests.
    void post(ibv_send_wr& first) {
        ibv_send_wr* refused = nullptr;
        if (const int error = ibv_post_send(pair_.get(), &first, &refused)) {
            throw_post_failure("ibv_post_send", error);
        }
    }
    void post(ibv_recv_wr& first) {
        ibv_recv_wr* refused = nullptr;
        if (const int error = ibv_post_recv(pair_.get(), &first, &refused)) {
            throw_post_failure("ibv_post_recv", error);
        }
    }

    // A refusal is a result here, so these return 0 or an errno value.
    int attach(const Gid& mgid, uint16_t mlid);
    int detach(Gid mgid, uint16_t mlid);
    // Without leaving any group first. After 0, only the destructor may be called.
    int destroy();

private:
    using Attachment = std::pair<Gid, uint16_t>;  // an MGID and an MLID

    void modify(ibv_qp_attr attributes, int mask);
    [[noreturn]] static void throw_post_failure(const char* call, int error_number);

    const Port& port_;
    Handle<ibv_qp> pair_;
    bool inlines_ = false;
    std::vector<Attachment> attachments_;
};

}  // namespace mcg::verbs
