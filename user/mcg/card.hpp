// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "host/devices.hpp"
#include "host/qp_owners.hpp"
#include "mcg/group_key.hpp"

// The one description of a card and its table. include/mlx4_mcg_netlink.h explains each figure.
namespace mcg {

// Which build of mlx4_core is meant. "other" is any other driver, or none.
enum class Driver { ours, stock, vendor, other };

// "mlx4-mcg", "stock", "vendor" or "other".
std::string_view to_string(Driver driver);

// Tells the builds apart by a MODULE_VERSION or the version in the driver's banner.
Driver driver_of_version(std::string_view version);

// The driver's record of the rules in DMFS, which has neither hash heads nor overflow entries.
struct FlowRules {
    std::uint32_t groups;  // different matches
    std::uint32_t rules;
    std::uint32_t missed;  // in force, but not recorded
};

// Known only while the driver runs the table, or watches the rules.
struct Occupancy {
    std::uint32_t heads;
    std::uint32_t heads_used;
    std::uint32_t overflow;
    std::uint32_t overflow_used;
    std::uint32_t fullest;
    std::uint32_t fullest_peak;
    std::uint64_t attaches;
    std::uint64_t detaches;
    std::uint64_t refused_group_full;
    std::uint64_t refused_table_full;
    std::uint64_t refused_firmware;
    std::uint64_t refused_corrupt;
    std::uint32_t cache_state;
    std::uint64_t cache_hits;
    std::uint64_t cache_misses;
    std::uint64_t cache_mismatches;
    std::optional<FlowRules> flows;
    std::uint32_t groups_peak = 0;  // zero if the driver keeps none

    std::uint64_t groups() const {
        return flows ? flows->groups : std::uint64_t{heads_used} + overflow_used;
    }
};

// What a host keeps from its VFs, outside DMFS.
struct VfLimits {
    std::uint32_t groups;  // zero is no limit
    std::uint32_t qps;
    std::uint32_t host_reserve;
    std::uint64_t refused_groups;
    std::uint64_t refused_qps;
};

// The host or one of its VFs. A set of ports has bit 0 for port 1.
struct Function {
    std::optional<std::uint32_t> vf;
    std::uint32_t ports;
    std::uint32_t groups;
    std::uint32_t memberships;
    std::uint64_t refused;
    std::uint32_t promisc_denied;
};

// A refused join and its repeats.
struct Refusal {
    std::chrono::system_clock::time_point time;  // of the last
    std::uint64_t count;
    GroupKey group;
    Cause cause;
    bool inferred;
    std::optional<std::uint32_t> qpn;
    QpOwner asker;
    std::optional<GroupState> state;
    std::optional<std::uint32_t> capacity;  // of what was full, at that time
};

// Ethernet joins that have no slot in the table.
struct WaitingJoins {
    std::uint32_t spilled;  // received all the same, through the port's default entry
    std::uint32_t deaf;     // not received
};

struct EthernetPort {
    std::uint32_t number;
    std::uint32_t macs;
    std::uint32_t macs_max;
    std::uint32_t vlans;
    std::uint32_t vlans_max;
    std::optional<std::uint32_t> multicast_listeners;
    std::optional<std::uint32_t> unicast_listeners;
    bool filter_bypassed = false;

    // What mlx4_en does when an address cannot be registered. The driver is not told why a QP
    // listens, so a bridge on a port with exactly as many addresses as fit looks the same.
    bool fell_back_to_promiscuous() const { return macs >= macs_max && unicast_listeners > 0U; }
};

// What is not known is absent, so a card may also stand for the little that a log tells of one.
struct Card {
    HostDevice device;
    Driver driver = Driver::other;
    bool virtual_function = false;
    bool up = true;           // not if it has no driver, or one that could not restart it
    bool unanswered = false;  // our driver runs it, but its netlink family is out of reach
    std::optional<std::uint64_t> resets;       // since its probe
    bool is_pro = false;                       // a ConnectX-3 Pro
    std::optional<std::string> steering_mode;  // "A0", "B0" or "DMFS"

    // The table in force
    std::optional<std::uint64_t> mcg_entry_size;
    std::optional<std::uint64_t> num_qp_per_mcg;
    std::optional<std::uint64_t> num_entries;
    std::optional<std::uint64_t> icm_bytes;
    std::optional<std::uint64_t> advertised_groups;

    // The firmware's limits
    std::optional<std::uint64_t> max_qp_per_mcg;
    std::optional<std::uint64_t> max_mcgs;

    // What the parameters asked for, and why the table differs
    std::optional<std::uint32_t> asked_log_size;
    std::optional<std::uint32_t> asked_log_num;
    std::optional<int> stock_parameter;  // log_num_mgm_entry_size
    std::uint32_t limited_by = 0;        // bits of enum mlx4_mcg_limited_by

    std::optional<std::chrono::system_clock::time_point> up_since;
    std::optional<Occupancy> occupancy;
    std::optional<WaitingJoins> waiting;
    std::optional<bool> spills;  // mcg_spill
    std::vector<EthernetPort> ethernet_ports;
    std::vector<Refusal> last_refusals;  // newest first

    // SR-IOV, as the host sees it
    std::uint32_t vfs = 0;
    std::optional<VfLimits> vf_limits;
    std::optional<bool> isolates_vfs;  // mcg_vf_isolation
    std::optional<std::uint64_t> refused_host_reserve;
    std::optional<std::uint64_t> refused_foreign_address;
    std::vector<Function> functions;

    bool is_dmfs() const { return steering_mode == "DMFS"; }
    // Whether this host's mlx4_core lays the table out, so that its parameters matter.
    bool is_tunable() const;
    std::optional<unsigned> log_size() const;
    std::optional<unsigned> log_num() const;
    std::optional<std::uint64_t> guaranteed_groups() const;
    // How many multicast addresses fit, as far as the card says. A ConnectX-3 Pro in DMFS gives
    // each a second rule, for VXLAN.
    std::optional<std::uint64_t> room_for_addresses() const;
    // The size that either parameter names, whatever came of it.
    std::optional<unsigned> requested_size() const;

    // Each cause that the card has, and how often it has refused a join.
    std::vector<std::pair<Cause, std::uint64_t>> refusal_counts() const;

    // In percent. The table is full when its overflow entries are, and in DMFS all entries.
    std::optional<double> table_fill() const;
    std::optional<double> fullest_group_fill() const;

    // Why there is no occupancy, as a sentence.
    std::string why_opaque() const;
    // limited_by as words for scripts.
    std::vector<std::string> limit_causes() const;
};

}  // namespace mcg
