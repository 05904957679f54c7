// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <vector>

#include "net/address.hpp"
#include "net/route_message.hpp"

// The unicast addresses that "bridge fdb" lists.
namespace mcg::net {

// An address that an interface is to receive besides its own. A bond or VLAN hands it down.
struct Registration {
    std::uint32_t index = 0;
    Mac mac{};

    auto operator<=>(const Registration&) const = default;  // NOLINT(modernize-use-nullptr)
};

struct FdbEntry {
    enum class Kind { learned, fixed, local, registered };

    Kind kind = Kind::learned;
    Mac mac{};
    std::uint32_t port = 0;    // or the interface on which it is registered
    std::uint32_t bridge = 0;  // unless it is registered
    std::uint16_t vlan = 0;
};

// Absent for multicast, and for a neighbour of IP.
std::optional<FdbEntry> parse_fdb_entry(const Message& message);
// A bridge's entries come oldest first.
std::vector<FdbEntry> read_fdb(RouteSocket& socket);

// These return an errno. The first gives EEXIST if anybody has registered the address.
int add_registration(RouteSocket& socket, const Registration& registration);
int remove_registration(RouteSocket& socket, const Registration& registration);
int forget_learned(RouteSocket& socket, const FdbEntry& entry);

// The changes of links and of the fdb, in the namespace in which it was opened.
class FdbListener {
public:
    struct Change {
        FdbEntry entry;
        bool is_removal = false;
    };
    struct News {
        std::vector<Change> changes;
        bool links_changed = false;
        bool is_incomplete = false;
    };

    FdbListener();

    int fd() const { return socket_.fd(); }
    // Some of what has arrived, without waiting.
    News take();

private:
    NetlinkSocket socket_{NETLINK_ROUTE};
};

}  // namespace mcg::net
