// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "net/route_socket.hpp"

namespace mcg::net {

// The payload of a message of rtnetlink, or of a nest: a fixed header, if any, and attributes.
struct Message {
    std::string bytes;

    template <typename Header>
    static Message of(const Header& header) {
        return {std::string(reinterpret_cast<const char*>(&header), sizeof header)};
    }
    template <typename Header>
    Header header() const {
        Header fixed{};
        bytes.copy(reinterpret_cast<char*>(&fixed), sizeof fixed);
        return fixed;
    }
    // A view, which must not outlive the message.
    template <typename Header>
    Attributes attributes() const {
        return Attributes(std::string_view(bytes).substr(std::min(bytes.size(), sizeof(Header))));
    }

    Message& put_bytes(int type, std::string_view payload);
    Message& put_text(int type, const std::string& text) {
        return put_bytes(type, {text.c_str(), text.size() + 1});
    }
    Message& put_nest(int type, const Message& nest) {
        return put_bytes(type | NLA_F_NESTED, nest.bytes);
    }
    template <typename Plain>
    Message& put(int type, const Plain& value) {
        return put_bytes(type, of(value).bytes);
    }
    // Those of these types that are there.
    Message& copy(const Attributes& from, std::initializer_list<int> types);

    bool operator==(const Message&) const = default;
};

// Returns an errno.
int send(RouteSocket& socket, int type, int flags, const Message& message);

// The replies that are to be kept, of one consistent dump. Throws unavailable.
std::vector<Message> dump_messages(RouteSocket& socket, int type, const Message& request,
                                   const std::function<bool(const Message&)>& keep);

// The start of a request about the interface.
Message about_link(std::uint32_t index);
// Its RTM_NEWLINK, with its VFs. With an index of 0 the name is looked up.
std::optional<Message> describe_link(RouteSocket& socket, std::uint32_t index,
                                     const std::string& name = {});

// Unlike a namespace's id, this is never used again. It is 0 before Linux 5.14.
std::uint64_t namespace_cookie(RouteSocket& socket);

}  // namespace mcg::net
