// SPDX-License-Identifier: GPL-2.0-only
#include "net/route_message.hpp"

#include <netlink/msg.h>
#include <sys/socket.h>

#include <new>

#include "base/error.hpp"

namespace mcg::net {
namespace {

NetlinkRequest request_with(int type, int flags, Message message) {
    NetlinkRequest request(type, flags);
    // This fails, and changes nothing, if there is room already.
    nlmsg_expand(request.get(), NLMSG_SPACE(message.bytes.size()));
    if (nlmsg_append(request.get(), message.bytes.data(), message.bytes.size(), NLMSG_ALIGNTO) <
        0) {
        throw std::bad_alloc();
    }
    return request;
}

}  // namespace

Message& Message::put_bytes(int type, std::string_view payload) {
    bytes += of(nlattr{static_cast<std::uint16_t>(NLA_HDRLEN + payload.size()),
                       static_cast<std::uint16_t>(type)})
                 .bytes;
    bytes += payload;
    bytes.resize(NLA_ALIGN(bytes.size()));
    return *this;
}

Message& Message::copy(const Attributes& from, std::initializer_list<int> types) {
    for (const int type : types) {
        if (const auto payload = from.bytes(type)) {
            put_bytes(type, *payload);
        }
    }
    return *this;
}

int send(RouteSocket& socket, int type, int flags, const Message& message) {
    return socket.netlink().ask(request_with(type, flags, message), [](const auto&) {}).error;
}

std::vector<Message> dump_messages(RouteSocket& socket, int type, const Message& request,
                                   const std::function<bool(const Message&)>& keep) {
    constexpr int kTries = 20;
    int error = EAGAIN;
    for (int tries = 0; tries < kTries && error == EAGAIN; ++tries) {
        std::vector<Message> kept;
        const NetlinkEnding ending = socket.netlink().ask(
            request_with(type, NLM_F_DUMP, request), [&](const NetlinkMessage& reply) {
                if (Message message{std::string(reply.payload)}; keep(message)) {
                    kept.push_back(std::move(message));
                }
            });
        error = ending.error == 0 && ending.interrupted ? EAGAIN : ending.error;
        if (error == 0 || error == EOPNOTSUPP) {
            return kept;
        }
    }
    throw call_failed(ErrorKind::unavailable, "reading the network's state", error, "Try again.");
}

Message about_link(std::uint32_t index) {
    return Message::of(ifinfomsg{.ifi_index = static_cast<int>(index)});
}

std::optional<Message> describe_link(RouteSocket& socket, std::uint32_t index,
                                     const std::string& name) {
    Message request = about_link(index);
    request.put<std::uint32_t>(IFLA_EXT_MASK, RTEXT_FILTER_VF | RTEXT_FILTER_SKIP_STATS);
    if (index == 0) {
        request.put_text(IFLA_IFNAME, name);
    }
    std::optional<Message> found;
    socket.netlink().ask(request_with(RTM_GETLINK, 0, request), [&](const NetlinkMessage& reply) {
        found = Message{std::string(reply.payload)};
    });
    return found;
}

std::uint64_t namespace_cookie(RouteSocket& socket) {
    constexpr int kNetnsCookie = 71;  // SO_NETNS_COOKIE, which older headers lack
    std::uint64_t cookie = 0;
    socklen_t size = sizeof cookie;
    getsockopt(socket.netlink().fd(), SOL_SOCKET, kNetnsCookie, &cookie, &size);
    return cookie;
}

}  // namespace mcg::net
