// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <poll.h>

#include <deque>
#include <optional>

#include "cx3emu/transport/control.hpp"
#include "cx3emu/transport/options.hpp"
#include "cx3emu/transport/vf_guests.hpp"

namespace cx3 {

// The cards of one guest, on one fabric, served by one thread that sleeps when nothing is due.
class Server {
public:
    Server(const Options& options, const Log& log);

    // Returns when the host's QEMU closes a card's socket or the qtest socket.
    void run();

private:
    bool serve_once();
    void watch_guests(VfGuests& guests);

    Timers timers_;
    Fabric fabric_;
    QtestLink qtest_;
    std::deque<Card> cards_;
    std::deque<ProxyLink> links_;
    Control control_;
    std::optional<Socket> control_socket_;
    std::optional<VfGuests> guests_;
    std::vector<pollfd> watched_;
};

}  // namespace cx3
