// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "mcgtool/output/console.hpp"
#include "mcgtool/peer/channel.hpp"
#include "mcgtool/peer/terms.hpp"
#include "mcgtool/traffic/histogram.hpp"
#include "verbs/waiting.hpp"

namespace mcg::peer {

// What a test found. The server's copy holds only its own report.
struct Measurement {
    EndReport client;
    EndReport server;
    QueueDepth depth;
    traffic::Latency latency;
    std::optional<verbs::PartitionKey> partition;  // on InfiniBand
    // mcast
    traffic::Latency last_member_latency;
    uint32_t member_limit = 0;
    // rds
    std::string transport;
    // scale
    double setup_seconds = 0;
    double exchange_seconds = 0;
    uint64_t memory_per_endpoint = 0;
};

// Where this host's end of a test runs.
struct HostSettings {
    verbs::PortChoice port;
    // For rds within one host.
    std::optional<verbs::IpAddress> rds_address;
    // How long the peer may be silent, or the fabric idle.
    std::chrono::seconds timeout{10};
};

enum class Role { client, server };

// One end of a test. The client sends, or asks; the server receives, or answers.
struct TestEnd {
    Role role;
    const TestRequest& request;
    const HostSettings& host;
    ControlChannel& channel;
    const verbs::ProgressHook& progress;
    Measurement& result;

    bool is_client() const { return role == Role::client; }
    EndReport& report() { return is_client() ? result.client : result.server; }
    verbs::Faults& faults() { return report().faults; }

    // Returns when both ends have come this far.
    void meet() { channel.exchange(Barrier{}); }
};

// The port is opened for this test alone, so a peer's keys reach no memory but its own test's.
struct VerbsTestEnd : TestEnd {
    // Opens the port, tells the peer of it, and settles the depth.
    explicit VerbsTestEnd(const TestEnd& end);

    verbs::Port port;
    PortDescription ours;
    PortDescription theirs;

    const PortDescription& server_port() const { return is_client() ? theirs : ours; }
    uint32_t receive_depth() const {
        return choose_receive_depth(request, result.depth, server_port());
    }
};

// Runs one end of a test, up to and including the exchange of reports.
using TestBody = std::function<void(TestEnd& end)>;

// Runs one test as the client: against the peer, or else against a thread of this process.
Measurement measure(const TestBody& body, const TestRequest& request, const HostSettings& host,
                    const std::optional<verbs::IpAddress>& peer, const StopSource& stop,
                    const verbs::ProgressHook& progress);

// Runs the test that a client asks for, and returns the request. The client is told of any error.
TestRequest serve_client(const TestBody& body, ControlChannel& channel, const HostSettings& host,
                         const ServerCaps& caps);

// The figures and the judgement that follow from the two ends' reports.
struct Verdict {
    // For mcast, deliveries: one for each member.
    double messages_per_second = 0;
    double bytes_per_second = 0;
    uint64_t expected = 0;  // messages that should have arrived
    // Of both ends. Each example is a problem, and makes the test fail.
    verbs::Faults faults;
    bool nothing_arrived = false;

    ExitStatus status() const {
        return faults.examples.empty() ? ExitStatus::holds : ExitStatus::does_not_hold;
    }
};

Verdict judge(const TestRequest& request, const Measurement& measurement);

}  // namespace mcg::peer
