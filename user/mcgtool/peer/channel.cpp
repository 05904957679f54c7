// SPDX-License-Identifier: GPL-2.0-only
#include "mcgtool/peer/channel.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <cerrno>

namespace mcg::peer {
namespace {

void enable_option(const FileDescriptor& socket, int level, int option) {
    const int on = 1;
    setsockopt(socket.get(), level, option, &on, sizeof(on));
}

FileDescriptor stream_socket(const verbs::IpAddress& address) {
    FileDescriptor stream(socket(address.family(), SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    if (!stream) {
        throw call_failed(ErrorKind::unavailable, "socket", errno, "Try the other IP version.");
    }
    // Both ends start their clocks on a small message. Accepted sockets inherit this.
    enable_option(stream, IPPROTO_TCP, TCP_NODELAY);
    return stream;
}

constexpr auto kAttendance = std::chrono::milliseconds(50);
constexpr auto kHeartbeat = std::chrono::milliseconds(500);
constexpr size_t kLargestFrame = kFrameHeaderBytes + kLargestBody;

}  // namespace

FileDescriptor connect_to(const verbs::IpAddress& server, std::chrono::seconds timeout,
                          const StopSource& stop) {
    FileDescriptor stream = stream_socket(server);
    int error = connect(stream.get(), server.get(), server.size()) == 0 ? 0 : errno;
    if (error == EINPROGRESS) {
        error = ETIMEDOUT;
        if (socklen_t size = sizeof(error); stop.await(stream.get(), POLLOUT, timeout)) {
            getsockopt(stream.get(), SOL_SOCKET, SO_ERROR, &error, &size);
        }
    }
    if (error != 0) {
        throw call_failed(ErrorKind::unavailable, "connect to " + server.text(), error,
                          "Start 'mcgtool bench serve --listen ADDR' on that host.");
    }
    return stream;
}

FileDescriptor listen_on(const verbs::IpAddress& address) {
    constexpr int kBacklog = 8;
    FileDescriptor listener = stream_socket(address);
    enable_option(listener, SOL_SOCKET, SO_REUSEADDR);
    if (bind(listener.get(), address.get(), address.size()) != 0 ||
        listen(listener.get(), kBacklog) != 0) {
        throw call_failed(ErrorKind::unavailable, "bind to " + address.text(), errno,
                          "Give --listen an address of this host and a free port.");
    }
    return listener;
}

FileDescriptor accept_from(const FileDescriptor& listener, const StopSource& stop) {
    while (!stop.requested()) {
        FileDescriptor client(accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC));
        if (client) {
            return client;
        }
        // Any other error belongs to one connection or to a passing shortage. Do not spin on it.
        const bool none_waiting = errno == EAGAIN;
        std::array<pollfd, 2> waits{{{stop.fd(), POLLIN}, {listener.get(), POLLIN}}};
        poll(waits.data(), none_waiting ? 2 : 1, none_waiting ? -1 : 100);
    }
    return {};
}

ControlChannel::ControlChannel(FileDescriptor socket, std::string peer,
                               std::chrono::seconds timeout, const StopSource& stop)
    : socket_(std::move(socket)),
      peer_(std::move(peer)),
      timeout_(timeout),
      stop_(stop),
      expiry_(Clock::now() + timeout) {
    const timeval patience{.tv_sec = timeout.count()};
    setsockopt(socket_.get(), SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience));
    fcntl(socket_.get(), F_SETFL, 0);  // sends wait; every read says that it will not
    input_.reserve(kLargestFrame);
    output_.reserve(kLargestFrame);
}

void ControlChannel::send(const Message& message) {
    if (write_frame(message)) {
        return;
    }
    // If the peer said why it left, that is the better message.
    const int error = errno;
    waiting_.reset();
    take_frames();
    read_available();
    throw call_failed(ErrorKind::failed, "send to " + who(), error,
                      "Check that it is still running.");
}

// The ends take turns, so the socket has room unless the peer has long stopped reading.
bool ControlChannel::write_frame(const Message& message) {
    encode(message, output_);
    last_sent_ = Clock::now();
    errno = ETIMEDOUT;  // what a partial write means
    return ::send(socket(), output_.data(), output_.size(), MSG_NOSIGNAL) == std::ssize(output_);
}

Message ControlChannel::receive() {
    take_frames();
    while (!waiting_) {
        service(Clock::now(), kHeartbeat);
    }
    return *std::exchange(waiting_, std::nullopt);
}

void ControlChannel::service(Clock::time_point now, std::chrono::milliseconds wait) {
    next_attendance_ = now + kAttendance;
    take_frames();
    // Nothing more is read until the waiting message has been taken, which bounds the input.
    if (stop_.await(waiting_ ? -1 : socket(), POLLIN, wait)) {
        read_available();
    }
    if (!waiting_ && now - last_heard_ >= timeout_) {
        throw Error::failed(
            "{} has been silent for {} s. Check that it is running and not busy with another "
            "client, or raise --timeout.",
            who(), timeout_.count());
    }
    if (now >= expiry_) {
        throw Error::failed(
            "the test with {} ran out of time. Ask for less work, or raise the server's "
            "--max-duration.",
            who());
    }
    if (now - last_sent_ < kHeartbeat) {
        return;
    }
    if (waiting_) {
        // That message may be the peer's last, so it is no error if the peer has left.
        write_frame(Heartbeat{});
    } else {
        send(Heartbeat{});
    }
}

void ControlChannel::read_available() {
    const size_t held = input_.size();
    input_.resize(kLargestFrame);
    const ssize_t received =
        recv(socket(), input_.data() + held, input_.size() - held, MSG_DONTWAIT);
    const bool gone = received == 0 || (received < 0 && errno != EAGAIN);
    input_.resize(held + std::max<ssize_t>(received, 0));
    if (gone) {
        throw Error::failed(
            "{} closed the control connection before the test ended. Check that it is still "
            "running.",
            who());
    }
    take_frames();
}

void ControlChannel::take_frames() {
    while (!waiting_) {
        std::optional<Decoded> frame = decode(input_);
        if (!frame) {
            return;
        }
        input_.erase(input_.begin(), input_.begin() + static_cast<ptrdiff_t>(frame->bytes));
        last_heard_ = Clock::now();
        if (const auto* failure = std::get_if<Failure>(&frame->message)) {
            throw Error(failure->status, is_local()
                                             ? failure->text
                                             : fmt::format("{} says: {}", peer_, failure->text));
        }
        if (!std::holds_alternative<Heartbeat>(frame->message)) {
            waiting_ = std::move(frame->message);
        }
    }
}

void ControlChannel::abort(const Error& error) {
    // That the peer was interrupted is no reason to skip: this end's test has failed.
    const bool interrupted = dynamic_cast<const Interruption*>(&error) != nullptr;
    try {
        encode(Failure{interrupted && !is_local() ? ErrorKind::failed : error.kind(), error.what()},
               output_);
        ::send(socket(), output_.data(), output_.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    } catch (...) {
        // The peer then learns only that this end has gone.
    }
    shutdown(socket(), SHUT_WR);
    // Closing with input unread resets the connection, and the peer might lose the message.
    const Clock::time_point deadline = Clock::now() + kHeartbeat;
    pollfd readable{socket(), POLLIN};
    std::array<uint8_t, 4096> discarded{};
    while (Clock::now() < deadline &&
           poll(&readable, 1, static_cast<int>(kHeartbeat.count())) > 0 &&
           recv(socket(), discarded.data(), discarded.size(), MSG_DONTWAIT) > 0) {
    }
}

}  // namespace mcg::peer
