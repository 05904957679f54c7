// SPDX-License-Identifier: GPL-2.0-only
#include "mcgtool/peer/session.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <thread>

namespace mcg::peer {
namespace {

// A server takes one client at a time, and needs a timeout to be rid of a silent one.
constexpr int kTimeoutsInLine = 2;
constexpr auto kSetUpAllowance = std::chrono::seconds(120);

PortDescription describe_port(const verbs::Port& port) {
    const ibv_device_attr& limits = port.limits();
    const uint16_t named = port.has_named_partition() ? PortDescription::kNamedByUser : 0;
    return {.port = address_of(port),
            .queue_depth = static_cast<uint32_t>(limits.max_qp_wr),
            .completions = static_cast<uint32_t>(limits.max_cqe),
            .reads_initiated = static_cast<uint32_t>(limits.max_qp_init_rd_atom),
            .segments = static_cast<uint16_t>(std::min(limits.max_sge, UINT16_MAX)),
            .message_bytes = port.attributes().max_msg_sz,
            .qps_per_group = static_cast<uint32_t>(limits.max_mcast_qp_attach),
            .partition = static_cast<uint16_t>(port.partition().partition() | named)};
}

Clock::duration time_allowed(const TestRequest& request, const ServerCaps& caps) {
    if (request.test == TestKind::scale || request.test == TestKind::udp) {
        return std::chrono::seconds(caps.seconds);
    }
    // mcast goes on for a quarter more, to time single messages.
    return std::chrono::milliseconds(request.milliseconds) * 5 / 4 + kSetUpAllowance;
}

// Runs `work`, and tells the peer of whatever ends it.
template <typename Work>
auto reporting_failure(ControlChannel& channel, Work work) {
    try {
        try {
            return work();
        } catch (const std::bad_alloc&) {
            throw Error::unavailable("out of memory. Ask for a smaller test.");
        }
    } catch (const Error& error) {
        channel.abort(error);
        throw;
    }
}

Measurement run_client(const TestBody& body, ControlChannel channel, const TestRequest& request,
                       const HostSettings& host, const verbs::ProgressHook& progress) {
    return reporting_failure(channel, [&] {
        channel.wait_in_line(kTimeoutsInLine * host.timeout);
        channel.allow(time_allowed(request, {}) + kTimeoutsInLine * host.timeout);
        channel.send(request);
        Measurement result;
        TestEnd end{Role::client, request, host, channel, progress, result};
        body(end);
        return result;
    });
}

void add_faults(verbs::Faults& total, const verbs::Faults& faults, std::string_view end) {
    total.lost += faults.lost;
    total.duplicated += faults.duplicated;
    total.invalid += faults.invalid;
    total.corrupt += faults.corrupt;
    total.errors += faults.errors;
    for (const std::string& example : faults.examples) {
        total.examples.push_back(fmt::format("At the {}: {}", end, example));
    }
    if (!faults.none() && faults.examples.empty()) {
        total.examples.push_back(fmt::format("The {} counted faults.", end));
    }
}

// UD promises nothing, so there a loss is a figure. Only losing everything is a failure.
void compare_totals(Verdict& verdict, const TestRequest& request, const Measurement& measurement) {
    const uint64_t arrived = measurement.server.total_messages;
    if (arrived > verdict.expected && verdict.faults.duplicated == 0) {
        verdict.faults.duplicated = arrived - verdict.expected;
        verdict.faults.examples.push_back(fmt::format(
            "Duplicated completions: {} came for {} messages.", arrived, verdict.expected));
    } else if (arrived < verdict.expected) {
        verdict.faults.lost = verdict.expected - arrived;
        if (request.transport() == verbs::Transport::rc || arrived == 0) {
            verdict.faults.examples.push_back(
                fmt::format("Lost {} of {} messages.{}", verdict.faults.lost, verdict.expected,
                            request.test == TestKind::mcast && !request.join
                                ? " A switch forwards only a group that was joined: try --join."
                                : ""));
        }
    }
}

}  // namespace

VerbsTestEnd::VerbsTestEnd(const TestEnd& end) : TestEnd(end), port(host.port) {
    port.require_active();
    // The kernel resolves a connection's path itself, and needs no address on the interface.
    const bool needs_address = port.is_ethernet() && request.transport() == verbs::Transport::ud;
    if (needs_address && !unicast_source(port.sources()).value_or(verbs::SourceGid{}).assigned) {
        port.keep_to_ipv4();
    }
    ours = describe_port(port);
    theirs = channel.exchange(ours);
    if (needs_address && theirs.port.ethernet) {
        // An end that offers IPv4 may have nothing else.
        if (theirs.port.gid.is_mapped()) {
            port.keep_to_ipv4();
        }
        if (ours.port.gid.is_mapped() != theirs.port.gid.is_mapped()) {
            ours = describe_port(port);
            theirs = channel.exchange(ours);
        }
    }
    check_request_fits(request, ours, theirs);
    const PortDescription& client_port = is_client() ? ours : theirs;
    result.depth = choose_depth(request, client_port, server_port());
    if (!port.is_ethernet()) {
        if (!port.has_named_partition()) {
            port.use_partition(agree_on_partition(client_port, server_port()));
        }
        result.partition = port.partition();
    }
}

Measurement measure(const TestBody& body, const TestRequest& request, const HostSettings& host,
                    const std::optional<verbs::IpAddress>& peer, const StopSource& stop,
                    const verbs::ProgressHook& progress) {
    check_request(request);
    if (peer) {
        return run_client(body,
                          {connect_to(*peer, host.timeout, stop), peer->text(), host.timeout, stop},
                          request, host, progress);
    }
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
        throw call_failed(ErrorKind::unavailable, "socketpair", errno, "Raise 'ulimit -n'.");
    }
    ControlChannel near(FileDescriptor{ends[0]}, "", host.timeout, stop);
    const std::jthread server(
        [&body, &host](ControlChannel far) {
            try {
                serve_client(body, far, host, {});
            } catch (const Error&) {
                // The client has been told, and reports it.
            }
        },
        ControlChannel(FileDescriptor{ends[1]}, "", host.timeout, stop));
    return run_client(body, std::move(near), request, host, progress);
}

TestRequest serve_client(const TestBody& body, ControlChannel& channel, const HostSettings& host,
                         const ServerCaps& caps) {
    return reporting_failure(channel, [&] {
        const auto request = channel.expect<TestRequest>();
        check_request(request);
        admit(request, caps);
        channel.allow(time_allowed(request, caps));
        const verbs::ProgressHook no_progress = [](uint64_t) {};
        Measurement result;
        TestEnd end{Role::server, request, host, channel, no_progress, result};
        body(end);
        return request;
    });
}

Verdict judge(const TestRequest& request, const Measurement& measurement) {
    Verdict verdict;
    add_faults(verdict.faults, measurement.client.faults, "client");
    add_faults(verdict.faults, measurement.server.faults, "server");
    const EndReport& receiver =
        measurement.server.passive ? measurement.client : measurement.server;
    verdict.nothing_arrived = receiver.total_messages == 0;
    if (request.test == TestKind::scale) {
        verdict.expected = uint64_t{2} * request.endpoints * request.rounds;
        return verdict;
    }
    verdict.expected =
        measurement.client.total_messages * (request.test == TestKind::mcast ? request.members : 1);
    // After an error the totals differ by whatever was in flight.
    if (!measurement.server.passive && verdict.faults.errors + verdict.faults.invalid == 0) {
        compare_totals(verdict, request, measurement);
    }
    // An RC completion means that the data has arrived. Elsewhere only the receiver knows.
    const bool acknowledged =
        request.transport() == verbs::Transport::rc && request.test != TestKind::rds;
    const EndReport& witness = acknowledged ? measurement.client : measurement.server;
    if (witness.nanoseconds != 0) {
        verdict.messages_per_second =
            static_cast<double>(witness.messages) * 1e9 / static_cast<double>(witness.nanoseconds);
        verdict.bytes_per_second = verdict.messages_per_second * request.size;
    }
    return verdict;
}

}  // namespace mcg::peer
