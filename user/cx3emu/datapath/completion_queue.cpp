// SPDX-License-Identifier: GPL-2.0-only
#include "cx3emu/datapath/completion_queue.hpp"

#include <utility>

namespace cx3 {
namespace {

namespace cqc {
constexpr Be32 kLogSize = Be32(0x0c).bits(28, 24);
constexpr Be32 kDoorbellPage = Be32(0x0c).bits(23, 0);
constexpr Be16 kPeriodMicroseconds(0x10);
constexpr Be16 kMaxCount(0x12);
constexpr Be16 kEqn = Be16(0x16).bits(8, 0);
constexpr size_t kBuffer = 0x18;
constexpr Be64 kConsumerRecord(0x38);
}  // namespace cqc

// While its port closes, mlx4_en answers each event by arming again, without polling. A real
// doorbell is a posted write, so the handler returns before the next event comes. Ours is not.
constexpr Duration kRepeatedReminder = std::chrono::milliseconds(1);

ProducerRing completion_ring(const Mtt& mtt, ConstBytes context, uint32_t producer) {
    return {QueueBuffer(mtt, context.subspan(cqc::kBuffer)), cqc::kLogSize.get(context), producer};
}

}  // namespace

CompletionQueue::CompletionQueue(Board& board, const Mtt& mtt, EventQueues& errors, Function& owner,
                                 uint32_t cqn, ConstBytes context)
    : board_(board),
      mtt_(mtt.of(owner.number)),
      errors_(errors),
      owner_(owner),
      cqn_(cqn),
      eqn_(cqc::kEqn.get(context)),
      doorbell_page_(cqc::kDoorbellPage.get(context)),
      consumer_record_(cqc::kConsumerRecord.get(context)),
      ring_(completion_ring(mtt_, context, 0)),
      moderation_timer_(board.timers) {
    owner.events.require_exists(eqn_);
    moderate(context);
}

uint32_t CompletionQueue::pending() const {
    return ring_.pending(mtt_.memory().read_record(consumer_record_));
}

bool CompletionQueue::push(const Completion& completion) {
    try {
        require(pending() < ring_.size(), Mistake::cq_overrun, "the CQ is full", cqn_);
        ring_.push(completion.entry);
    } catch (const GuestError& error) {
        constexpr uint8_t kOverrun = 1;
        constexpr uint8_t kAccessViolation = 2;
        board_.counters.note("completion", error);
        broken_ = true;
        Event event(EventType::kCqError, cqn_);
        Byte(15).set(event.entry,
                     error.mistake == Mistake::cq_overrun ? kOverrun : kAccessViolation);
        errors_.post(event);
        return false;
    }

    if (completion.solicited) {
        after_last_solicited_ = ring_.producer();
    }
    if (armed_ == Armed::kAny || (armed_ == Armed::kSolicited && completion.solicited)) {
        notify_after_moderation();
    }
    return true;
}

void CompletionQueue::arm(bool solicited_only, unsigned sequence, uint32_t consumer) {
    // The event that this request asks for is already on its way.
    if (sequence == notified_sequence_) {
        return;
    }
    armed_sequence_ = sequence;
    armed_ = solicited_only && armed_ != Armed::kAny ? Armed::kSolicited : Armed::kAny;

    // Completions that the driver has not yet polled count as new.
    const uint32_t unpolled = ring_.pending(consumer);
    const bool solicited_unpolled =
        after_last_solicited_ && ring_.pending(*after_last_solicited_) < unpolled;
    if (armed_ == Armed::kAny ? unpolled == 0 : !solicited_unpolled) {
        return;
    }
    if (std::exchange(reminded_at_, consumer) != consumer) {
        notify_after_moderation();
    } else if (!moderation_timer_.running()) {
        moderation_timer_.start(kRepeatedReminder, [this] { notify(); });
    }
}

void CompletionQueue::notify_after_moderation() {
    if (++held_back_ >= moderation_count_ || moderation_period_ == Duration::zero()) {
        notify();
    } else if (!moderation_timer_.running()) {
        moderation_timer_.start(moderation_period_, [this] { notify(); });
    }
}

void CompletionQueue::notify() {
    moderation_timer_.cancel();
    held_back_ = 0;
    armed_ = Armed::kNo;
    notified_sequence_ = armed_sequence_;
    owner_.events.post_to(eqn_, Event(EventType::kCompletion, cqn_));
}

void CompletionQueue::resize(ConstBytes context) {
    const uint32_t unpolled = pending();
    require(unpolled < ring_.size() && unpolled < uint64_t{1} << cqc::kLogSize.get(context),
            Mistake::bad_resize, "more completions than the new size holds", unpolled);
    // A marker ends the old ring. The driver moves what lies before it into the new one.
    const ProducerRing next = completion_ring(mtt_, context, ring_.producer() + 1);
    ring_.push(Completion(Side::kSend, 0, 0, cqe::kResize).entry);
    ring_ = next;
}

void CompletionQueue::moderate(ConstBytes context) {
    moderation_period_ = std::chrono::microseconds(cqc::kPeriodMicroseconds.get(context));
    moderation_count_ = cqc::kMaxCount.get(context);
}

}  // namespace cx3
