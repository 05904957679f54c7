// SPDX-License-Identifier: GPL-2.0-only
#include <fmt/format.h>

#include "mcgtool/commands.hpp"
#include "mcgtool/output/units.hpp"
#include "mcgtool/peer/options.hpp"
#include "mcgtool/scale/run.hpp"
#include "mcgtool/traffic/options.hpp"
#include "verbs/payload.hpp"

namespace mcg::scale {
namespace {

struct ScaleOptions : peer::PeerOptions {
    peer::TestRequest request{
        .test = peer::TestKind::scale, .token = verbs::random_token(), .size = 64, .rounds = 4};
};

Record scale_report(const std::string& port, const std::optional<verbs::IpAddress>& peer,
                    const peer::TestRequest& request, const peer::Measurement& found,
                    const peer::Verdict& verdict) {
    const char* type = request.reliable ? "rc" : "ud";
    const uint64_t received = found.client.total_messages + found.server.total_messages;
    const double total_seconds = found.setup_seconds + found.exchange_seconds;
    Record record(peer::heading_for(port, peer));
    record.add_json("port", port)
        .add_json("peer", peer ? Value(peer->text()) : Value::null())
        .add("endpoints", "endpoints",
             Value(request.endpoints)
                 .shown_as(fmt::format("{} at each end, {} {}", request.endpoints,
                                       request.reliable ? "RC," : "UD,",
                                       request.shared_qp ? "on one QP" : "a QP each")))
        .add_json("type", type)
        .add_json("shared_qp", request.shared_qp)
        .add("size", "size", bytes(request.size))
        .add("segments", "segments", request.segments)
        .add("rounds", "rounds", request.rounds)
        .add("depth", "queue depth", depth_value(found.depth))
        .add_json("depth_bound", found.depth.bound)
        .add(
            "messages", "received",
            Value(received).shown_as(fmt::format("{} of {} messages", received, verdict.expected)));
    peer::add_fault_counts(record, verdict.faults);
    record.add("setup_seconds", "set-up", seconds(found.setup_seconds))
        .add("exchange_seconds", "exchange", seconds(found.exchange_seconds))
        .add("seconds_per_endpoint", "time per endpoint",
             seconds(total_seconds / request.endpoints))
        .add("memory_per_endpoint", "memory per endpoint", bytes(found.memory_per_endpoint));
    traffic::add_problems(record, "problems", verdict.faults.examples);
    traffic::add_partition(record, found.partition, verdict.nothing_arrived, peer.has_value());
    return record;
}

Outcome scale_main(const ScaleOptions& options, Console&) {
    const peer::TestRequest& request = options.request;
    check_request(request);
    const std::optional<verbs::IpAddress> peer = options.resolve_peer();
    const StopSource stop;
    const std::string port = options.checked_port_name();

    Progress progress("setting up", request.endpoints, "endpoints");
    const peer::Measurement found =
        measure(run_end, request, options.host, peer, stop, traffic::watch(progress, stop));
    const peer::Verdict verdict = judge(request, found);
    return {verdict.status(), scale_report(port, peer, request, found, verdict)};
}

}  // namespace

cli::Command command() {
    cli::Command command(
        "scale", "prove that thousands of endpoints send and receive without a fault",
        "Sets up N endpoints at each of two ends, sends on every one in both directions, and "
        "checks every completion and payload. It names what was lost, duplicated, invalid or "
        "corrupt.");
    ScaleOptions& options = command.runs(scale_main);
    peer::TestRequest& request = options.request;
    const auto store_type = [&request](size_t index) { request.reliable = index == 1; };
    const auto store_size = [&request](const std::string& word) {
        request.size =
            static_cast<uint32_t>(traffic::parse_size("--size", word, peer::kLargestMessage));
    };
    command.device(options.host.port.device);
    command
        .integer("--endpoints", "N", request.endpoints, 1, peer::kMostEndpoints,
                 "Endpoints at each end.")
        .required();
    command.choice("--type", {"ud", "rc"}, store_type, "The transport.").shows_default("ud");
    command.flag("--shared-qp", request.shared_qp,
                 "For UD: one QP, and an address handle for each endpoint.");
    command
        .integer("--segments", "K", request.segments, 1, verbs::kMostSegments,
                 "Gather and scatter each message in K pieces.")
        .shows_default("1");
    command.value("--size", "BYTES", store_size, "The size of a message, with K or M.")
        .shows_default("64");
    command
        .integer("--rounds", "R", request.rounds, 1, peer::kMostRounds,
                 "Messages from each endpoint.")
        .shows_default("4");
    options.add_to(command);
    command.examples = {
        {"scale --endpoints 10000", "Ten thousand UD QPs at each end, on one port."},
        {"scale --endpoints 1000 --type rc --peer node2",
         "A thousand connections to a host that runs 'mcgtool bench serve'."}};
    return command;
}

}  // namespace mcg::scale
