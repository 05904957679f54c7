// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/stop_source.hpp"
#include "mcgtool/cli/command.hpp"
#include "mcgtool/output/console.hpp"
#include "mcgtool/traffic/histogram.hpp"
#include "verbs/members.hpp"
#include "verbs/waiting.hpp"

// The options and the parts of a report that attach, stress, scale and bench share.
namespace mcg::traffic {

void add_gid_index(cli::Command& command, verbs::PortChoice& port);

// Of attach and stress.
struct GroupOptions {
    verbs::PortChoice port;
    bool join = false;
    std::optional<uint16_t> mlid;
    std::optional<uint32_t> hold_seconds;
    bool force = false;

    // Adds --join, --mlid, --gid-index, --hold and --force.
    void add_to(cli::Command& command);
    verbs::GroupPolicy policy(uint64_t seed) const;
    // Throws without --force. `risk` says what the command would do to others.
    void require_force(std::string_view risk) const;
    // Throws if the device has no multicast, or if so many groups need --force. Absent means all.
    void check_group_count(const verbs::Port& opened, std::optional<uint32_t> groups) const;
    // Carries out --hold. A signal ends the wait, not the command.
    void hold(Console& console, const StopSource& stop, uint64_t attachments,
              uint64_t groups) const;
};

// Adds --groups, with the member's value as its default. "max" makes the member absent.
void add_group_count(cli::Command& command, std::optional<uint32_t>& groups,
                     const std::string& help);

// Draws the progress, and throws Interruption once a stop is requested.
verbs::ProgressHook watch(Progress& progress, const StopSource& stop);

// An object of nanoseconds in JSON, or null without samples, and one line in text.
void add_latency(Record& record, std::string key, std::string label, const Latency& latency);
// Each as a paragraph in text, and together as a list in JSON.
void add_problems(Record& record, std::string key, const std::vector<std::string>& problems);
// The P_Key of an InfiniBand port, and a note if it can be why nothing arrived.
void add_partition(Record& record, std::optional<verbs::PartitionKey> partition,
                   bool nothing_arrived, bool has_peer = false);
void note_unchecked_delivery(Record& record, const verbs::Port& port);

// These read numbers as users type them, and name the option if they throw.
// "4096", "4K" or "1M", in powers of 1024.
uint64_t parse_size(std::string_view option, std::string_view text, uint64_t most);

// Such sizes and ranges of them, separated by commas. "64..1K" doubles from 64, and ends with 1K.
std::vector<uint32_t> parse_size_list(std::string_view option, std::string_view text,
                                      uint32_t most);

// "2" or "0.25" seconds.
uint32_t parse_milliseconds(std::string_view option, std::string_view text, uint32_t most_seconds);

}  // namespace mcg::traffic
