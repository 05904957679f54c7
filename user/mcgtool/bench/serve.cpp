// SPDX-License-Identifier: GPL-2.0-only
#include <fmt/format.h>

#include <csignal>

#include "mcgtool/attach/udp.hpp"
#include "mcgtool/bench/timed_loop.hpp"
#include "mcgtool/commands.hpp"
#include "mcgtool/output/units.hpp"
#include "mcgtool/peer/options.hpp"
#include "mcgtool/scale/run.hpp"

namespace mcg::bench {
namespace {

struct ServeOptions {
    peer::HostSettings host;
    std::string listen;
    uint64_t clients = UINT64_MAX;
    peer::ServerCaps caps{.memory = 1 << 30, .qps = 16384, .seconds = 600};
};

// Whatever a client does ends its own test only.
bool serve_connection(FileDescriptor connection, const peer::HostSettings& host,
                      const peer::ServerCaps& caps, const StopSource& stop, Console& console) {
    std::string client = "a client";
    try {
        client = verbs::IpAddress::remote_end_of(connection.get()).text();
        peer::ControlChannel channel(std::move(connection), "the client", host.timeout, stop);
        const peer::TestRequest request = serve_client(run_any_test, channel, host, caps);
        console.warn(fmt::format("{}: served {}, {}", client, to_string(request.test),
                                 bytes(request.size).text()));
        return true;
    } catch (const Error& error) {
        console.warn(fmt::format("{}: {}", client, error.what()));
        return false;
    }
}

Outcome serve_main(const ServeOptions& options, Console& console) {
    const verbs::IpAddress address = verbs::IpAddress::resolve(options.listen, peer::kControlPort);
    const peer::HostSettings& host = options.host;
    // Clients are served whether or not anyone still reads the log.
    std::signal(SIGPIPE, SIG_IGN);
    // A host with no RDMA device can still serve rds and udp.
    if (host.port.device || !list_devices().empty()) {
        const verbs::Port reports_a_wrong_choice_now(host.port);
    }
    const StopSource stop;
    const FileDescriptor listener = peer::listen_on(address);
    const std::string listening = verbs::IpAddress::local_end_of(listener.get()).text();
    console.warn(fmt::format("listening on {}, with no authentication", listening));

    uint64_t served = 0;
    uint64_t failed = 0;
    while (served + failed < options.clients) {
        FileDescriptor connection = peer::accept_from(listener, stop);
        if (!connection) {
            break;
        }
        ++(serve_connection(std::move(connection), host, options.caps, stop, console) ? served
                                                                                      : failed);
    }
    return {ExitStatus::holds, Record()
                                   .add_json("listen", listening)
                                   .add("served", "served", count(served, "test"))
                                   .add("failed", "failed", count(failed, "test"))};
}

}  // namespace

void run_any_test(peer::TestEnd& end) {
    if (end.request.test == peer::TestKind::scale) {
        scale::run_end(end);
    } else if (end.request.test == peer::TestKind::udp) {
        attach::serve_udp(end);
    } else if (end.request.test == peer::TestKind::rds) {
        run_rds(end);
    } else if (peer::VerbsTestEnd opened(end); end.request.test == peer::TestKind::mcast) {
        run_fan_out(opened);
    } else {
        run_unicast(opened);
    }
}

cli::Command serve_command() {
    cli::Command command(
        "serve", "be the other end of bench, scale and attach --udp",
        "Serves --peer of bench, scale and attach, one test at a time, until SIGINT or "
        "SIGTERM.\n"
        "There is no authentication: whoever reaches the address can load this host's port. "
        "Listen on a trusted network only.");
    ServeOptions& options = command.runs(serve_main);
    peer::ServerCaps& caps = options.caps;
    const auto store_memory = [&caps](const std::string& word) {
        caps.memory = traffic::parse_size("--max-memory", word, uint64_t{1} << 40);
    };
    command.device(options.host.port.device);
    command
        .text("--listen", "ADDR[:PORT]", options.listen, "Listen here. The default port is 18530.")
        .required();
    command.integer("--clients", "N", options.clients, 1, UINT32_MAX, "Exit after N connections.");
    command.value("--max-memory", "BYTES", store_memory, "Refuse a test that needs more.")
        .shows_default("1G");
    command
        .integer("--max-qps", "N", caps.qps, 1, peer::kMostEndpoints,
                 "Refuse a test that needs more.")
        .shows_default("16384");
    command
        .integer("--max-duration", "SECONDS", caps.seconds, 1, peer::kLongestRunSeconds,
                 "Refuse or end a test that takes longer.")
        .shows_default("600");
    add_host_options(command, options.host);
    command.examples = {{"bench serve --listen 192.0.2.1", "Serve on this host's address."}};
    return command;
}

}  // namespace mcg::bench
