// SPDX-License-Identifier: GPL-2.0-only
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cerrno>
#include <fstream>

#include "mcgtool/commands.hpp"
#include "mcgtool/output/units.hpp"
#include "mcgtool/stress/run.hpp"
#include "mcgtool/traffic/options.hpp"
#include "verbs/payload.hpp"

namespace mcg::stress {
namespace {

constexpr uint32_t kDefaultStressSeconds = 5;

void write_model(std::ofstream& file, const std::string& path,
                 const std::vector<GroupMembers>& groups) {
    for (const GroupMembers& group : groups) {
        file << fmt::format("{} {}\n", group.mgid.hex(), fmt::join(group.qpns, ","));
    }
    if (!file.flush()) {
        throw call_failed(ErrorKind::unavailable, fmt::format("write({})", path), errno,
                          "Give --model a file on a disk with room.");
    }
}

struct StressOptions : traffic::GroupOptions {
    // The seed has 32 bits, which every JSON reader keeps exact.
    StressRequest request{.threads = 4, .groups = 4, .seed = verbs::random_token() >> 32};
    std::optional<uint32_t> seconds;
    std::optional<std::string> model_path;
};

Record stress_report(const verbs::Port& port, std::optional<verbs::PartitionKey> partition,
                     const StressRequest& request, const StressResult& result) {
    const OperationLog& log = result.log;
    const double rate =
        result.seconds > 0 ? static_cast<double>(log.operations()) / result.seconds : 0;
    Record record(port.name());
    record.add_json("device", port.device().verbs_name)
        .add_json("port", port.number())
        .add("seed", "seed", request.seed)
        .add("threads", "threads", result.threads)
        .add("groups", "groups", result.groups)
        .add("qps", "competing", count(result.qps, "QP"))
        .add("operations", "operations",
             Value(log.operations())
                 .shown_as(fmt::format(
                     "{}: {}, {}, {}", log.operations(), count(log.joins, "join").text(),
                     count(log.leaves, "leave").text(), count(log.destroys, "destroy").text())))
        .add_json("joins", log.joins)
        .add_json("leaves", log.leaves)
        .add_json("destroys", log.destroys)
        .add("seconds", "time", seconds(result.seconds))
        .add("ops_per_sec", "rate", per_second(rate, "operations"));
    traffic::add_latency(record, "join_latency", "join", log.join_time.summary());
    traffic::add_latency(record, "leave_latency", "leave", log.leave_time.summary());
    record.add("refused_group_full", "group full", count(log.group_full, "refusal"))
        .add("refused_table_full", "table full", count(log.table_full, "refusal"))
        .add("table_capacity", "table held",
             result.table_capacity ? count(result.table_capacity, "group")
                                   : Value::null("not filled"))
        .add("errors", "errors allowed", log.errors)
        .add("delivery_checks", "delivery checks",
             result.delivery_checks ? Value(result.delivery_checks) : Value::null("not checked"))
        .add_text("disagreements", Value(log.disagreements.size())
                                       .toned(log.disagreements.empty() ? Tone::good : Tone::bad))
        .add("leaked", "leaked", Value(result.leaked).toned(result.leaked ? Tone::bad : Tone::good))
        .add_json("interrupted", result.interrupted);
    traffic::add_problems(record, "disagreements", log.disagreements);
    traffic::add_partition(record, partition, result.missed_deliveries);
    if (result.table_was_full) {
        record.note(
            "Other programs had filled the table, so no refusal of a new group counted as a "
            "disagreement. 'mcgtool groups' names them.",
            Tone::warning);
    }
    if (result.interrupted) {
        record.note("A signal ended the run early.", Tone::warning);
    }
    if (!result.delivery_checks) {
        traffic::note_unchecked_delivery(record, port);
    }
    if (!log.disagreements.empty()) {
        record.note(fmt::format("To repeat this run, add --seed {}.", request.seed), Tone::warning);
    }
    return record;
}

Outcome stress_main(const StressOptions& options, Console& console) {
    StressRequest request = options.request;
    if (options.seconds || !request.operations) {
        request.duration = std::chrono::seconds(options.seconds.value_or(kDefaultStressSeconds));
    }
    const verbs::GroupPolicy policy = options.policy(request.seed);
    const StopSource stop;
    const verbs::Port port(options.port);
    options.check_group_count(port, request.groups);
    // Opened before the run, so that a bad path costs no time.
    std::ofstream model;
    if (options.model_path && model.rdbuf()->open(*options.model_path, std::ios::out) == nullptr) {
        throw call_failed(ErrorKind::bad_input, fmt::format("open({})", *options.model_path), errno,
                          "Give --model a file that you may write.");
    }

    const auto hold = [&](const std::vector<GroupMembers>& memberships, bool interrupted) {
        if (options.model_path) {
            write_model(model, *options.model_path, memberships);
        }
        uint64_t attachments = 0;
        for (const GroupMembers& membership : memberships) {
            attachments += membership.qpns.size();
        }
        if (interrupted) {
            stop.acknowledge();
        } else {
            options.hold(console, stop, attachments, memberships.size());
        }
    };
    try {
        const auto members = members_on(port, policy, std::nullopt, stop);
        Progress progress("stressing", request.operations.value_or(0), "operations");
        const StressResult result =
            run_stress(*members, request, traffic::watch(progress, stop), hold);
        return {result.status(),
                stress_report(port, members->infiniband_partition(), request, result)};
    } catch (const Error& error) {
        throw Error(error.kind(), fmt::format("{} The seed was {}.", error.what(), request.seed));
    }
}

}  // namespace

cli::Command command() {
    cli::Command command(
        "stress", "join and leave at random, and compare each result with a model",
        "Joins, leaves and destroys QPs at random, around the limit of a group and, with "
        "--force, of the table. Each result is compared with a model of what must be attached, "
        "and delivery is checked along the way. It ends by proving that nothing leaked.");
    StressOptions& options = command.runs(stress_main);
    StressRequest& request = options.request;
    command.device(options.port.device);
    command.integer("--threads", "T", request.threads, 1, 256, "Work in T threads.")
        .shows_default("4");
    traffic::add_group_count(command, request.groups,
                             "Use M groups. 'max' keeps the table full and needs --force.");
    command.integer("--qps", "N", request.qps, 1, 1 << 16,
                    "Let N QPs compete for a group. The default is a quarter more than it holds.");
    command.integer("--duration", "S", options.seconds, 1, 7 * 86'400,
                    "Stop after S seconds. The default is 5, or none with --ops.");
    command.integer("--ops", "N", request.operations, 1, uint64_t{1} << 53,
                    "Stop after N operations.");
    command.integer("--seed", "X", request.seed, 0, UINT64_MAX, "Repeat an earlier run's choices.");
    command.flag(
        "--allow-errors", request.allow_errors,
        "Count an I/O error from an attach or detach, and expect that the call changed nothing.");
    command.text("--model", "FILE", options.model_path, "Write the final memberships to FILE.")
        .offers({cli::kAnyFile});
    options.add_to(command);
    command.examples = {
        {"stress", "Five seconds around the limit of a group."},
        {"stress --groups max --force --duration 60", "A minute with a full table."},
        {"stress --threads 1 --ops 10000 --seed 7", "The same calls on every run."}};
    return command;
}

}  // namespace mcg::stress
