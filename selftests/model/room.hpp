// SPDX-License-Identifier: GPL-2.0-only
// What room the card has, and what it could be made to have.
#pragma once

#include "model/state.hpp"

namespace model {

// The driver lists it as spilled or deaf.
bool waits(const State& state, size_t join);
// It is in force, and neither a limit nor the isolation holds it back.
bool is_admitted(const State& state, size_t join);
bool may_spill(const State& state, const Join& join);

class Room {
public:
    explicit Room(const State& state);

    bool has_entry(size_t group) const { return !state_.contents.entries[group].empty(); }
    bool is_entry_full(size_t group) const;
    bool has_displaceable_slot(size_t group) const { return (kinds(group) & ~kFast) != 0; }
    bool has_interfaces_multicast(size_t group) const { return (kinds(group) & kSoft) != 0; }
    bool is_default_full() const;

    // For a group without an entry.
    bool is_free_for(size_t group) const;
    bool could_give_way(size_t group, bool shared) const;
    bool could_be_displaced(size_t group) const;
    bool is_reserved(size_t group) const;

    // Sets of QPs: those seated in a group, and those that need a default entry.
    uint64_t joiners(size_t group) const { return seats_[group].qps; }
    uint64_t spillers() const { return spillers_; }
    uint64_t unicast_spillers() const { return unicast_spillers_; }

private:
    static constexpr unsigned kSoft = 1;
    static constexpr unsigned kDisplaceable = 2;
    static constexpr unsigned kFast = 4;

    struct Seats {
        uint64_t qps = 0;
        unsigned kinds = 0;
    };

    unsigned kinds(size_t group) const { return seats_[group].kinds; }
    bool is_in_the_way(size_t holder, size_t group) const;

    const State& state_;
    std::vector<Seats> seats_;
    uint64_t spillers_ = 0;
    uint64_t unicast_spillers_ = 0;
};

}  // namespace model
