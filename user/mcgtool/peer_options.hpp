// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include "lib/measure/session.hpp"
#include "lib/measure/verdict.hpp"
#include "mcgtool/verbs_options.hpp"

// What scale, bench and bench serve share.
namespace mcg {

Option timeout_option();
// Adds --peer, --timeout and --gid-index to a command's own options.
std::vector<Option> with_peer_options(std::vector<Option> options);

Site site_of(const Arguments& arguments);
std::optional<IpAddress> peer_of(const Arguments& arguments);

// Opens the port once, so that a wrong name is reported before anything else, and returns its name.
std::string checked_port_name(const Site& site);

// "mlx4_0/1 to 192.0.2.1:18530"
std::string heading_for(const std::string& port, const std::optional<IpAddress>& peer);
// "16 (max_qp_rd_atom)"
Value depth_value(const Depth& depth);
// Adds lost, duplicated, invalid, corrupt and errors.
void add_fault_counts(Record& record, const Verdict& verdict);

}  // namespace mcg
