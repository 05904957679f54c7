// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <vector>

#include "lib/verbs/completion_queue.hpp"
#include "lib/verbs/path.hpp"

namespace mcg {

enum class Transport : uint8_t { ud, rc };

// A UD receive begins with room for the global route header.
constexpr uint32_t kGrhBytes = 40;
constexpr uint32_t header_bytes(Transport transport) {
    return transport == Transport::ud ? kGrhBytes : 0;
}

// rdma_cm's Q_Key for UDP groups, so that a group is shared with mckey and its kind.
constexpr uint32_t kQkey = 0x01234567;

struct QueueShape {
    Transport transport = Transport::ud;
    uint32_t send_depth = 1;
    uint32_t receive_depth = 1;
    uint32_t send_segments = 1;
    uint32_t receive_segments = 1;
    uint32_t inline_bytes = 0;  // a wish: see QueuePair::inline_bytes()
    uint16_t pkey_index = 0;
    int remote_access = 0;
};

// A UD QP is ready once it exists, an RC QP after connect(). With a send depth of 0 a UD QP only
// receives. It leaves its groups when it is destroyed.
class QueuePair {
public:
    // Throws Shortage.
    QueuePair(const Port& port, const CompletionQueue& completions, const QueueShape& shape);
    QueuePair(const QueuePair&) = delete;
    QueuePair& operator=(const QueuePair&) = delete;
    ~QueuePair();

    uint32_t number() const { return pair_->qp_num; }
    uint32_t inline_bytes() const { return inline_bytes_; }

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
    int detach(const Gid& mgid, uint16_t mlid);
    // Without leaving any group first. After 0, only the destructor may be called.
    int destroy();

private:
    struct Attachment {
        Gid mgid;
        uint16_t mlid;
        bool operator==(const Attachment&) const = default;
    };

    void modify(ibv_qp_attr attributes, int mask);
    [[noreturn]] static void throw_post_failure(const char* call, int error_number);

    const Port& port_;
    Handle<ibv_qp> pair_;
    uint32_t inline_bytes_ = 0;
    std::vector<Attachment> attachments_;
};

}  // namespace mcg
