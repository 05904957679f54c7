// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

struct nl_msg;
struct nl_sock;

namespace mcg {

// A view of a run of netlink attributes. One of the wrong length reads as absent.
class Attributes {
public:
    // The bytes must be aligned to four.
    explicit Attributes(std::string_view bytes);

    std::optional<std::string_view> bytes(int type) const;
    std::optional<std::string> text(int type) const;
    bool flag(int type) const { return bytes(type).has_value(); }
    std::optional<std::uint32_t> u32(int type) const { return plain<std::uint32_t>(type); }
    std::optional<std::uint64_t> u64(int type) const { return plain<std::uint64_t>(type); }

    template <typename T>
    std::optional<T> plain(int type) const {
        const auto payload = bytes(type);
        if (!payload || payload->size() != sizeof(T)) {
            return std::nullopt;
        }
        T value;
        std::memcpy(&value, payload->data(), sizeof value);
        return value;
    }

    // It is empty if there is none.
    Attributes nest(int type) const { return Attributes(bytes(type).value_or("")); }
    // Each payload, or each nest, of a type that may be repeated.
    std::vector<std::string_view> each(int type) const;
    std::vector<Attributes> nests(int type) const;
    // The entries of a nested table.
    std::vector<Attributes> entries(int type) const;

private:
    using Attribute = std::pair<int, std::string_view>;  // its type and its payload
    std::vector<Attribute> attributes_;
};

class NetlinkRequest {
public:
    NetlinkRequest(int type, int flags);
    static NetlinkRequest generic(int family, std::uint8_t command, int flags);

    // The family's fixed header, which comes before any attribute.
    template <typename Header>
    NetlinkRequest with_header(const Header& header) && {
        append({reinterpret_cast<const char*>(&header), sizeof header});
        return std::move(*this);
    }
    NetlinkRequest with_bytes(int type, std::string_view bytes) &&;
    NetlinkRequest with(int type, std::uint32_t number) &&;
    NetlinkRequest with(int type, const std::string& text) &&;
    NetlinkRequest with_byte(int type, std::uint8_t number) &&;

    nl_msg* get() const { return message_.get(); }

private:
    void append(std::string_view bytes);

    std::unique_ptr<nl_msg, void (*)(nl_msg*)> message_;
};

struct NetlinkMessage {
    int type;
    std::string_view payload;

    // Of a generic netlink message.
    int command() const { return payload.empty() ? 0 : static_cast<unsigned char>(payload[0]); }
    Attributes generic_attributes() const;
};

struct NetlinkEnding {
    bool reached = false;
    int error = 0;             // an errno
    bool interrupted = false;  // what was dumped changed meanwhile
};

using NetlinkHandler = std::function<void(const NetlinkMessage&)>;

// Hands over each message of a datagram, and notes in the ending what the others say.
void read_datagram(std::string_view datagram, const NetlinkHandler& handle, NetlinkEnding& ending);

// The replies are read here and not by nl_recvmsgs(), which has no deadline and loses the errno.
class NetlinkSocket {
public:
    // Throws unavailable.
    explicit NetlinkSocket(int protocol);

    // Ends with ETIMEDOUT if the kernel falls silent.
    NetlinkEnding ask(const NetlinkRequest& request, const NetlinkHandler& handle);

    // These two return an errno: EAGAIN if nothing waits, ENOBUFS after an overrun.
    int subscribe(std::uint32_t group);
    int receive(const NetlinkHandler& handle, NetlinkEnding& ending);

    int fd() const;
    // How many messages the kernel has dropped for want of room.
    std::uint32_t drops() const;

private:
    std::unique_ptr<nl_sock, void (*)(nl_sock*)> socket_;
    std::string buffer_;
};

}  // namespace mcg
