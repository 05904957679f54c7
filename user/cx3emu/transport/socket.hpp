// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace cx3 {

class Descriptor {
public:
    explicit Descriptor(int fd) : fd_(fd) {}
    Descriptor(Descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
    Descriptor& operator=(Descriptor&& other) noexcept {
        std::swap(fd_, other.fd_);
        return *this;
    }
    ~Descriptor();

    int get() const { return fd_; }

private:
    int fd_;
};

// A stream socket that never blocks, so that a peer which stops reading cannot stop the cards.
class Socket {
public:
    // Takes over `fd`. Throws BadRequest if it is not a stream socket.
    explicit Socket(int fd);
    explicit Socket(Descriptor descriptor);

    int fd() const { return descriptor_.get(); }
    bool closed() const { return closed_; }
    bool has_backlog() const { return !backlog_.empty(); }
    std::string_view backlog() const { return backlog_; }

    // What has arrived, valid until the next call. Descriptors that came with it are added to
    // `passed`.
    std::string_view receive(std::vector<Descriptor>& passed);
    std::string_view receive();
    // What the peer cannot take yet waits for flush().
    void send(std::string_view bytes);
    void flush();

private:
    Descriptor descriptor_;
    bool closed_ = false;
    std::string backlog_;
    std::string input_ = std::string(4096, '\0');
};

}  // namespace cx3
