// SPDX-License-Identifier: GPL-2.0-only
#include "cx3emu/datapath/queue_pair.hpp"

#include <algorithm>

namespace cx3 {
namespace {

struct QpRings {
    WorkRing send;
    WorkRing receive;
};

// Both rings share a buffer, and the one with the larger stride comes first.
QpRings lay_out_rings(const QpContext& context) {
    QpRings rings{{0, qpc::kLogSqSize.get(context), qpc::kLogSqStride.get(context) + 4U},
                  {0, qpc::kLogRqSize.get(context), qpc::kLogRqStride.get(context) + 4U}};
    if (qpc::kHasSrq.is_set(context)) {
        return rings;
    }
    if (rings.receive.log_stride > rings.send.log_stride) {
        rings.send.offset = rings.receive.bytes();
    } else {
        rings.receive.offset = rings.send.bytes();
    }
    return rings;
}

QueueBuffer qp_buffer(const Mtt& mtt, const QpContext& context) {
    return {mtt, ConstBytes(context).subspan(qpc::kBuffer)};
}

}  // namespace

QueuePair::QueuePair(Board& board, const Mtt& mtt, FunctionNumber owner, uint32_t number,
                     const QpContext& initial)
    : function(owner),
      qpn(number),
      context(initial),
      sends(qp_buffer(mtt.of(owner), initial), lay_out_rings(initial).send),
      pause(board.timers) {
    require(is_connected() || transport() == Transport::kUd || transport() == Transport::kMlx,
            Mistake::bad_parameter, "transport service", qpc::kTransport.get(context));
    if (!qpc::kHasSrq.is_set(context)) {
        receives.emplace(qp_buffer(mtt.of(owner), context), lay_out_rings(context).receive,
                         qpc::kReceiveRecord.get(context));
    }
}

Domain QueuePair::domain() const {
    Domain own{function, marked_domain(function, qpc::kPd.get(context))};
    if (qpc::kReservedLkey.is_set(context)) {
        own.reserved_lkey = limits::kReservedLkey + (static_cast<uint32_t>(function) << 8);
    }
    return own;
}

uint32_t QueuePair::mtu() const {
    return std::clamp(128U << qpc::kMtu.get(context), 256U, kPortMtu);
}

QpContext QueuePair::query() const {
    QpContext current = context;
    qpc::kState.set(current, static_cast<uint8_t>(state));
    qpc::kSendCounter.set(current, sends.head());
    qpc::kReceiveCounter.set(current, receives ? receives->consumed() : 0);
    return current;
}

}  // namespace cx3
