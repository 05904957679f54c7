// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <string>

#include "lib/measure/channel.hpp"
#include "lib/measure/depth.hpp"
#include "lib/measure/histogram.hpp"
#include "lib/verbs/progress_hook.hpp"

namespace mcg {

// What a test found. The server's copy holds only its own tally.
struct Measurement {
    Tally client;
    Tally server;
    Depth depth;
    Latency latency;
    // mcast
    Latency last_member_latency;
    uint32_t member_limit = 0;
    // rds
    std::string transport;
    // scale
    double setup_seconds = 0;
    double exchange_seconds = 0;
    uint64_t memory_per_endpoint = 0;
};

enum class Role { client, server };

// One end of a test. The client sends, or asks; the server receives, or answers.
struct End {
    Role role;
    const Request& request;
    Channel& channel;
    const ProgressHook& progress;
    Measurement result;

    bool is_client() const { return role == Role::client; }
    Tally& tally() { return is_client() ? result.client : result.server; }

    // Returns when both ends have come this far.
    void meet() { channel.exchange(Sync{}); }
};

struct VerbsEnd : End {
    const Port& port;
    Offer ours;
    Offer theirs;

    const Offer& server_offer() const { return is_client() ? theirs : ours; }
};

// The tests. Each runs one end, up to and including the exchange of tallies.
void run_scale(VerbsEnd& end);
void run_bandwidth(VerbsEnd& end);
void run_ping_pong(VerbsEnd& end);
void run_fan_out(VerbsEnd& end);
void run_rds(End& end, const IpAddress& local, const IpAddress& remote);

}  // namespace mcg
