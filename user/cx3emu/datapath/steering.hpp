// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <array>
#include <vector>

#include "cx3emu/base/counters.hpp"
#include "cx3emu/fabric/headers.hpp"
#include "cx3emu/fabric/port.hpp"

namespace cx3 {

enum class Protocol : uint8_t { kInfiniBand = 0, kEthernet = 1 };
// Which Ethernet frames a default entry catches.
enum class Cast : uint8_t { kMulticast = 0, kUnicast = 1 };

constexpr Cast cast_of(const Mac& mac) {
    return is_multicast_mac(mac) ? Cast::kMulticast : Cast::kUnicast;
}

struct Member {
    uint32_t qpn;
    bool blocks_loopback;
};

struct Group {
    uint32_t index;
    Gid gid;
    Protocol protocol;
    std::vector<Member> members;
};

// The pseudo-GID under which the table files an Ethernet address.
inline Gid ethernet_gid(uint8_t port, Cast cast, const Mac& mac) {
    Gid gid{};
    gid[5] = port;
    gid[7] = static_cast<uint8_t>(static_cast<unsigned>(cast) << 1);
    write_bytes(gid, 10, mac);
    return gid;
}

// Decides which QPs get a packet: by the driver's MCG table, or by the firmware's flow rules.
class Steering {
public:
    virtual ~Steering() = default;

    // Replaces the contents of `members`. Both ports share an InfiniBand group.
    virtual void look_up(Protocol protocol, const Gid& gid, std::vector<Member>& members) const = 0;
    // Likewise, for an Ethernet frame.
    virtual void match_frame(const Port& port, const FrameFields& frame,
                             std::vector<Member>& members) const = 0;
    // Whether a frame that matches is spared the port's multicast filter.
    virtual bool overrides_multicast_filter() const { return false; }
    // Who gets a copy of every frame of a kind that passes a port in one direction.
    virtual std::vector<Member> mirrors(uint8_t /*port*/, Direction /*direction*/,
                                        Cast /*cast*/) const {
        return {};
    }
    // Who gets the Ethernet frames that match no entry.
    virtual const std::vector<Member>& default_members(uint8_t port, Cast cast) const = 0;
    // Every group with members that a look-up can reach.
    virtual std::vector<Group> groups() const = 0;
};

// A list of members for each port and kind of frame.
class DefaultEntries {
public:
    std::vector<Member>& at(uint64_t port, Cast cast) { return lists_[position(port, cast)]; }
    const std::vector<Member>& at(uint64_t port, Cast cast) const {
        return lists_[position(port, cast)];
    }

private:
    static size_t position(uint64_t port, Cast cast) {
        require(port == 1 || port == 2, Mistake::bad_parameter, "no such port", port);
        return 2 * (port - 1) + static_cast<size_t>(cast);
    }

    std::array<std::vector<Member>, 4> lists_;
};

}  // namespace cx3
