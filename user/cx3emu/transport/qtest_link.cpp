// SPDX-License-Identifier: GPL-2.0-only
#include "cx3emu/transport/qtest_link.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace cx3 {

void QtestLink::interrupt(uint64_t address, uint32_t data) {
    // Anything else is not an interrupt. It could even be one of our own registers, and QEMU would
    // then wait for this process while this process waits for QEMU.
    constexpr uint64_t kInterruptWindow = 0xfee;
    if (address >> 20 != kInterruptWindow) {
        return;
    }
    const std::string request = fmt::format("writel {:#x} {:#x}\n", address, data);
    if (socket_.backlog().find(request) == std::string_view::npos) {
        socket_.send(request);
        ++unanswered_;
    }
}

void QtestLink::on_input() {
    const std::string_view replies = socket_.receive();
    unanswered_ -= std::count(replies.begin(), replies.end(), '\n');
}

}  // namespace cx3
