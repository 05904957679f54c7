// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <deque>
#include <map>
#include <optional>

#include "cx3emu/datapath/steering.hpp"

namespace cx3 {

// A management controller that shares the card's ports. It receives through the firmware's own QPs,
// and the firmware asks the driver to put those into the table.
struct Controller {
    struct Request {
        bool leaves;
        Gid gid;
        uint32_t qpn;
    };

    void hear(const std::vector<Member>& members) {
        for (const Member& member : members) {
            if (const auto own = frames.find(member.qpn); own != frames.end()) {
                ++own->second;
            }
        }
    }

    std::deque<Request> pending;  // the oldest first
    uint64_t answered = 0;
    std::optional<int32_t> last_answer;
    std::map<uint32_t, uint64_t> frames;  // by QP, for each that a request has named
};

}  // namespace cx3
