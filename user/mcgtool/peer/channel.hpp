// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <chrono>
#include <optional>
#include <utility>
#include <vector>

#include "base/clock.hpp"
#include "base/file_descriptor.hpp"
#include "base/stop_source.hpp"
#include "mcgtool/peer/messages.hpp"
#include "verbs/ip_address.hpp"

namespace mcg::peer {

constexpr uint16_t kControlPort = 18530;

// Both throw unavailable.
FileDescriptor connect_to(const verbs::IpAddress& server, std::chrono::seconds timeout,
                          const StopSource& stop);
FileDescriptor listen_on(const verbs::IpAddress& address);

// Waits for the next client. Owns nothing once a stop is requested.
FileDescriptor accept_from(const FileDescriptor& listener, const StopSource& stop);

// The control connection between the two ends of a test. Every call throws if the peer reports a
// failure, hangs up or stays silent, if the test's time is up, or if a stop is requested.
class ControlChannel {
public:
    // `peer` names the other end in messages. It is empty when that is a thread of this process.
    ControlChannel(FileDescriptor socket, std::string peer, std::chrono::seconds timeout,
                   const StopSource& stop);

    int socket() const { return socket_.get(); }
    bool is_local() const { return peer_.empty(); }
    std::chrono::seconds timeout() const { return timeout_; }
    const StopSource& stop() const { return stop_; }

    // From now the whole test may take this long, however lively the peer is. At first it is one
    // timeout.
    void allow(Clock::duration time) { expiry_ = Clock::now() + time; }
    // Puts off the peer's first word, for a server that is busy with someone else.
    void wait_in_line(Clock::duration time) { last_heard_ += time; }

    void send(const Message& message);

    template <typename Body>
    Body expect() {
        Message message = receive();
        if (!std::holds_alternative<Body>(message)) {
            throw Error::failed(
                "{} sent a control message out of turn. Use the same release of mcgtool on both "
                "hosts.",
                who());
        }
        return std::get<Body>(std::move(message));
    }

    template <typename Body>
    Body exchange(const Body& ours) {
        send(ours);
        return expect<Body>();
    }

    // For a loop that is busy with something else: keeps the connection alive, and returns whether
    // a message is waiting. It makes a system call twenty times a second at most.
    bool attend(Clock::time_point now) {
        if (now >= next_attendance_) {
            service(now, {});
        }
        return waiting_.has_value();
    }

    // Tells the peer why this end gives up, if it still listens.
    void abort(const Error& error);

private:
    Message receive();
    void service(Clock::time_point now, std::chrono::milliseconds wait);
    void read_available();
    void take_frames();
    bool write_frame(const Message& message);
    std::string who() const { return is_local() ? "the other end" : peer_; }

    FileDescriptor socket_;
    std::string peer_;
    std::chrono::seconds timeout_;
    const StopSource& stop_;
    Clock::time_point last_heard_ = Clock::now();
    Clock::time_point last_sent_ = last_heard_;
    Clock::time_point next_attendance_ = last_heard_;
    Clock::time_point expiry_;
    std::vector<uint8_t> input_;
    std::vector<uint8_t> output_;
    std::optional<Message> waiting_;
};

}  // namespace mcg::peer
