// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/error.hpp"
#include "verbs/ledger.hpp"
#include "verbs/queue_pair.hpp"

// What the two ends of a test say to each other. A connection carries one test:
//
//     client: TestRequest
//     both:   PortDescription (except for rds), TargetAddress or QpNumbers, Barrier; the test runs
//     client: EndReport, which also tells the server to stop
//     server: EndReport
//
// For datagrams on RoCE, PortDescription is sent again if just one end has offered an IPv4 GID.
// Either end may send Heartbeat at any time, and Failure as its last word.
namespace mcg::peer {

enum class TestKind : uint8_t { mcast, ud, send, write, read, rds, scale, udp };
enum class RdsTransport : uint8_t { any, rdma, tcp };

// All but the last two are tests of bench.
constexpr std::array kTestNames = {"mcast", "ud", "send", "write", "read", "rds", "scale", "udp"};

inline std::string_view to_string(TestKind test) {
    return kTestNames.at(static_cast<size_t>(test));
}

struct TestRequest {
    TestKind test = TestKind::send;
    uint64_t token = 1;
    uint32_t size = 0;

    // bench
    uint32_t milliseconds = 0;
    uint64_t iterations = 0;  // 0: as many as fit the time
    uint32_t depth = 1;
    uint32_t members = 1;
    bool latency = false;
    bool touch = false;
    bool verify = false;
    bool join = false;
    RdsTransport rds_transport = RdsTransport::any;

    // scale, and udp with its groups as endpoints
    uint32_t endpoints = 1;
    uint32_t rounds = 1;
    uint32_t segments = 1;
    bool reliable = false;
    bool shared_qp = false;

    bool inspects() const { return touch || verify; }
    uint64_t most_messages() const { return iterations != 0 ? iterations : UINT64_MAX; }
    verbs::Transport transport() const {
        const bool datagram =
            test == TestKind::scale ? !reliable : test == TestKind::ud || test == TestKind::mcast;
        return datagram ? verbs::Transport::ud : verbs::Transport::rc;
    }
};

// A port and its limits. Zero means that the provider does not say.
struct PortDescription {
    static constexpr uint16_t kNamedByUser = 0x8000;

    verbs::PortAddress port;
    uint32_t queue_depth = 0;
    uint32_t completions = 0;
    uint32_t reads_initiated = 0;
    uint16_t segments = 0;
    uint32_t message_bytes = 0;
    uint32_t qps_per_group = 0;
    // The partition that this end would use.
    uint16_t partition = 0;
};

// Where to send: a QP and its buffer, a group, or the port of an RDS or UDP socket.
struct TargetAddress {
    uint32_t qpn = 0;
    uint64_t buffer = 0;
    uint32_t key = 0;
    Gid gid;
    uint16_t socket_port = 0;
};

struct QpNumbers {
    std::vector<uint32_t> qpns;
};

struct Barrier {
    bool proceed = true;
};

// One end's account of a test.
struct EndReport {
    // In the timed window.
    uint64_t messages = 0;
    uint64_t bytes = 0;
    uint64_t nanoseconds = 0;
    // Also what was still in flight when the window closed.
    uint64_t total_messages = 0;
    uint64_t largest_batch = 0;
    uint32_t cpu_per_mille = 0;
    // The target of an RDMA read or write, which sees no completion.
    bool passive = false;

    verbs::Faults faults;
};

struct Failure {
    ErrorKind status = ErrorKind::failed;
    std::string text;
};

struct Heartbeat {};

// The index is the type on the wire.
using Message = std::variant<Failure, Heartbeat, TestRequest, PortDescription, TargetAddress,
                             QpNumbers, Barrier, EndReport>;

// A frame is "MCGB", a version byte, a type byte, the body's length in 16 bits, and the body.
// Numbers are big-endian. A string or list begins with its length in 16 bits.
constexpr uint8_t kProtocolVersion = 1;
constexpr size_t kFrameHeaderBytes = 8;
constexpr size_t kLargestBody = 16 * 1024;
// Longer strings and lists are cut to these when written, and refused when read.
constexpr size_t kLongestText = 1024;
constexpr size_t kMostQpNumbers = 1024;
constexpr size_t kMostTexts = 8;

// Replaces the contents of `frame`.
void encode(const Message& message, std::vector<uint8_t>& frame);

struct Decoded {
    Message message;
    size_t bytes;
};

// The first frame of the input, or nothing if it is not all there yet. Throws as
// soon as the input cannot be the start of a frame.
std::optional<Decoded> decode(std::span<const uint8_t> input);

}  // namespace mcg::peer
