// SPDX-License-Identifier: GPL-2.0-only
#include <unistd.h>

#include "mcgtool/bench/timed_loop.hpp"
#include "mcgtool/commands.hpp"
#include "mcgtool/output/units.hpp"
#include "mcgtool/peer/options.hpp"
#include "verbs/payload.hpp"

namespace mcg::bench {
namespace {

// With --iterations alone, the time that a server allows by default.
constexpr uint32_t kIterationsMilliseconds = 600'000;

struct BenchOptions : peer::PeerOptions {
    // With 0 milliseconds until --duration is given.
    peer::TestRequest request;
    bool has_test = false;
    std::optional<std::string> sizes;
    std::optional<std::string> members;
    std::optional<uint32_t> depth;
};

std::string default_size(const peer::TestRequest& request) {
    if (request.latency || request.test == peer::TestKind::mcast) {
        return "64";
    }
    return request.test == peer::TestKind::ud    ? "1K"
           : request.test == peer::TestKind::rds ? "8K"
                                                 : "64K";
}

// Small messages need long chains, to spread the cost of a doorbell and a completion.
uint32_t default_depth(const peer::TestRequest& request) {
    if (request.test == peer::TestKind::mcast) {
        return 16;
    }
    if (request.test == peer::TestKind::rds || request.size <= 256) {
        return 4096;
    }
    return request.size <= 4096 ? 1024 : 128;
}

peer::TestRequest bench_request(const BenchOptions& options) {
    peer::TestRequest request = options.request;
    const auto only_for = [&request](peer::TestKind owner, const char* option, bool given) {
        if (given && request.test != owner) {
            throw Error::bad_input("{} is for the {} test.", option, to_string(owner));
        }
    };
    only_for(peer::TestKind::mcast, "--members", options.members.has_value());
    only_for(peer::TestKind::mcast, "--join", request.join);
    only_for(peer::TestKind::rds, "--transport", request.rds_transport != peer::RdsTransport::any);
    if (request.milliseconds == 0) {
        const uint32_t usual = request.test == peer::TestKind::mcast ? 1000 : 2000;
        request.milliseconds = request.iterations != 0 ? kIterationsMilliseconds : usual;
    }
    return request;
}

// All are checked before the first runs.
std::vector<peer::TestRequest> requests_by_size(const BenchOptions& options) {
    peer::TestRequest request = bench_request(options);
    const std::string sizes = options.sizes.value_or(default_size(request));
    std::vector<peer::TestRequest> requests;
    for (const uint32_t size : traffic::parse_size_list("--size", sizes, peer::kLargestMessage)) {
        request.size = size;
        request.token = verbs::random_token();
        request.depth = options.depth.value_or(default_depth(request));
        check_request(request);
        requests.push_back(request);
    }
    return requests;
}

// Within one host, rds runs on the port's address. With no port named or needed it is loopback.
std::string choose_rds_address(const peer::TestRequest& request, bool has_peer,
                               peer::HostSettings& host) {
    if (has_peer || (!host.port.device && request.rds_transport != peer::RdsTransport::rdma)) {
        return "this host";
    }
    const verbs::Port port(host.port);
    const std::vector<verbs::IpAddress> addresses = port.ip_addresses();
    if (addresses.empty()) {
        throw Error::unavailable(
            "RDS needs an IP address, and {} has none. Give its IPoIB or Ethernet interface one.",
            port.name());
    }
    host.rds_address = addresses.front();
    return addresses.front().host();
}

// One size, and for mcast one number of members.
struct BenchPoint {
    peer::TestRequest request;
    peer::Measurement found;
    peer::Verdict verdict;
};

Record end_record(const char* name, const peer::EndReport& report, uint32_t size) {
    const auto seen = [&report](const Value& value) {
        return report.passive ? Value::null("-") : value;
    };
    return Record()
        .add_text("end", name)
        .add("messages", "messages", seen(report.messages))
        .add("bytes", "bytes", seen(bytes(report.bytes)))
        .add("seconds", "time", seen(seconds(static_cast<double>(report.nanoseconds) / 1e9)))
        .add_json("total_messages", seen(report.total_messages))
        .add_json("total_bytes", seen(report.total_messages * size))
        .add("errors", "errors", report.faults.errors)
        .add("largest_batch", "largest batch", seen(report.largest_batch))
        .add("cpu_percent", "CPU", percent(report.cpu_per_mille / 10.0));
}

double loss_percent(const peer::Verdict& verdict) {
    return 100.0 * static_cast<double>(verdict.faults.lost) /
           static_cast<double>(std::max<uint64_t>(verdict.expected, 1));
}

Value loss_value(const peer::Verdict& verdict) {
    return Value(loss_percent(verdict))
        .shown_as(verdict.faults.lost == 0 ? "0%" : fmt::format("{:.2g}%", loss_percent(verdict)))
        .toned(verdict.faults.lost == 0 ? Tone::plain : Tone::warning);
}

void add_point(Record& record, const BenchPoint& point) {
    const peer::TestRequest& request = point.request;
    const peer::Measurement& found = point.found;
    const peer::Verdict& verdict = point.verdict;
    const bool mcast = request.test == peer::TestKind::mcast;
    record.add("size", "size", bytes(request.size));
    if (mcast) {
        record.add("members", "members", request.members);
    }
    record.add("depth", "depth", depth_value(found.depth))
        .add_json("depth_bound", found.depth.bound)
        .add("bytes_per_sec", "bandwidth", bytes_per_second(verdict.bytes_per_second))
        .add(mcast ? "deliveries_per_sec" : "messages_per_sec", "rate",
             per_second(verdict.messages_per_second, mcast ? "deliveries" : "messages"));
    if (mcast) {
        traffic::add_latency(record, "first_member_latency", "first member", found.latency);
        traffic::add_latency(record, "last_member_latency", "last member",
                             found.last_member_latency);
    } else {
        traffic::add_latency(record, "latency",
                             request.test == peer::TestKind::read ? "round trip" : "one way",
                             found.latency);
    }
    peer::add_fault_counts(record, verdict.faults);
    const Record client = end_record("client", found.client, request.size);
    const Record server = end_record("server", found.server, request.size);
    record.add_json("loss_percent", loss_percent(verdict))
        .add_json("client", client)
        .add_json("server", server)
        .add_text("", Value::table({client, server}));
}

Value time_cell(const traffic::Latency& latency, uint64_t traffic::Latency::*which) {
    return latency.samples != 0 ? nanoseconds(latency.*which) : Value::null("-");
}

Record table_row(const BenchPoint& point, std::optional<double> chart_scale) {
    const peer::Measurement& found = point.found;
    const peer::Verdict& verdict = point.verdict;
    Record row;
    row.add_text("size", bytes(point.request.size));
    if (point.request.test == peer::TestKind::mcast) {
        row.add_text("members", point.request.members)
            .add_text("rate", per_second(verdict.messages_per_second, "deliveries"))
            .add_text("loss", loss_value(verdict))
            .add_text("first p50", time_cell(found.latency, &traffic::Latency::p50))
            .add_text("last p50", time_cell(found.last_member_latency, &traffic::Latency::p50));
        if (chart_scale) {
            row.add_text("", bar(verdict.messages_per_second, *chart_scale, 12).toned(Tone::plain));
        }
    } else if (point.request.latency) {
        row.add_text("p50", time_cell(found.latency, &traffic::Latency::p50))
            .add_text("p99", time_cell(found.latency, &traffic::Latency::p99))
            .add_text("p99.9", time_cell(found.latency, &traffic::Latency::p999))
            .add_text("max", time_cell(found.latency, &traffic::Latency::max))
            .add_text("samples", found.latency.samples);
    } else {
        row.add_text("bandwidth", bytes_per_second(verdict.bytes_per_second))
            .add_text("rate", per_second(verdict.messages_per_second, "msg"))
            .add_text("loss", loss_value(verdict))
            .add_text("depth", depth_value(found.depth))
            .add_text("CPU", fmt::format("{}+{}%", found.client.cpu_per_mille / 10,
                                         found.server.cpu_per_mille / 10));
    }
    return row;
}

Value sweep_table(const std::vector<BenchPoint>& points, bool chart) {
    double fastest = 1;
    for (const BenchPoint& point : points) {
        fastest = std::max(fastest, point.verdict.messages_per_second);
    }
    const auto scale = chart ? std::optional(fastest) : std::nullopt;
    return Value::table(
        transformed(points, [scale](const auto& each) { return table_row(each, scale); }));
}

// One point is shown in full, and several as a table. With `chart`, mcast gets bars too.
Record bench_report(const std::string& port, const std::optional<verbs::IpAddress>& peer,
                    const std::vector<BenchPoint>& points, bool chart) {
    const BenchPoint& last = points.back();
    const std::string_view test = to_string(last.request.test);
    Record record(fmt::format("{} on {}", test, peer::heading_for(port, peer)));
    record.add_json("test", test)
        .add_json("port", last.request.test == peer::TestKind::rds ? Value::null() : Value(port))
        .add_json("peer", peer ? Value(peer->text()) : Value::null());
    if (last.request.test == peer::TestKind::rds) {
        record.add("transport", "transport", last.found.transport);
    }

    std::vector<Value> results;
    std::vector<std::string> problems;
    Record details;
    for (const BenchPoint& point : points) {
        details = Record();
        add_point(details, point);
        results.emplace_back(details);
        std::ranges::copy(point.verdict.faults.examples, std::back_inserter(problems));
    }
    if (points.size() == 1) {
        add_point(record, last);
    } else {
        record.add_text("", sweep_table(points, chart));
    }
    // A sweep of members with one size: the largest group's figures stand for it.
    const auto has_last_size = [&last](const BenchPoint& point) {
        return point.request.size == last.request.size;
    };
    if (points.size() > 1 && std::ranges::all_of(points, has_last_size)) {
        for (const Field& field : details.fields()) {
            if (!field.key.empty()) {
                record.add_json(field.key, field.value);
            }
        }
    }
    record.add_json("results", Value::list(std::move(results)));
    traffic::add_problems(record, "problems", problems);
    traffic::add_partition(record, last.found.partition, last.verdict.nothing_arrived,
                           peer.has_value());
    return record;
}

Outcome bench_main(const BenchOptions& options, Console&) {
    // CLI11 would take "serve" for the test if that were a required argument.
    if (!options.has_test) {
        throw Error::bad_input("TEST is required. See 'mcgtool bench -h'.");
    }
    const std::vector<peer::TestRequest> requests = requests_by_size(options);
    std::vector<uint32_t> members =
        traffic::parse_size_list("--members", options.members.value_or("1"), peer::kMostEndpoints);
    const std::optional<verbs::IpAddress> peer = options.resolve_peer();
    peer::HostSettings host = options.host;
    const StopSource stop;
    const std::string port = requests.front().test == peer::TestKind::rds
                                 ? choose_rds_address(requests.front(), peer.has_value(), host)
                                 : options.checked_port_name();

    Progress progress("measuring", 0, "runs");
    const verbs::ProgressHook hook = traffic::watch(progress, stop);
    std::vector<BenchPoint> points;
    ExitStatus status = ExitStatus::holds;
    for (peer::TestRequest request : requests) {
        for (size_t i = 0; i < members.size() && status == ExitStatus::holds; ++i) {
            hook(points.size());
            request.members = members[i];
            const peer::Measurement found = measure(run_any_test, request, host, peer, stop, hook);
            points.push_back({request, found, judge(request, found)});
            status = points.back().verdict.status();
            // The sweep's end is the server's limit, which the first run has told.
            if (!options.members && found.member_limit > members.back()) {
                members.push_back(
                    std::min({2 * members.back(), found.member_limit, peer::kMostEndpoints}));
            }
        }
    }
    return {status, bench_report(port, peer, points, isatty(STDOUT_FILENO) != 0)};
}

}  // namespace

cli::Command command() {
    cli::Command command(
        "bench", "measure multicast fan-out, bandwidth and latency",
        "Measures one of: mcast, delivery to a growing group; ud, UD sends; send, write and "
        "read over RC; rds, RDS sockets. Every completion is checked.\n"
        "With --peer it loads the fabric with all that the port can send.");
    BenchOptions& options = command.runs(bench_main);
    peer::TestRequest& request = options.request;
    const auto store_test = [&options](size_t index) {
        options.request.test = static_cast<peer::TestKind>(index);
        options.has_test = true;
    };
    const auto store_duration = [&request](const std::string& word) {
        request.milliseconds =
            traffic::parse_milliseconds("--duration", word, peer::kLongestRunSeconds);
    };
    const auto store_transport = [&request](size_t index) {
        request.rds_transport = index == 0 ? peer::RdsTransport::rdma : peer::RdsTransport::tcp;
    };
    const std::vector<std::string> tests(peer::kTestNames.begin(), peer::kTestNames.end() - 2);
    command.choice("TEST", tests, store_test, "What to measure: " + join(tests, ", ") + ".");
    command.device(options.host.port.device);
    command.text("--size", "BYTES", options.sizes,
                 "Sizes, with K or M, lists and ranges: 64,1K..1M.");
    command.value("--duration", "SECONDS", store_duration,
                  "Time for each size. The default is 2, for mcast 1.");
    command.integer("--iterations", "N", request.iterations, 1, uint64_t{1} << 53,
                    "Stop after N messages.");
    command.integer("--depth", "N", options.depth, 1, peer::kDeepestPipeline,
                    "Keep at most N messages in flight.");
    command.flag("--latency", request.latency, "Time a ping-pong instead of a stream.");
    command.flag("--touch", request.touch, "Read the data that arrives.");
    command.flag("--verify", request.verify, "Check the data that arrives.");
    command.text("--members", "LIST", options.members,
                 "For mcast: group sizes. The default is 1 to the limit.");
    command.flag("--join", request.join,
                 "For mcast: join through rdma_cm, so that switches forward.");
    command.choice("--transport", {"rdma", "tcp"}, store_transport,
                   "For rds: insist on this transport.");
    options.add_to(command);
    command.examples = {{"bench mcast", "Fan-out from one member up to a full group."},
                        {"bench write --size 64..1M --peer node2", "RDMA write bandwidth by size."},
                        {"bench send --latency --peer node2", "One-way latency percentiles."}};
    command.add_subcommands({serve_command()});
    return command;
}

}  // namespace mcg::bench
