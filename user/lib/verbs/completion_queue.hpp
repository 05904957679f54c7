// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <span>
#include <string>

#include "lib/verbs/port.hpp"

namespace mcg {

class CompletionQueue {
public:
    // Throws Shortage.
    CompletionQueue(const Port& port, uint32_t entries);

    ibv_cq* get() const { return queue_.get(); }

    // The completions that are ready, in the front of `room`. Never waits.
    std::span<const ibv_wc> poll(std::span<ibv_wc> room) const {
        const int found = ibv_poll_cq(queue_.get(), static_cast<int>(room.size()), room.data());
        if (found < 0) {
            throw_poll_failure();
        }
        return room.first(found);
    }

private:
    [[noreturn]] static void throw_poll_failure();

    Handle<ibv_cq> queue_;
};

// A sentence for a failed completion: "QP 72 completed with 'local length error' ...".
std::string describe_failure(const ibv_wc& completion);

}  // namespace mcg
