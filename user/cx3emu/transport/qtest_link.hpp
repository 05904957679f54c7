// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>

#include "cx3emu/transport/socket.hpp"

namespace cx3 {

// Delivers interrupts as memory writes over QEMU's qtest protocol. The proxy device's own
// interrupt line would need KVM.
class QtestLink {
public:
    explicit QtestLink(Socket socket) : socket_(std::move(socket)) {}

    void interrupt(uint64_t address, uint32_t data);
    // Waking up for each "OK" would cost a context switch, so they are left to pile up a little.
    bool wants_input() const { return unanswered_ >= 16; }
    void on_input();

    Socket& socket() { return socket_; }

private:
    Socket socket_;
    int64_t unanswered_ = 0;
};

}  // namespace cx3
