// SPDX-License-Identifier: GPL-2.0-only
#include "model/room.hpp"

#include <bit>

namespace model {

bool waits(const State& state, size_t join) {
    return state.memberships[join].wait.state != MLX4_MCG_STATE_IN_TABLE;
}

bool is_admitted(const State& state, size_t join) {
    const Membership& membership = state.memberships[join];
    const mlx4_mcg_cause cause = membership.wait.cause;
    return membership.active && (!waits(state, join) || (cause != MLX4_MCG_CAUSE_VF_GROUPS &&
                                                         cause != MLX4_MCG_CAUSE_VF_QPS &&
                                                         cause != MLX4_MCG_CAUSE_FOREIGN_ADDRESS));
}

bool may_spill(const State& state, const Join& join) {
    const driver_setup& card = state.scenario->card;
    return card.spill && join.of_interface() &&
           (state.scenario->groups[join.group].cast == Cast::multicast || !card.sriov ||
            (card.dmfs && join.function == kHost));
}

Room::Room(const State& state) : state_(state), seats_(state.scenario->groups.size()) {
    const Scenario& scenario = *state.scenario;
    for (size_t each = 0; each < scenario.joins.size(); ++each) {
        const Join& join = scenario.joins[each];
        const uint64_t qp = uint64_t{1} << join.call.qpn;
        if (!is_admitted(state, each)) {
            continue;
        }
        if (state.contents.entries[join.group].has(join.call.qpn) && !waits(state, each)) {
            seats_[join.group].qps |= qp;
            seats_[join.group].kinds |= join.kind == Kind::multicast ? kSoft
                                        : join.is_displaceable()     ? kDisplaceable
                                                                     : kFast;
        } else if (!has_entry(join.group) && may_spill(state, join)) {
            spillers_ |= qp;
            unicast_spillers_ |= scenario.groups[join.group].cast == Cast::unicast ? qp : 0;
        }
    }
}

bool Room::is_entry_full(size_t group) const {
    return static_cast<uint32_t>(std::popcount(joiners(group))) == state_.scenario->card.capacity;
}

// Of QPs that cannot do without it; or it is too small for all the interfaces that need it.
bool Room::is_default_full() const {
    const uint32_t capacity = state_.scenario->card.capacity;
    return state_.contents.multicast_default.size() == capacity && capacity < kFunctions;
}

bool Room::is_free_for(size_t group) const {
    const driver_setup& card = state_.scenario->card;
    const Contents& contents = state_.contents;
    return card.dmfs ? contents.used < card.heads + card.overflow
                     : contents.used < card.overflow ||
                           contents.chain_lengths[state_.scenario->groups[group].head] == 0;
}

bool Room::is_in_the_way(size_t holder, size_t group) const {
    const uint32_t head = state_.scenario->groups[holder].head;
    return state_.scenario->card.dmfs || state_.contents.chain_lengths[head] > 1 ||
           head == state_.scenario->groups[group].head;
}

bool Room::could_give_way(size_t group, bool shared) const {
    for (size_t holder = 0; holder < seats_.size(); ++holder) {
        if (kinds(holder) == kSoft && std::has_single_bit(joiners(holder)) != shared &&
            is_in_the_way(holder, group) &&
            static_cast<uint32_t>(std::popcount(spillers_ | joiners(holder))) <=
                state_.scenario->card.capacity) {
            return true;
        }
    }
    return false;
}

bool Room::could_be_displaced(size_t group) const {
    for (size_t holder = 0; holder < seats_.size(); ++holder) {
        if ((kinds(holder) & ~kSoft) == kDisplaceable && is_in_the_way(holder, group)) {
            return true;
        }
    }
    return false;
}

// It would hold one of the last overflow entries, even if all that can give way did.
bool Room::is_reserved(size_t group) const {
    const Scenario& scenario = *state_.scenario;
    const auto is_firm = [&](size_t holder) {
        return (kinds(holder) & ~(scenario.card.spill ? kSoft : 0)) != 0;
    };
    std::vector<uint32_t> firm(scenario.card.heads);
    uint32_t overflow = 0;
    for (size_t holder = 0; holder < seats_.size(); ++holder) {
        overflow += is_firm(holder) && firm[scenario.groups[holder].head]++ != 0;
    }
    return scenario.card.reserve != 0 && !is_firm(group) &&
           firm[scenario.groups[group].head] != 0 &&
           overflow + scenario.card.reserve >= scenario.card.overflow;
}

}  // namespace model
