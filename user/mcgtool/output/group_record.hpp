// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <string>

#include "mcg/group_list.hpp"
#include "mcgtool/output/record.hpp"

// A group as show, groups and monitor all print it.
namespace mcg {

// The name in text; gid, kind, address, mac and pkey in JSON.
void add_group_name(Record& record, std::string label, const GroupKey& key,
                    const GroupNamer& namer);

// "3 spilled, 1 deaf" in text; spilled and deaf in JSON.
void add_waiting(Record& record, std::string label, const std::optional<WaitingJoins>& waiting);

// A row of a table. With members, it has them all in JSON, and lines of them by owner in text.
Record group_row(const GroupList& list, const GroupEntry& group, const GroupNamer& namer,
                 bool with_members);

// In JSON only.
void add_owner(Record& record, const QpOwner& owner);

}  // namespace mcg
