// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "mcgtool/apply/journal.hpp"

namespace mcg {

// Absent unless the card is up, and tells.
std::optional<TableShape> shape_of(const Card& card);

// What a reload would destroy now. The network of an unfinished job is kept if that has begun to
// take it apart.
ReloadJob prepare_reload(const Card& card, const CardUsers& users, const net::Network& network,
                         const ReloadJob* unfinished);

// Whether the job disturbs nobody but those whom the unfinished one was allowed to.
bool was_agreed_to(const ReloadJob& job, const ReloadJob& unfinished);

struct ReloadResult {
    bool reloaded = false;
    bool went_back = false;
    std::optional<std::string> failure;  // why the card does not have the new size
    std::vector<std::string> problems;   // what is not as it was
};

// Reloads the card if `needs_reload`, goes back if it does not come up at that shape, and restores
// the rest. Each step finds out for itself whether it is done, so a job can be run again.
ReloadResult run_reload(const std::string& address, ReloadJob job, TableShape wanted,
                        bool needs_reload, Journal& journal);

}  // namespace mcg
