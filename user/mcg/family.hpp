// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "host/netlink.hpp"
#include "mcg/card.hpp"
#include "net/socket.hpp"

// The client of the module's generic netlink family. mlx4_mcg_netlink.h explains each field.
namespace mcg {

// A socket that has joined a group through the interface whose QP is in the table.
struct SocketOwner {
    std::vector<net::Process> processes;
    std::string interface;
    std::optional<std::string> netns;  // unless it is this process's
    net::NamespaceId netns_id;
    net::Ip group;
    std::uint16_t port;
};

// The QPs that are in one state for one address.
struct GroupEntry {
    GroupKey key;
    std::optional<std::uint32_t> index;
    std::optional<std::uint32_t> member_count;
    std::optional<std::vector<std::uint32_t>> members;  // needs CAP_NET_ADMIN
    std::optional<GroupState> state;
    // Beside the members: on a host with VFs, and in DMFS.
    std::vector<std::uint8_t> functions;
    std::vector<std::uint16_t> priorities;
    std::optional<Cause> cause;  // for which they are spilled or deaf
    std::vector<SocketOwner> sockets;
};

struct GroupDump {
    std::vector<GroupEntry> groups;
    bool interrupted = false;
};

void parse_summary(const Attributes& attributes, Card& card);
std::optional<WaitingJoins> parse_waiting(const Attributes& attributes);
std::optional<GroupState> parse_state(const Attributes& attributes);
std::optional<Cause> parse_cause(const Attributes& attributes);
// Absent for the host.
std::optional<std::uint32_t> vf_of_function(std::optional<std::uint32_t> function);
Function parse_function(const Attributes& attributes);
std::optional<Refusal> parse_refusal(const Attributes& attributes);
std::optional<GroupKey> parse_group_key(const Attributes& attributes);
std::optional<GroupEntry> parse_group(const Attributes& attributes);

struct GenericFamily {
    int id;
    std::optional<std::uint32_t> group;  // the multicast group that was asked for
};
std::optional<GenericFamily> find_family(NetlinkSocket& socket, const std::string& name,
                                         const std::string& group);

// With its functions and its last refusals. Adds nothing if the family or the card is not there.
void read_summary(Card& card);

// The groups in the table and those that wait for a place. Tries again if they changed meanwhile,
// and keeps each once. Throws unavailable.
GroupDump read_groups(const Card& card);

}  // namespace mcg
