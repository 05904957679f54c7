// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "net/restore/snapshot.hpp"

// Turns what the kernel has told into the request that makes it again. A dump also holds state,
// which the kernel would refuse, and the indices of interfaces that are gone.
namespace mcg::net {

// Not an address that the kernel draws at random.
bool is_worth_saving(const Message& address);
bool is_leased(const Message& address);
// Absent if its lifetime has ended in so many seconds.
std::optional<Message> address_request(const Message& saved, std::uint32_t index, std::int64_t age);
std::string address_text(const Message& address);

// From its address, a router's advertisement or a routing daemon.
bool comes_back_by_itself(const Message& route);
std::vector<std::uint32_t> interfaces_of(const Message& route);
using Renumber = std::function<std::uint32_t(std::uint32_t)>;
std::optional<Message> route_request(const Message& saved, const Renumber& renumber,
                                     std::int64_t age);
std::string route_text(const Message& route);

Message neighbour_request(const Message& saved, std::uint32_t index);
std::string neighbour_text(const Message& neighbour);

// The IFLA_LINKINFO with which a link of that kind is made.
Message kind_request(const SavedLink& saved);

// One request for each setting of the link's kind, or of its place as a port, that differs. The
// kernel refuses a whole request for one setting that does not apply.
std::vector<Message> kind_changes(const SavedLink& saved, const Message& now);
std::vector<Message> port_changes(const SavedLink& saved, const Message& now);

Message vlan_request(std::uint32_t index, const VlanRange& range);

}  // namespace mcg::net
