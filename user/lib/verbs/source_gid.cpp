// SPDX-License-Identifier: GPL-2.0-only
#include "lib/verbs/source_gid.hpp"

namespace mcg {

std::optional<SourceGid> source_for(const std::vector<SourceGid>& table, const Gid& destination) {
    for (const SourceGid& source : table) {
        if (source.is_ipv4() == destination.is_mapped()) {
            return source;
        }
    }
    return std::nullopt;
}

std::optional<SourceGid> unicast_source(const std::vector<SourceGid>& table) {
    if (table.empty()) {
        return std::nullopt;
    }
    return source_for(table, Gid::mapped({})).value_or(table.front());
}

}  // namespace mcg
