// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <optional>

#include "cx3emu/datapath/completion.hpp"
#include "cx3emu/datapath/function.hpp"

namespace cx3 {

class CompletionQueue {
public:
    static constexpr size_t kContextSize = 64;

    // Completion events go to the owner, and errors to the host, which passes them on.
    CompletionQueue(Board& board, const Mtt& mtt, EventQueues& errors, Function& owner,
                    uint32_t cqn, ConstBytes context);

    // False if the completion is lost, which breaks the queue for good.
    bool push(const Completion& completion);
    // `sequence` counts the events that the driver has seen, modulo 4.
    void arm(bool solicited_only, unsigned sequence, uint32_t consumer);
    void resize(ConstBytes context);
    void moderate(ConstBytes context);

    bool broken() const { return broken_; }
    bool has_doorbell(const Function& function, uint32_t page) const {
        return &function == &owner_ && page == doorbell_page_;
    }

private:
    enum class Armed { kNo, kSolicited, kAny };

    uint32_t pending() const;
    void notify_after_moderation();
    void notify();

    Board& board_;
    Mtt mtt_;
    EventQueues& errors_;
    Function& owner_;
    uint32_t cqn_;
    uint32_t eqn_;
    uint32_t doorbell_page_;
    uint64_t consumer_record_;
    ProducerRing ring_;
    bool broken_ = false;

    Armed armed_ = Armed::kNo;
    unsigned armed_sequence_ = 0;
    std::optional<unsigned> notified_sequence_;
    std::optional<uint32_t> after_last_solicited_;
    // The consumer index of the last arming that found completions unpolled.
    std::optional<uint32_t> reminded_at_;

    Duration moderation_period_{};
    uint32_t moderation_count_ = 0;
    uint32_t held_back_ = 0;
    Timer moderation_timer_;
};

}  // namespace cx3
