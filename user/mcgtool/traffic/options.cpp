// SPDX-License-Identifier: GPL-2.0-only
#include "mcgtool/traffic/options.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <cmath>

#include "base/error.hpp"
#include "base/strings.hpp"
#include "mcgtool/output/units.hpp"

namespace mcg::traffic {
namespace {

constexpr size_t kLongestList = 64;

}  // namespace

void add_gid_index(cli::Command& command, verbs::PortChoice& port) {
    command.integer("--gid-index", "N", port.gid_index, 0, UINT8_MAX,
                    "Send from this entry of the port's GID table.");
}

void add_group_count(cli::Command& command, std::optional<uint32_t>& groups,
                     const std::string& help) {
    const auto store = [&groups](const std::string& word) {
        groups.reset();
        if (word != "max") {
            groups = cli::parse_integer("--groups", word, 1, 1 << 20, "max");
        }
    };
    command.value("--groups", "M", store, help)
        .offers({"max"})
        .shows_default(std::to_string(groups.value_or(1)));
}

void GroupOptions::add_to(cli::Command& command) {
    constexpr uint64_t kFirstMlid = 0xc000;
    constexpr uint64_t kDay = 86'400;
    command.flag("--join", join,
                 "Join through rdma_cm and the subnet administrator, for a real MLID.");
    command.integer("--mlid", "LID", mlid, kFirstMlid, verbs::kUnroutedMlid,
                    "Use this multicast LID instead of 0xfffe.");
    add_gid_index(command, port);
    command.integer("--hold", "SECONDS", hold_seconds, 0, kDay,
                    "Stay attached for this long, or until SIGINT or SIGTERM.");
    command.flag("--force", force, "Allow what can disturb other programs on this host or fabric.");
}

verbs::GroupPolicy GroupOptions::policy(uint64_t seed) const {
    if (join && (mlid || port.gid_index)) {
        throw Error::bad_input("{} does not go with --join, which chooses it.",
                               mlid ? "--mlid" : "--gid-index");
    }
    return {join, mlid.value_or(verbs::kUnroutedMlid), seed};
}

void GroupOptions::require_force(std::string_view risk) const {
    if (!force) {
        throw Error::bad_input("{}. Add --force to go ahead.", risk);
    }
}

void GroupOptions::check_group_count(const verbs::Port& opened,
                                     std::optional<uint32_t> groups) const {
    const verbs::MulticastLimits limits = verbs::limits_of(opened.limits());
    if (limits.qps_per_group == 0) {
        throw Error::unavailable("{} does not support multicast. Name another device.",
                                 opened.name());
    }
    if (!groups || *groups > limits.safe_groups()) {
        require_force(
            fmt::format("more than {} groups can fill the table of {}, and other "
                        "programs' joins fail while it is full",
                        limits.safe_groups(), opened.device().verbs_name));
    }
    // A leaf switch commonly has 1024 MLIDs, and the whole subnet shares them.
    constexpr uint32_t kSafeJoins = 256;
    if (join && !opened.is_ethernet() && groups.value_or(UINT32_MAX) > kSafeJoins) {
        require_force(
            fmt::format("joining more than {} groups can use up the subnet's "
                        "multicast LIDs",
                        kSafeJoins));
    }
}

void GroupOptions::hold(Console& console, const StopSource& stop, uint64_t attachments,
                        uint64_t groups) const {
    if (hold_seconds) {
        console.warn(fmt::format("holding {} in {} for {} s", count_text(attachments, "attachment"),
                                 count_text(groups, "group"), *hold_seconds));
        stop.wait_for(std::chrono::seconds(*hold_seconds));
        stop.acknowledge();
    }
}

verbs::ProgressHook watch(Progress& progress, const StopSource& stop) {
    return [&progress, &stop](uint64_t steps) {
        stop.throw_if_requested();
        progress.update(steps);
    };
}

void add_latency(Record& record, std::string key, std::string label, const Latency& latency) {
    if (latency.samples == 0) {
        record.add_json(std::move(key), Value::null());
        return;
    }
    record.add_json(std::move(key), Record()
                                        .add_json("samples", latency.samples)
                                        .add_json("p50_ns", latency.p50)
                                        .add_json("p99_ns", latency.p99)
                                        .add_json("p99_9_ns", latency.p999)
                                        .add_json("max_ns", latency.max));
    record.add_text(std::move(label),
                    fmt::format("p50 {}, p99 {}, p99.9 {}, max {}", nanoseconds(latency.p50).text(),
                                nanoseconds(latency.p99).text(), nanoseconds(latency.p999).text(),
                                nanoseconds(latency.max).text()));
}

void add_problems(Record& record, std::string key, const std::vector<std::string>& problems) {
    record.add_json(std::move(key), Value::lines(problems));
    for (const std::string& problem : problems) {
        record.note(problem, Tone::bad);
    }
}

void add_partition(Record& record, std::optional<verbs::PartitionKey> partition,
                   bool nothing_arrived, bool has_peer) {
    record.add_json("pkey", partition ? Value(partition->key) : Value::null());
    if (partition && nothing_arrived && (has_peer || !partition->is_full())) {
        record.note(fmt::format("This port used P_Key {:#06x}, as a {} member. Sender and receiver "
                                "must share a partition, and one must be a full member of it. To "
                                "choose the partition, name its IPoIB interface as the device.",
                                partition->key, partition->is_full() ? "full" : "limited"),
                    Tone::warning);
    }
}

void note_unchecked_delivery(Record& record, const verbs::Port& port) {
    record.note(
        fmt::format("Delivery was not checked: the port is {}, not ACTIVE.", port.state_name()),
        Tone::warning);
}

uint64_t parse_size(std::string_view option, std::string_view text, uint64_t most) {
    uint64_t number = 0;
    std::string unit;
    const bool is_size = RE2::FullMatch(
        std::string(text), R"((?i)\s*(\d+)\s*(?:([kmg])(?:i?b)?|b)?\s*)", &number, &unit);
    const size_t shift = unit.empty() ? 0 : 10 * (std::string_view("kKmMgG").find(unit) / 2 + 1);
    if (!is_size || number == 0 || number > most >> shift) {
        throw Error::bad_input("{} takes a number from 1 to {}, such as 512, 4K or 1M, not '{}'.",
                               option, most, text);
    }
    return number << shift;
}

std::vector<uint32_t> parse_size_list(std::string_view option, std::string_view text,
                                      uint32_t most) {
    std::vector<uint32_t> sizes;
    for (const std::string_view item : split(text, ",")) {
        const size_t dots = item.find("..");
        const size_t gap = std::min(dots, item.find('-', 1));
        const uint64_t first = parse_size(option, item.substr(0, gap), most);
        const uint64_t last =
            gap == item.npos ? first
                             : parse_size(option, item.substr(gap + (gap == dots ? 2 : 1)), most);
        if (last < first) {
            throw Error::bad_input("a range for {} must go up, and '{}' goes down.", option, item);
        }
        for (uint64_t size = first; size < last; size *= 2) {
            sizes.push_back(static_cast<uint32_t>(size));
        }
        sizes.push_back(static_cast<uint32_t>(last));
    }
    if (sizes.empty() || sizes.size() > kLongestList) {
        throw Error::bad_input("{} takes from 1 to {} values, not {}.", option, kLongestList,
                               sizes.size());
    }
    return sizes;
}

uint32_t parse_milliseconds(std::string_view option, std::string_view text, uint32_t most_seconds) {
    double seconds = 0;
    if (!RE2::FullMatch(std::string(text), R"(\s*(\d*\.?\d{0,3})\s*)", &seconds) || seconds == 0 ||
        seconds > most_seconds) {
        throw Error::bad_input("{} takes seconds, from 0.001 to {}, not '{}'.", option,
                               most_seconds, text);
    }
    return static_cast<uint32_t>(std::lround(seconds * 1000));
}

}  // namespace mcg::traffic
