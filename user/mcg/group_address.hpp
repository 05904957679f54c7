// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "mcg/family.hpp"

namespace mcg {

using net::Mac;

// What a table entry means to a person.
struct GroupAddress {
    // "ipoib", "rdma-cm", "roce", "ethernet", "ethernet-unicast", "flow", or "mgid" for any other.
    std::string kind;
    std::optional<std::string> ip;
    std::optional<std::string> mac;
    std::optional<std::uint16_t> pkey;
    std::string text;  // "239.1.2.3 (IPoIB)"
};

// A log line gives only the GID, in which mlx4_en puts the port, the kind of address and the MAC.
std::optional<GroupKey> ethernet_key_in(const Gid& gid);

// A MAC holds only a part of a group's address, so it is named from the groups that are joined on
// the host.
class GroupNamer {
public:
    explicit GroupNamer(const std::vector<net::Ip>& joined = {});
    static GroupNamer of_this_host();

    GroupAddress name(const GroupKey& key) const;

private:
    GroupAddress name_mac(const GroupKey& key) const;

    std::vector<std::pair<Mac, net::Ip>> joined_;  // sorted
};

// A group as a user names it: an MGID, an IP multicast address or a MAC.
class GroupFilter {
public:
    // Throws bad_input.
    explicit GroupFilter(const std::string& text);

    bool matches(const GroupKey& key) const;

private:
    std::optional<Gid> gid_;
    std::optional<Mac> mac_;
};

}  // namespace mcg
