// SPDX-License-Identifier: GPL-2.0-only
// The QP state machine. Each transition brings a whole context, of which only some fields count.
#include "cx3emu/datapath/requester.hpp"
#include "cx3emu/firmware/command.hpp"

namespace cx3 {
namespace {

enum Attribute : uint32_t {
    kAlternatePath = 1 << 0,
    kRemoteRead = 1 << 1,
    kRemoteAtomic = 1 << 2,
    kRemoteWrite = 1 << 3,
    kPkeyIndex = 1 << 4,
    kQkey = 1 << 5,
    kRnrTimer = 1 << 6,
    kPrimaryPath = 1 << 7,
    kInitiatorDepth = 1 << 8,
    kResponderDepth = 1 << 9,
    kMigrationState = 1 << 10,
    kRetryCount = 1 << 12,
    kRnrRetryCount = 1 << 13,
    kAckTimeout = 1 << 14,
    kScheduleQueue = 1 << 16,
    kCounterIndex = 1 << 20,
};

// The mailbox of a transition: a mask of optional attributes, then a context.
constexpr size_t kContextOffset = 8;
using QpMailbox = std::array<uint8_t, kContextOffset + sizeof(QpContext)>;

uint32_t addressed_qpn(const Call& call) {
    return call.command.input_modifier & k24Bits;
}

void copy_attributes(QpContext& to, const QpContext& from, uint32_t attributes) {
    const auto copy_if = [&](Attribute attribute, auto field) {
        if ((attributes & attribute) != 0) {
            field.copy(to, from);
        }
    };
    const auto copy_path = [&](size_t path) {
        write_bytes(to, path, ConstBytes(from).subspan(path, qpc::kPathSize));
    };
    if ((attributes & kPrimaryPath) != 0) {
        // These three lie within the path but are attributes of their own.
        const QpContext before = to;
        copy_path(qpc::kPath);
        for (const Byte kept : {qpc::kPkeyIndex, qpc::kCounterIndex, qpc::kAckTimeout}) {
            kept.copy(to, before);
        }
    }
    if ((attributes & kAlternatePath) != 0) {
        copy_path(qpc::kAlternatePath);
    }
    copy_if(kRemoteRead, qpc::kRemoteRead);
    copy_if(kRemoteAtomic, qpc::kRemoteAtomic);
    copy_if(kRemoteWrite, qpc::kRemoteWrite);
    copy_if(kPkeyIndex, qpc::kPkeyIndex);
    copy_if(kQkey, qpc::kQkey);
    copy_if(kRnrTimer, qpc::kRnrTimer);
    copy_if(kInitiatorDepth, qpc::kLogInitiatorDepth);
    copy_if(kResponderDepth, qpc::kLogResponderDepth);
    copy_if(kMigrationState, qpc::kMigrationState);
    copy_if(kRetryCount, qpc::kRetryCount);
    copy_if(kRnrRetryCount, qpc::kRnrRetryCount);
    copy_if(kAckTimeout, qpc::kAckTimeout);
    copy_if(kScheduleQueue, qpc::kScheduleQueue);
    copy_if(kCounterIndex, qpc::kCounterIndex);
}

QueuePair& addressed_qp(const Call& call) {
    QueuePair* qp = call.hca().find_qp(addressed_qpn(call));
    require(qp != nullptr, Mistake::bad_qp_state, "the QP is in reset", addressed_qpn(call));
    return *qp;
}

template <QpState kFrom, QpState kTo>
void move_qp(Call& call) {
    QueuePair& qp = addressed_qp(call);
    require(qp.state == kFrom, Mistake::bad_qp_state, "the QP is in another state",
            static_cast<uint8_t>(qp.state));
    const auto inbox = call.inbox<QpMailbox>();
    const auto given = read_array<QpContext>(inbox, kContextOffset);
    uint32_t attributes = Be32(0).get(inbox);
    if (kTo == QpState::kRtr) {
        attributes |= kPrimaryPath | kResponderDepth | kRnrTimer | kCounterIndex;
        qpc::kMtu.copy(qp.context, given);
        qpc::kLogMaxMessage.copy(qp.context, given);
        qpc::kRemoteQpn.copy(qp.context, given);
        qpc::kNextReceivePsn.copy(qp.context, given);
    } else if (kFrom == QpState::kRtr) {
        attributes |= kInitiatorDepth | kRetryCount | kRnrRetryCount | kAckTimeout;
        qpc::kNextSendPsn.copy(qp.context, given);
    }
    copy_attributes(qp.context, given, attributes);
    qp.state = kTo;
    // A new ring is read only after its first doorbell: mlx4_en prepares its own that late.
    if (kFrom >= QpState::kRts) {
        run_send_queue(call.hca(), qp);
    }
}

void create_qp(Call& call) {
    Hca& hca = call.hca();
    const uint32_t qpn = addressed_qpn(call);
    const auto context = read_array<QpContext>(call.inbox<QpMailbox>(), kContextOffset);
    require(hca.qps.find(hca.qp_index(qpn)) == nullptr, Mistake::bad_qp_state,
            "the QP is not in reset", qpn);
    hca.cqs.at(qpc::kSendCqn.get(context));
    hca.cqs.at(qpc::kReceiveCqn.get(context));
    if (qpc::kHasSrq.is_set(context)) {
        hca.srqs.at(qpc::kSrqn.get(context));
    }
    hca.qps.create(hca.qp_index(qpn), hca.board, hca.mtt, call.function().number, qpn, context);
}

// No message is ever half sent, so the queue is drained at once.
void drain_qp(Call& call) {
    constexpr uint32_t kWantsEvent = uint32_t{1} << 31;
    move_qp<QpState::kRts, QpState::kDrained>(call);
    if ((call.command.input_modifier & kWantsEvent) != 0) {
        call.hca().events.post(Event(EventType::kSendQueueDrained, addressed_qpn(call)));
    }
}

void fail_qp(Call& call) {
    call.hca().fail(addressed_qp(call));
}

void reset_qp(Call& call) {
    Hca& hca = call.hca();
    if (hca.find_qp(addressed_qpn(call)) != nullptr) {
        hca.qps.destroy(hca.qp_index(addressed_qpn(call)));
    }
}

void query_qp(Call& call) {
    QpMailbox outbox{};
    if (const QueuePair* qp = call.hca().find_qp(addressed_qpn(call))) {
        write_bytes(outbox, kContextOffset, qp->query());
    }
    call.reply(outbox);
}

// A field of a QP's context, and the bit of a mask by which UPDATE_QP selects it.
struct Updatable {
    unsigned bit;
    Byte field;
};

constexpr std::array<Updatable, 1> kUpdatableInQp{{{33, qpc::kKeepsTags}}};
constexpr std::array<Updatable, 16> kUpdatableInPath{{
    {33, qpc::kChecksSource},
    {34, qpc::kMacIndex},
    {35, qpc::kForcesVlan},
    {36, Byte(qpc::kPath).bit(6)},  // the tag is 802.1Q
    {37, qpc::kVlanIndex},
    {38, qpc::kHidesVlan},
    {39, qpc::kBlockedOutgoing.bit(4)},
    {40, qpc::kBlockedOutgoing.bit(5)},
    {41, qpc::kBlockedOutgoing.bit(6)},
    {42, qpc::kBlockedIncoming.bit(0)},
    {43, qpc::kBlockedIncoming.bit(1)},
    {44, qpc::kBlockedIncoming.bit(2)},
    {45, Byte(qpc::kPath + 0x22).bit(6)},  // the priority is forced
    {46, qpc::kScheduleQueue},
    {48, qpc::kHearsOneVlan},
    {54, Byte(qpc::kPath).bit(5)},  // the tag is 802.1ad
}};

void update_fields(QpContext& to, ConstBytes from, uint64_t mask,
                   std::span<const Updatable> known) {
    for (const auto& [bit, field] : known) {
        if ((mask >> bit & 1) != 0) {
            field.copy(to, from);
            mask &= ~(uint64_t{1} << bit);
        }
    }
    require(mask == 0, Mistake::bad_parameter, "these fields cannot be updated", mask);
}

// Changes a QP in any state, in all of the fields or in none.
void update_qp(Call& call) {
    constexpr size_t kGivenContext = 0x20;
    const auto inbox = call.inbox<kGivenContext + sizeof(QpContext)>();
    const ConstBytes given = ConstBytes(inbox).subspan(kGivenContext);
    QueuePair& qp = addressed_qp(call);
    QpContext context = qp.context;
    update_fields(context, given, Be64(0x00).get(inbox), kUpdatableInQp);
    update_fields(context, given, Be64(0x08).get(inbox), kUpdatableInPath);
    update_fields(context, given, Be64(0x10).get(inbox), {});
    qp.context = context;
}

void configure_special_qps(Call& call) {
    require(addressed_qpn(call) % 8 == 0, Mistake::bad_parameter, "misaligned special QPs",
            addressed_qpn(call));
    call.hca().special_qp_base = addressed_qpn(call);
}

void report_diagnostics(Call& call) {
    call.reply(call.hca().diagnostics.report());
}

constexpr std::array<CommandType, 15> kQpCommands{{
    {0x019, "RST2INIT_QP", Stage::kOpen, create_qp},
    {0x02d, "INIT2INIT_QP", Stage::kOpen, move_qp<QpState::kInit, QpState::kInit>},
    {0x01a, "INIT2RTR_QP", Stage::kOpen, move_qp<QpState::kInit, QpState::kRtr>},
    {0x01b, "RTR2RTS_QP", Stage::kOpen, move_qp<QpState::kRtr, QpState::kRts>},
    {0x01c, "RTS2RTS_QP", Stage::kOpen, move_qp<QpState::kRts, QpState::kRts>},
    {0x01d, "SQERR2RTS_QP", Stage::kOpen, move_qp<QpState::kSendError, QpState::kRts>},
    {0x01f, "RTS2SQD_QP", Stage::kOpen, drain_qp},
    {0x038, "SQD2SQD_QP", Stage::kOpen, move_qp<QpState::kDrained, QpState::kDrained>},
    {0x020, "SQD2RTS_QP", Stage::kOpen, move_qp<QpState::kDrained, QpState::kRts>},
    {0x01e, "2ERR_QP", Stage::kOpen, fail_qp},
    {0x021, "2RST_QP", Stage::kOpen, reset_qp},
    {0x022, "QUERY_QP", Stage::kOpen, query_qp},
    {0x061, "UPDATE_QP", Stage::kOpen, update_qp},
    {0x023, "CONF_SPECIAL_QP", Stage::kOpen, configure_special_qps},
    {0x030, "DIAG_RPRT", Stage::kOpen, report_diagnostics},
}};

}  // namespace

CommandTypes qp_commands() {
    return kQpCommands;
}

}  // namespace cx3
