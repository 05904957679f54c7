// SPDX-License-Identifier: GPL-2.0-only
#include "cx3emu/datapath/hca.hpp"

#include <algorithm>

#include "cx3emu/datapath/a0_table.hpp"
#include "cx3emu/datapath/flow_table.hpp"
#include "cx3emu/datapath/frame_receive.hpp"
#include "cx3emu/datapath/mcg_table.hpp"
#include "cx3emu/datapath/requester.hpp"
#include "cx3emu/datapath/responder.hpp"

namespace cx3 {
namespace {

constexpr uint32_t kSendDoorbell = 0x14;
constexpr uint32_t kCqDoorbell = 0x20;
constexpr uint32_t kEqDoorbells = 0x800;
constexpr uint32_t kEqDoorbellSize = 8;
constexpr uint32_t kEqsPerPage = 4;

constexpr Duration kFirstFlushDelay = std::chrono::milliseconds(1);
constexpr Duration kLongestFlushDelay = std::chrono::milliseconds(500);

std::unique_ptr<Steering> make_steering(Board& board, const Profile& profile) {
    if (profile.device_managed_steering) {
        const uint64_t limit = board.settings.max_flows;
        const uint64_t entries = profile.groups.entries();
        return std::make_unique<FlowTable>(limit != 0 ? std::min(limit, entries) : entries);
    }
    if (profile.a0_steering) {
        return std::make_unique<A0Table>(board, profile.groups, profile.log_hash_heads);
    }
    return std::make_unique<McgTable>(board, profile.groups, profile.log_hash_heads);
}

std::deque<Function> make_functions(Board& board, const Mtt& mtt, IcmTable eqs) {
    std::deque<Function> functions;
    for (unsigned number = 0; number <= board.settings.vfs; ++number) {
        functions.emplace_back(board, mtt, eqs, static_cast<FunctionNumber>(number));
    }
    return functions;
}

}  // namespace

Hca::Hca(Board& card, const Profile& layout)
    : board(card),
      profile(layout),
      mtt(board, profile.mtt_base),
      keys(board, mtt, profile.keys),
      functions(make_functions(board, mtt, profile.eqs)),
      events(functions.front().events),
      cqs(board.icm, profile.cqs),
      srqs(board.icm, profile.srqs),
      qps(board.icm, profile.qps),
      steering(make_steering(board, profile)),
      flush_timer_(board.timers) {
    for (Port& port : board.node.ports) {
        port.set_owner(this);
    }
}

Hca::~Hca() {
    for (Port& port : board.node.ports) {
        port.set_owner(nullptr);
    }
}

QueuePair* Hca::find_qp(uint32_t qpn) {
    QueuePair* qp = qps.find(qp_index(qpn));
    return qp != nullptr && qp->qpn == qpn ? qp : nullptr;
}

QueuePair* Hca::find_addressee(const Port& port, uint32_t qpn) {
    const bool special = qpn < 2;
    QueuePair* qp = find_qp(special ? special_qp_base + 2 * qpn + port.number() - 1 : qpn);
    return qp != nullptr && is_special(*qp) == special ? qp : nullptr;
}

void Hca::stop_function(FunctionNumber number) {
    qps.destroy_if([number](const QueuePair& qp) { return qp.function == number; });
}

void Hca::doorbell(FunctionNumber from, uint32_t page, uint32_t offset, uint32_t value) {
    Function& ringer = function(static_cast<uint64_t>(from));
    const uint32_t eq_offset = offset - kEqDoorbells;
    if (offset == kSendDoorbell) {
        QueuePair* qp = find_qp(value >> 8);
        require(
            qp != nullptr && qp->function == from && qpc::kDoorbellPage.get(qp->context) == page,
            Mistake::bad_doorbell, "no such QP on this page", value >> 8);
        run_send_queue(*this, *qp);
    } else if (offset == kCqDoorbell) {
        ringer.cq_commands[page] = value;
    } else if (offset == kCqDoorbell + 4) {
        arm_cq(ringer, page, ringer.cq_commands[page], value & k24Bits);
    } else if (eq_offset < kEqsPerPage * kEqDoorbellSize && offset % kEqDoorbellSize == 0) {
        ringer.events.doorbell(page * kEqsPerPage + eq_offset / kEqDoorbellSize, value & k24Bits,
                               value >> 31 != 0);
    } else {
        throw GuestError{Mistake::bad_doorbell, "no doorbell at this offset", offset};
    }
}

void Hca::arm_cq(const Function& from, uint32_t page, uint32_t command, uint32_t consumer) {
    constexpr uint32_t kSolicitedOnly = 1;
    constexpr uint32_t kAnyCompletion = 2;
    const uint32_t request = command >> 24 & 7;
    CompletionQueue* cq = cqs.find(command & k24Bits);
    require(cq != nullptr && cq->has_doorbell(from, page), Mistake::bad_doorbell,
            "no such CQ on this page", command & k24Bits);
    require(request == kSolicitedOnly || request == kAnyCompletion, Mistake::bad_doorbell,
            "unknown CQ request", request);
    cq->arm(request == kSolicitedOnly, command >> 28 & 3, consumer);
}

Reply Hca::receive(Port& port, const Packet& packet, bool looped_back) {
    if (packet.service == Service::kFrame) {
        mirror_frame(*this, port, Direction::kIn, *packet.payload);
        receive_frame(*this, port, packet);
        return {};
    }
    return respond(*this, port, packet, looped_back);
}

void Hca::port_changed(const Port& port) {
    constexpr uint8_t kDown = 1;
    constexpr uint8_t kActive = 4;
    Event event(EventType::kPortChange);
    Byte(3).set(event.entry, port.info.state == PortState::kActive ? kActive : kDown);
    Byte(12).bits(7, 4).set(event.entry, port.number());
    events.post(event);
}

void Hca::ask_driver(const Controller::Request& request) {
    controller.pending.push_back(request);
    controller.frames.try_emplace(request.qpn);
    events.post(Event(EventType::kOperationRequired));
}

void Hca::complete(QueuePair& qp, const Completion& completion) {
    const Be32 cqn = completion.side == Side::kSend ? qpc::kSendCqn : qpc::kReceiveCqn;
    CompletionQueue* cq = cqs.find(cqn.get(qp.context));
    diagnostics.count(completion);
    if (cq == nullptr || cq->broken()) {
        fail(qp, EventType::kQpFatal);
    } else if (!cq->push(completion)) {
        diagnostics.count(Diagnostic::kCqOverflows);
        fail(qp, EventType::kQpFatal);
    }
}

void Hca::fail(QueuePair& qp, EventType event) {
    if (qp.state != QpState::kError) {
        events.post(Event(event, qp.qpn));
        fail(qp);
    }
}

void Hca::fail(QueuePair& qp) {
    if (std::exchange(qp.state, QpState::kError) == QpState::kError) {
        return;
    }
    qp.pause.cancel();
    run_send_queue(*this, qp);
    if (!qp.receives) {
        events.post(Event(EventType::kLastWqeReached, qp.qpn));
    } else if (flush_receives(qp)) {
        failed_qps_.insert(qp.qpn);
        watch_failed_qps(kFirstFlushDelay);
    }
}

// False if the queue cannot be read, so that it is no use looking again.
bool Hca::flush_receives(QueuePair& qp) {
    if (!qp.receives) {
        return false;
    }
    ReceiveQueue& queue = *qp.receives;
    try {
        for (uint32_t left = queue.posted(); left > 0; --left) {
            complete(qp,
                     Completion::failed(Side::kReceive, qp.qpn, queue.skip(), Syndrome::kFlushed));
        }
        return true;
    } catch (const GuestError& error) {
        board.counters.note("flush", error);
        return false;
    }
}

// A receive posted to a failed QP must be flushed too, and no doorbell announces it.
void Hca::watch_failed_qps(Duration delay) {
    flush_timer_.start(delay, [this, delay] {
        std::erase_if(failed_qps_, [this](uint32_t qpn) {
            QueuePair* qp = find_qp(qpn);
            return qp == nullptr || qp->state != QpState::kError || !flush_receives(*qp);
        });
        if (!failed_qps_.empty()) {
            watch_failed_qps(std::min(2 * delay, kLongestFlushDelay));
        }
    });
}

}  // namespace cx3
