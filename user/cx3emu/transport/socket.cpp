// SPDX-License-Identifier: GPL-2.0-only
#include "cx3emu/transport/socket.hpp"

#include <fmt/format.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "cx3emu/transport/settings_text.hpp"

namespace cx3 {
namespace {

int checked_stream_socket(int fd) {
    int type = 0;
    socklen_t size = sizeof type;
    if (getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &size) != 0 || type != SOCK_STREAM) {
        throw BadRequest(fmt::format("descriptor {} is not an open stream socket", fd));
    }
    return fd;
}

bool worth_retrying(ssize_t result) {
    return result < 0 && (errno == EAGAIN || errno == EINTR);
}

}  // namespace

Descriptor::~Descriptor() {
    if (fd_ >= 0) {
        close(fd_);
    }
}

Socket::Socket(int fd) : descriptor_(checked_stream_socket(fd)) {}

Socket::Socket(Descriptor descriptor) : descriptor_(std::move(descriptor)) {
    checked_stream_socket(fd());
}

std::string_view Socket::receive(std::vector<Descriptor>& passed) {
    constexpr size_t kMostDescriptors = 8;
    alignas(cmsghdr) std::array<char, CMSG_SPACE(kMostDescriptors * sizeof(int))> control{};
    iovec data{input_.data(), input_.size()};
    msghdr message{};
    message.msg_iov = &data;
    message.msg_iovlen = 1;
    message.msg_control = control.data();
    message.msg_controllen = control.size();

    const ssize_t size = recvmsg(fd(), &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    if (size <= 0) {
        closed_ |= !worth_retrying(size);
        return {};
    }
    const cmsghdr* header = CMSG_FIRSTHDR(&message);
    if (header != nullptr && header->cmsg_level == SOL_SOCKET && header->cmsg_type == SCM_RIGHTS) {
        for (size_t at = 0; CMSG_LEN(at) < header->cmsg_len; at += sizeof(int)) {
            int received = -1;
            std::memcpy(&received, CMSG_DATA(header) + at, sizeof received);
            passed.emplace_back(received);
        }
    }
    return {input_.data(), static_cast<size_t>(size)};
}

std::string_view Socket::receive() {
    std::vector<Descriptor> unwanted;
    return receive(unwanted);
}

void Socket::send(std::string_view bytes) {
    backlog_ += bytes;
    flush();
}

void Socket::flush() {
    if (backlog_.empty()) {
        return;
    }
    const ssize_t sent =
        ::send(fd(), backlog_.data(), backlog_.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent >= 0) {
        backlog_.erase(0, static_cast<size_t>(sent));
    } else if (!worth_retrying(sent)) {
        closed_ = true;
        backlog_.clear();
    }
}

}  // namespace cx3
