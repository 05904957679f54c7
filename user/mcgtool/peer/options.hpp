// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include "mcgtool/peer/session.hpp"
#include "mcgtool/traffic/options.hpp"

// The options and the parts of a report that scale, bench and bench serve share.
namespace mcg::peer {

// Adds --timeout and --gid-index.
void add_host_options(cli::Command& command, HostSettings& host);

struct PeerOptions {
    HostSettings host;
    std::optional<std::string> peer_name;

    // Adds --peer, --timeout and --gid-index.
    void add_to(cli::Command& command);
    std::optional<verbs::IpAddress> resolve_peer() const;
    // Opens the port once, so that a wrong name is reported before anything else.
    std::string checked_port_name() const;
};

// "mlx4_0/1 to 192.0.2.1:18530"
std::string heading_for(const std::string& port, const std::optional<verbs::IpAddress>& peer);
// "16 (max_qp_rd_atom)"
Value depth_value(const QueueDepth& depth);
// Adds lost, duplicated, invalid, corrupt and errors.
void add_fault_counts(Record& record, const verbs::Faults& faults);

}  // namespace mcg::peer
