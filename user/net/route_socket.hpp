// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <linux/rtnetlink.h>

#include <cstring>
#include <string_view>

#include "host/netlink.hpp"

namespace mcg::net {

// rtnetlink, in the namespace in which it was opened. Each family of messages has a fixed header
// of its own, such as ifinfomsg, before the attributes.
class RouteSocket {
public:
    // Calls handle(const Header&, const Attributes&) for each reply.
    template <typename Header, typename Handler>
    NetlinkEnding ask(const NetlinkRequest& request, Handler handle) {
        return socket_.ask(request, [&handle](const NetlinkMessage& message) {
            if (Header header{}; message.payload.size() >= NLMSG_ALIGN(sizeof header)) {
                std::memcpy(&header, message.payload.data(), sizeof header);
                handle(header, Attributes(message.payload.substr(NLMSG_ALIGN(sizeof header))));
            }
        });
    }

    NetlinkSocket& netlink() { return socket_; }

private:
    NetlinkSocket socket_{NETLINK_ROUTE};
};

}  // namespace mcg::net
