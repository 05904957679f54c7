// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <deque>
#include <list>

#include "cx3emu/pci/passed_function.hpp"
#include "cx3emu/transport/proxy_link.hpp"
#include "cx3emu/transport/qtest_link.hpp"

namespace cx3 {

// Another QEMU, which has been given one VF.
struct VfGuest {
    VfGuest(Card& card, FunctionNumber number, Socket proxy_socket, Socket qtest_socket);

    QtestLink qtest;
    PassedFunction function;
    ProxyLink proxy;
};

// Takes requests for such guests. Each is one line, "CARD VF", which comes with the proxy's socket
// and the qtest socket of that QEMU, and is answered with "ok" or "error: TEXT".
class VfGuests {
public:
    VfGuests(int fd, std::deque<Card>& cards) : socket_(fd), cards_(cards) {}

    void on_input();
    Socket& socket() { return socket_; }

    std::list<VfGuest> running;

private:
    void admit(std::string_view request, std::vector<Descriptor> sockets);

    Socket socket_;
    std::deque<Card>& cards_;
};

}  // namespace cx3
