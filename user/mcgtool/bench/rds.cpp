// SPDX-License-Identifier: GPL-2.0-only
#include <fmt/format.h>
#include <linux/rds.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <utility>

#include "mcgtool/bench/timed_loop.hpp"
#include "verbs/payload.hpp"

namespace mcg::bench {
namespace {

constexpr int kRdsWaitMs = 20;

FileDescriptor bound_rds_socket(const verbs::IpAddress& local, peer::RdsTransport transport) {
    constexpr std::array kModules = {"rds_rdma, or modprobe rds_tcp", "rds_rdma", "rds_tcp"};
    const std::string load =
        fmt::format("Load the transport: modprobe {}", kModules.at(static_cast<size_t>(transport)));
    FileDescriptor rds(socket(AF_RDS, SOCK_SEQPACKET | SOCK_CLOEXEC, 0));
    if (!rds) {
        throw call_failed(ErrorKind::unavailable, "socket(AF_RDS)", errno, load);
    }
    const int type = transport == peer::RdsTransport::rdma ? RDS_TRANS_IB : RDS_TRANS_TCP;
    if (transport != peer::RdsTransport::any &&
        setsockopt(rds.get(), SOL_RDS, SO_RDS_TRANSPORT, &type, sizeof(type)) != 0) {
        throw call_failed(ErrorKind::unavailable, "setsockopt(SO_RDS_TRANSPORT)", errno, load);
    }
    if (bind(rds.get(), local.with_port(0).get(), local.size()) != 0) {
        throw call_failed(ErrorKind::unavailable, fmt::format("RDS bind to {}", local.host()),
                          errno, "rds_rdma needs an address on an RDMA port. " + load);
    }
    return rds;
}

// One end's AF_RDS socket. It moves messages in batches, and neither blocks for long nor spins: a
// call that finds the socket not ready waits a moment, or makes the next one wait.
class RdsEnd final : public PingPongPath {
public:
    RdsEnd(peer::TestEnd& end, const verbs::IpAddress& local, const verbs::IpAddress& remote)
        : end_(end),
          request_(end.request),
          socket_(bound_rds_socket(local, request_.rds_transport)) {
        end.result.depth = choose_depth(request_, {}, {});
        end.result.depth.limit_to(size_socket_buffers(), "wmem_max");
        allocate_batch();
        connect(remote);
        open_connection();
    }

    void send_stream(TimedLoop& loop) {
        const uint64_t batch = std::min<uint64_t>(headers_.size(), end_.result.depth.value);
        while (loop.wants_more(sent_)) {
            if (const uint64_t sent =
                    send_batch(std::min(batch, request_.most_messages() - sent_))) {
                loop.count(sent, sent);
            } else if (!loop.await("room in the send buffer")) {
                return;
            }
        }
    }

    uint32_t receive_batch() {
        const uint32_t count = read_messages();
        for (uint32_t i = 0; i < count; ++i, ++received_) {
            const mmsghdr& header = headers_[i];
            if (header.msg_len == request_.size && (header.msg_hdr.msg_flags & MSG_TRUNC) == 0) {
                inspect(message(i), request_, received_, end_.faults());
            } else {
                end_.faults().note(&verbs::Faults::corrupt, "A message had a wrong length.");
            }
        }
        return count;
    }

    void send() override { owes_message_ = send_batch(1) == 0; }

    bool take_arrival() override {
        if (owes_message_) {
            send();
        }
        return !owes_message_ && receive_batch() != 0;
    }

private:
    int option(int level, int name) const {
        int value = -1;
        socklen_t size = sizeof(value);
        getsockopt(socket_.get(), level, name, &value, &size);
        return value;
    }

    // Returns how many messages the send buffer holds.
    uint32_t size_socket_buffers() {
        // The kernel caps both at net.core.wmem_max and rmem_max. A receiver whose buffer fills
        // stops the sender by a slow path, so it takes all that it may.
        const auto send_bytes = static_cast<int>(
            std::min<uint64_t>(uint64_t{request_.size} * request_.depth, INT_MAX / 2));
        const int receive_bytes = std::max(send_bytes, 4 << 20);
        setsockopt(socket_.get(), SOL_SOCKET, SO_SNDBUF, &send_bytes, sizeof(int));
        setsockopt(socket_.get(), SOL_SOCKET, SO_RCVBUF, &receive_bytes, sizeof(int));
        const timeval wait{.tv_usec = kRdsWaitMs * 1000};
        setsockopt(socket_.get(), SOL_SOCKET, SO_RCVTIMEO, &wait, sizeof(wait));
        // The kernel doubles the figure that it is given, and RDS halves it again.
        const uint32_t room = std::max(option(SOL_SOCKET, SO_SNDBUF), 0) / 2 / request_.size;
        if (room == 0) {
            throw Error::unavailable(
                "an RDS message must fit the send buffer. Lower --size, or raise the sysctl "
                "net.core.wmem_max to {}.",
                request_.size);
        }
        return room;
    }

    // Only messages that are looked at have memory of their own.
    void allocate_batch() {
        constexpr uint32_t kLargestBatch = 64;
        const uint32_t batch =
            request_.latency ? 1
                             : std::min({kLargestBatch, request_.depth, slots_in_budget(request_)});
        const size_t stride = request_.inspects() ? request_.size : 0;
        memory_.resize(stride * (batch - 1) + request_.size);
        vectors_.resize(batch);
        for (size_t i = 0; i < batch; ++i) {
            vectors_[i] = {&memory_[i * stride], request_.size};
            headers_.push_back({{.msg_iov = &vectors_[i], .msg_iovlen = 1}});
        }
    }

    // Only the port is taken from the peer, so that nobody can aim this end at a third host.
    void connect(const verbs::IpAddress& remote) {
        const uint16_t port = verbs::IpAddress::local_end_of(socket_.get()).port();
        const verbs::IpAddress peer = remote.with_port(
            end_.channel.exchange(peer::TargetAddress{.socket_port = port}).socket_port);
        if (::connect(socket_.get(), peer.get(), peer.size()) != 0) {
            throw call_failed(ErrorKind::unavailable, "RDS connect to " + peer.text(), errno,
                              "Use addresses of the same IP version.");
        }
        // A socket that is bound to rds_tcp bypasses TCP for a local peer, and hands messages over
        // in memory.
        const int type = option(SOL_RDS, SO_RDS_TRANSPORT);
        const bool over_tcp = type == RDS_TRANS_TCP && !peer.is_local();
        end_.result.transport = type == RDS_TRANS_IB ? "rds_rdma" : over_tcp ? "rds_tcp" : "loop";
    }

    // The first message sets up the connection between the hosts, which must not be timed.
    void open_connection() {
        const Clock::time_point deadline = Clock::now() + end_.channel.timeout();
        for (const bool sending : {end_.is_client(), !end_.is_client()}) {
            while ((sending ? write_messages(1) : read_messages()) == 0) {
                end_.channel.attend(Clock::now());
                if (Clock::now() >= deadline) {
                    throw Error::failed(
                        "no RDS connection over {} within {} s. Load the same transport on both "
                        "hosts, or choose it with --transport.",
                        end_.result.transport, end_.channel.timeout().count());
                }
            }
        }
    }

    std::span<std::byte> message(size_t index) const {
        return {static_cast<std::byte*>(vectors_[index].iov_base), request_.size};
    }

    uint64_t send_batch(uint64_t count) {
        for (uint32_t i = 0; request_.verify && i < count; ++i) {
            verbs::write_payload(message(i), request_.token, verbs::Cookie::unpack(sent_ + i));
        }
        const uint64_t sent = write_messages(count);
        sent_ += sent;
        return sent;
    }

    uint64_t write_messages(uint64_t count) {
        // RDS copies a message before it looks for room, so a send that must fail is not tried.
        if (awaited_ != 0) {
            pollfd ready{socket_.get(), std::exchange(awaited_, 0)};
            poll(&ready, 1, kRdsWaitMs);
        }
        // Not sendmmsg(): it adds MSG_BATCH, which RDS refuses.
        for (uint64_t sent = 0; sent < count; ++sent) {
            if (::send(socket_.get(), message(sent).data(), request_.size, MSG_DONTWAIT) >= 0) {
                continue;
            }
            if (errno != EAGAIN && errno != ENOBUFS) {
                throw call_failed(ErrorKind::failed, "RDS send", errno, "See the kernel log.");
            }
            // ENOBUFS is a congested receiver, and RDS signals the end of that as input.
            awaited_ = errno == ENOBUFS ? POLLIN : POLLOUT;
            return sent;
        }
        return count;
    }

    uint32_t read_messages() {
        const auto most = static_cast<unsigned>(headers_.size());
        const int received =
            recvmmsg(socket_.get(), headers_.data(), most, MSG_WAITFORONE, nullptr);
        if (received < 0 && errno != ETIMEDOUT && errno != EINTR) {
            throw call_failed(ErrorKind::failed, "RDS recvmmsg", errno, "See the kernel log.");
        }
        return std::max(received, 0);
    }

    peer::TestEnd& end_;
    const peer::TestRequest& request_;
    FileDescriptor socket_;
    std::vector<std::byte> memory_;
    std::vector<iovec> vectors_;
    std::vector<mmsghdr> headers_;
    short awaited_ = 0;  // the poll event that ends the last send's refusal
    uint64_t sent_ = 0;
    uint64_t received_ = 0;
    bool owes_message_ = false;
};

}  // namespace

// Between hosts it runs on the addresses of the control connection.
void run_rds(peer::TestEnd& end) {
    const bool local = end.channel.is_local();
    const verbs::IpAddress own =
        end.host.rds_address.value_or(verbs::IpAddress(Gid::mapped({127, 0, 0, 1})));
    RdsEnd rds(end, local ? own : verbs::IpAddress::local_end_of(end.channel.socket()),
               local ? own : verbs::IpAddress::remote_end_of(end.channel.socket()));
    if (end.request.latency) {
        play_ping_pong(end, rds);
        return;
    }
    TimedLoop loop(end);
    end.is_client() ? rds.send_stream(loop) : loop.serve([&rds] { return rds.receive_batch(); });
    loop.finish();
}

}  // namespace mcg::bench
