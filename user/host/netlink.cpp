// SPDX-License-Identifier: GPL-2.0-only
#include "host/netlink.hpp"

#include <netlink/attr.h>
#include <netlink/genl/genl.h>
#include <netlink/netlink.h>
#include <poll.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <new>

#include "base/error.hpp"
#include "base/file_descriptor.hpp"
#include "base/strings.hpp"

namespace mcg {
namespace {

constexpr int kReplyPatienceMs = 30'000;
// The kernel fills at most 32 KiB at a time.
constexpr std::size_t kLargestDatagram = 64 * 1024;

void check_allocated(bool allocated) {
    if (!allocated) {
        throw std::bad_alloc();
    }
}

}  // namespace

Attributes::Attributes(std::string_view bytes) {
    auto remaining = static_cast<int>(bytes.size());
    for (const auto* each = reinterpret_cast<const nlattr*>(bytes.data());
         nla_ok(each, remaining) != 0; each = nla_next(each, &remaining)) {
        attributes_.emplace_back(
            nla_type(each),
            std::string_view(static_cast<const char*>(nla_data(each)), nla_len(each)));
    }
}

std::optional<std::string_view> Attributes::bytes(int type) const {
    const auto found = std::ranges::find(attributes_, type, &Attribute::first);
    return found != attributes_.end() ? std::optional(found->second) : std::nullopt;
}

std::optional<std::string> Attributes::text(int type) const {
    const auto payload = bytes(type);
    if (!payload) {
        return std::nullopt;
    }
    return std::string(payload->substr(0, payload->find('\0')));
}

std::vector<std::string_view> Attributes::each(int type) const {
    std::vector<std::string_view> all;
    for (const auto& [its_type, payload] : attributes_) {
        if (its_type == type) {
            all.push_back(payload);
        }
    }
    return all;
}

std::vector<Attributes> Attributes::nests(int type) const {
    return transformed(each(type), [](std::string_view payload) { return Attributes(payload); });
}

std::vector<Attributes> Attributes::entries(int type) const {
    const Attributes table = nest(type);
    return transformed(table.attributes_,
                       [](const auto& entry) { return Attributes(entry.second); });
}

NetlinkRequest::NetlinkRequest(int type, int flags)
    : message_(nlmsg_alloc_simple(type, flags), nlmsg_free) {
    check_allocated(message_ != nullptr);
}

NetlinkRequest NetlinkRequest::generic(int family, std::uint8_t command, int flags) {
    return NetlinkRequest(family, flags).with_header(genlmsghdr{.cmd = command, .version = 1});
}

void NetlinkRequest::append(std::string_view bytes) {
    std::string copy(bytes);  // libnl takes no constant
    check_allocated(nlmsg_append(get(), copy.data(), copy.size(), NLMSG_ALIGNTO) >= 0);
}

NetlinkRequest NetlinkRequest::with_bytes(int type, std::string_view bytes) && {
    check_allocated(nla_put(get(), type, static_cast<int>(bytes.size()), bytes.data()) >= 0);
    return std::move(*this);
}

NetlinkRequest NetlinkRequest::with(int type, std::uint32_t number) && {
    check_allocated(nla_put_u32(get(), type, number) >= 0);
    return std::move(*this);
}

NetlinkRequest NetlinkRequest::with(int type, const std::string& text) && {
    check_allocated(nla_put_string(get(), type, text.c_str()) >= 0);
    return std::move(*this);
}

NetlinkRequest NetlinkRequest::with_byte(int type, std::uint8_t number) && {
    check_allocated(nla_put_u8(get(), type, number) >= 0);
    return std::move(*this);
}

Attributes NetlinkMessage::generic_attributes() const {
    return Attributes(payload.substr(std::min(payload.size(), sizeof(genlmsghdr))));
}

void read_datagram(std::string_view datagram, const NetlinkHandler& handle, NetlinkEnding& ending) {
    nlmsghdr header{};
    while (datagram.size() >= sizeof header) {
        std::memcpy(&header, datagram.data(), sizeof header);
        if (header.nlmsg_len < sizeof header || header.nlmsg_len > datagram.size()) {
            ending = {true, EBADMSG};
            return;
        }
        const auto payload = datagram.substr(sizeof header, header.nlmsg_len - sizeof header);
        ending.interrupted |= (header.nlmsg_flags & NLM_F_DUMP_INTR) != 0;
        if (header.nlmsg_type == NLMSG_DONE || header.nlmsg_type == NLMSG_ERROR) {
            int negated = 0;
            std::memcpy(&negated, payload.data(), std::min(payload.size(), sizeof negated));
            ending.reached = true;
            ending.error = negated < 0 && negated != INT_MIN ? -negated : 0;
        } else if (header.nlmsg_type >= NLMSG_MIN_TYPE) {
            handle({header.nlmsg_type, payload});
        }
        datagram.remove_prefix(
            std::min<std::size_t>(NLMSG_ALIGN(header.nlmsg_len), datagram.size()));
    }
}

NetlinkSocket::NetlinkSocket(int protocol)
    : socket_(nl_socket_alloc(), nl_socket_free), buffer_(kLargestDatagram, '\0') {
    check_allocated(socket_ != nullptr);
    if (const int error = nl_connect(socket_.get(), protocol); error < 0) {
        throw Error::unavailable("nl_connect failed: {}. Check that this process may use netlink.",
                                 nl_geterror(error));
    }
}

NetlinkEnding NetlinkSocket::ask(const NetlinkRequest& request, const NetlinkHandler& handle) {
    if (nl_send_auto(socket_.get(), request.get()) < 0) {
        return {true, errno};
    }
    // A dump ends with NLMSG_DONE, and anything else with the ACK that libnl asks for.
    NetlinkEnding ending;
    while (!ending.reached) {
        const int error = receive(handle, ending);
        pollfd watched{fd(), POLLIN, 0};
        if (error == EAGAIN && poll(&watched, 1, kReplyPatienceMs) == 0) {
            return {true, ETIMEDOUT};
        }
        if (error != 0 && error != EAGAIN) {
            return {true, error};
        }
    }
    return ending;
}

int NetlinkSocket::subscribe(std::uint32_t group) {
    return nl_socket_add_membership(socket_.get(), static_cast<int>(group)) < 0 ? errno : 0;
}

int NetlinkSocket::receive(const NetlinkHandler& handle, NetlinkEnding& ending) {
    sockaddr_nl sender{};
    socklen_t sender_size = sizeof sender;
    const ssize_t size = recvfrom(fd(), buffer_.data(), buffer_.size(), MSG_DONTWAIT | MSG_TRUNC,
                                  reinterpret_cast<sockaddr*>(&sender), &sender_size);
    if (size < 0) {
        return errno;
    }
    if (static_cast<std::size_t>(size) > buffer_.size()) {
        return EMSGSIZE;
    }
    if (sender.nl_pid == 0) {  // only the kernel is believed
        read_datagram(std::string_view(buffer_).substr(0, size), handle, ending);
    }
    return 0;
}

int NetlinkSocket::fd() const {
    return nl_socket_get_fd(socket_.get());
}

std::uint32_t NetlinkSocket::drops() const {
    return socket_memory(fd(), SK_MEMINFO_DROPS);
}

}  // namespace mcg
