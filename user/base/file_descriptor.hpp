// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <linux/sock_diag.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

namespace mcg {

// Owns a descriptor. A negative number, as from a failed open(), owns nothing.
class FileDescriptor {
public:
    FileDescriptor() = default;
    explicit FileDescriptor(int fd) : fd_(fd) {}
    FileDescriptor(FileDescriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
    FileDescriptor& operator=(FileDescriptor&& other) noexcept {
        FileDescriptor taken(std::move(other));
        std::swap(fd_, taken.fd_);
        return *this;
    }
    ~FileDescriptor() {
        if (fd_ >= 0) {
            ::close(fd_);
        }
    }

    int get() const { return fd_; }
    explicit operator bool() const { return fd_ >= 0; }
    // What is left, if that can be read and is within 64 MiB.
    std::optional<std::string> read_all() const {
        constexpr std::size_t kLongest = 64 << 20;
        std::string content;
        std::array<char, 4096> chunk{};
        ssize_t got = -1;
        while (*this && content.size() < kLongest &&
               (got = read(fd_, chunk.data(), chunk.size())) > 0) {
            content.append(chunk.data(), got);
        }
        return got == 0 ? std::optional(std::move(content)) : std::nullopt;
    }

private:
    int fd_ = -1;
};

inline void allow_all_descriptors() {
    rlimit limit{};
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

// One of a socket's figures, such as SK_MEMINFO_DROPS.
inline std::uint32_t socket_memory(int socket, std::size_t figure) {
    std::array<std::uint32_t, SK_MEMINFO_VARS> figures{};
    socklen_t size = sizeof figures;
    getsockopt(socket, SOL_SOCKET, SO_MEMINFO, figures.data(), &size);
    return figures.at(figure);
}

}  // namespace mcg
