// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "host/owned_file.hpp"
#include "net/fdb.hpp"

namespace mcg::net {

enum class Unfit { no_room, foreign };

// What "mcgtool bridge" must remember across its own restart, and tells doctor and apply. The
// kernel does not say who has registered an address.
struct BridgeLedger {
    std::set<Registration> claims;
    std::vector<FdbEntry> guests;  // oldest first; a bridge forgets one that is silent
    std::map<Mac, Unfit> refused;

    std::string text() const;
    // Absent if it is anything else.
    static std::optional<BridgeLedger> parse(std::string_view text);
};

// That of the namespace that the thread is in. The service holds its lock.
OwnedFile bridge_ledger_file();
// Empty if there is none, or it cannot be read.
BridgeLedger read_bridge_ledger();
bool is_bridge_service_running();

}  // namespace mcg::net
