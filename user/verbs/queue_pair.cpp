// SPDX-License-Identifier: GPL-2.0-only
#include "verbs/queue_pair.hpp"

#include <algorithm>
#include <bit>
#include <cerrno>

#include "base/strings.hpp"
#include "verbs/resources.hpp"

namespace mcg::verbs {
namespace {

// 4.096 us << 17 is half a second, so seven retries give up on a dead peer within five.
constexpr uint8_t kAckTimeout = 17;
constexpr uint8_t kRetries = 7;
constexpr uint8_t kRetryForever = 7;
constexpr uint8_t kShortestRnrWait = 1;

Shortage qp_shortage(const Port& port, const ibv_qp_cap& queues, int error) {
    const size_t bytes = size_t{queues.max_send_wr} * (128 + 16 * queues.max_send_sge) +
                         size_t{queues.max_recv_wr} * 16 * queues.max_recv_sge;
    // EAGAIN is the rdma cgroup's refusal.
    const bool at_limit = error == ENOMEM || error == EAGAIN;
    return diagnose_shortage(port.domain(), "ibv_create_qp", error, bytes,
                             at_limit ? Shortage::Cause::qp_limit : Shortage::Cause::other);
}

// A provider that reports zero does not say, and is taken to be like the other end.
uint8_t reads_allowed(int reported, int otherwise) {
    return static_cast<uint8_t>(std::clamp(reported != 0 ? reported : otherwise, 1, UINT8_MAX));
}

}  // namespace

QueuePair::QueuePair(const Port& port, ibv_cq& completions, const EndpointShape& shape)
    : port_(port) {
    const bool datagram = shape.transport == Transport::ud;
    const uint32_t header_segments = datagram && shape.segments > 1 ? 1 : 0;
    ibv_qp_cap queues{
        .max_send_wr = std::max(shape.sends.depth, 1U),
        .max_recv_wr = std::max(shape.receives.depth, 1U),
        .max_send_sge = shape.segments,
        .max_recv_sge = header_segments + shape.segments + (shape.admits_strangers ? 1 : 0)};
    // No attribute tells how much a provider can inline: a refusal does.
    for (const bool inlines : {shape.inlines, false}) {
        inlines_ = inlines;
        queues.max_inline_data = inlines ? shape.sends.message_bytes : 0;
        ibv_qp_init_attr wanted{.send_cq = &completions,
                                .recv_cq = &completions,
                                .cap = queues,
                                .qp_type = datagram ? IBV_QPT_UD : IBV_QPT_RC};
        pair_.reset(ibv_create_qp(port.domain(), &wanted));
        if (pair_ || !inlines) {
            break;
        }
    }
    if (!pair_) {
        throw qp_shortage(port, queues, errno);
    }
    modify({.qp_state = IBV_QPS_INIT,
            .qkey = kQkey,
            .qp_access_flags = static_cast<unsigned>(shape.remote_access),
            .pkey_index = (shape.partition ? *shape.partition : port.partition()).index,
            .port_num = port.number()},
           IBV_QP_PKEY_INDEX | IBV_QP_PORT | (datagram ? IBV_QP_QKEY : IBV_QP_ACCESS_FLAGS));
    if (datagram) {
        modify({.qp_state = IBV_QPS_RTR}, 0);
    }
    if (datagram && shape.sends.depth > 0) {
        modify({.qp_state = IBV_QPS_RTS}, IBV_QP_SQ_PSN);
    }
}

QueuePair::~QueuePair() {
    // The kernel searches a QP's groups from the oldest. A failure shows when the QP is
    // destroyed.
    while (!attachments_.empty()) {
        detach(attachments_.front().first, attachments_.front().second);
    }
}

void QueuePair::connect(const PortAddress& peer, uint32_t peer_qpn) {
    const ibv_device_attr& limits = port_.limits();
    modify({.qp_state = IBV_QPS_RTR,
            .path_mtu = std::min(port_.attributes().active_mtu, static_cast<ibv_mtu>(peer.mtu)),
            .dest_qp_num = peer_qpn,
            .ah_attr = unicast_path(port_, peer),
            .max_dest_rd_atomic = reads_allowed(limits.max_qp_rd_atom, peer.reads),
            .min_rnr_timer = kShortestRnrWait},
           IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
               IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER);
    modify({.qp_state = IBV_QPS_RTS,
            .max_rd_atomic = std::min(reads_allowed(limits.max_qp_init_rd_atom, UINT8_MAX),
                                      reads_allowed(peer.reads, limits.max_qp_rd_atom)),
            .timeout = kAckTimeout,
            .retry_cnt = kRetries,
            .rnr_retry = kRetryForever},
           IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
               IBV_QP_MAX_QP_RD_ATOMIC);
}

int QueuePair::attach(const Gid& mgid, uint16_t mlid) {
    const auto group = std::bit_cast<ibv_gid>(mgid);
    const int error = ibv_attach_mcast(pair_.get(), &group, mlid);
    const Attachment attachment{mgid, mlid};
    if (error == 0 && !includes(attachments_, attachment)) {
        attachments_.push_back(attachment);
    }
    return error;
}

int QueuePair::detach(Gid mgid, uint16_t mlid) {
    const auto group = std::bit_cast<ibv_gid>(mgid);
    // The kernel forgets the attachment even if the driver then fails to remove it.
    std::erase(attachments_, Attachment{mgid, mlid});
    return ibv_detach_mcast(pair_.get(), &group, mlid);
}

int QueuePair::destroy() {
    const int error = ibv_destroy_qp(pair_.get());
    if (error == 0) {
        [[maybe_unused]] const ibv_qp* freed = pair_.release();
        attachments_.clear();
    }
    return error;
}

void QueuePair::modify(ibv_qp_attr attributes, int mask) {
    if (const int error = ibv_modify_qp(pair_.get(), &attributes, mask | IBV_QP_STATE)) {
        throw Shortage(Shortage::Cause::other, "ibv_modify_qp", error);
    }
}

void QueuePair::throw_post_failure(const char* call, int error_number) {
    throw call_failed(ErrorKind::failed, call, error_number,
                      "The QP has failed or lost count of its requests: see the kernel log.");
}

}  // namespace mcg::verbs
