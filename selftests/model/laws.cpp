// SPDX-License-Identifier: GPL-2.0-only
#include "model/laws.hpp"

#include <fmt/format.h>

#include <utility>

#include "model/room.hpp"

namespace model {
namespace {

bool is_foreign(const State& state, const Join& join) {
    const auto assigned_to = [&](size_t function) {
        return state.scenario->interfaces.at(function).assignable == join.group;
    };
    if (join.function == kHost ||
        (assigned_to(join.function) && state.functions.at(join.function).assigned)) {
        return false;
    }
    bool foreign = join.group == state.hosts_address;
    for (size_t other = 1; other < kFunctions; ++other) {
        const Function& owner = state.functions.at(other);
        foreign |=
            other != join.function && assigned_to(other) && (owner.assigned || owner.was_assigned);
    }
    return foreign;
}

// What a function is charged for, leaving out one join.
struct Charge {
    uint32_t groups = 0;
    uint32_t memberships = 0;
    uint32_t in_group = 0;
};

Charge charge_of(const State& state, size_t function, size_t without) {
    const std::vector<Join>& joins = state.scenario->joins;
    std::array<bool, 256> seen{};
    Charge charge;
    for (size_t each = 0; each < joins.size(); ++each) {
        if (each != without && joins[each].function == function && is_admitted(state, each)) {
            ++charge.memberships;
            charge.groups += !std::exchange(seen.at(joins[each].group), true);
            charge.in_group += without != kNone && joins[each].group == joins[without].group;
        }
    }
    return charge;
}

bool is_capped(const State& state, size_t index) {
    const Join& join = state.scenario->joins[index];
    if (!state.capped || join.function == kHost || join.is_own()) {
        return false;
    }
    const Charge charge = charge_of(state, join.function, index);
    return charge.in_group != 0 ? charge.in_group >= state.scenario->cap_on_qps
                                : charge.groups >= state.scenario->cap_on_groups;
}

// Ours has given room to a join that stock lost, so it cannot also have all that stock has.
bool is_ahead_of_stock(const State& state, size_t group) {
    const Scenario& scenario = *state.scenario;
    for (size_t each = 0; each < scenario.joins.size(); ++each) {
        const Join& join = scenario.joins[each];
        if (is_admitted(state, each) && !state.stock.holds(each) &&
            (join.kind != Kind::multicast || join.group == group || !scenario.card.spill)) {
            return true;
        }
    }
    return false;
}

void check_no_room(const State& state, const Room& room, size_t index) {
    const Join& join = state.scenario->joins[index];
    const bool spill = state.scenario->card.spill;
    if (room.has_entry(join.group)) {
        require_of(room.is_entry_full(join.group), state, index, "has no slot, though one is free");
        require_of(!spill || !join.is_own() || !room.has_displaceable_slot(join.group), state,
                   index, "has no slot, though a VF's other QP has one");
        return;
    }
    require_of(!room.is_free_for(join.group), state, index, "has no entry, though one is free");
    if (spill && join.kind != Kind::multicast) {
        require_of(!room.could_give_way(join.group, false), state, index,
                   "has no entry, though one could give way");
        require_of(!room.could_give_way(join.group, true), state, index,
                   "has no entry, though one that is shared could give way");
    }
    require_of(!spill || join.kind != Kind::address || may_spill(state, join) ||
                   !room.could_be_displaced(join.group),
               state, index, "has no entry, though a VF's join or a secondary address has one");
}

void check_waiting(const State& state, const Room& room, size_t index) {
    const Join& join = state.scenario->joins[index];
    const driver_wait wait = state.memberships[index].wait;
    const bool heard = state.hears(index);
    require_of(wait.state != MLX4_MCG_STATE_IN_TABLE, state, index,
               "is neither in the table nor listed");
    require_of(heard || wait.state == MLX4_MCG_STATE_DEAF, state, index,
               "is listed as spilled, and is not heard");
    if (!state.scenario->card.spill) {
        require_of(wait.state == MLX4_MCG_STATE_DEAF, state, index, "is spilled with mcg_spill=0");
    } else {
        check_no_room(state, room, index);
        require_of(wait.state == MLX4_MCG_STATE_SPILLED || room.has_entry(join.group) ||
                       !may_spill(state, join) || room.is_default_full(),
                   state, index, "is deaf, though it could be spilled");
    }
    require_of(heard || !state.stock.holds(index) || is_ahead_of_stock(state, join.group) ||
                   room.is_default_full(),
               state, index, "is heard on the stock driver, and not on ours");
}

void check_join(const State& state, const Room& room, size_t index) {
    const Join& join = state.scenario->joins[index];
    const driver_wait wait = state.memberships[index].wait;
    const bool listed = wait.state != MLX4_MCG_STATE_IN_TABLE;
    if (is_foreign(state, join)) {
        require_of(!state.hears(index), state, index, "brings another function's traffic");
        require_of(listed && wait.cause == MLX4_MCG_CAUSE_FOREIGN_ADDRESS, state, index,
                   "is not listed as foreign");
    } else if (!is_admitted(state, index)) {
        require_of(wait.cause != MLX4_MCG_CAUSE_FOREIGN_ADDRESS && is_capped(state, index), state,
                   index, "is barred for no reason");
    } else if (listed || !state.contents.entries[join.group].has(join.call.qpn)) {
        check_waiting(state, room, index);
    }
}

// Nothing outlives its join or its QP, and a listener gets all that there is room for.
void check_members(const State& state, const Room& room) {
    const Scenario& scenario = *state.scenario;
    uint64_t all_multicast = 0;
    uint64_t all_unicast = 0;
    for (size_t function = 0; function < kFunctions; ++function) {
        const Function& modes = state.functions.at(function);
        all_multicast |= uint64_t{modes.all_multicast || modes.promiscuous}
                         << interface_qp(function);
        all_unicast |= uint64_t{modes.promiscuous} << interface_qp(function);
    }
    const Contents& card = state.contents;
    for (size_t group = 0; group < scenario.groups.size(); ++group) {
        const Cast cast = scenario.groups[group].cast;
        const bool has_listeners =
            scenario.card.dmfs ? room.has_interfaces_multicast(group) : cast != Cast::infiniband;
        const uint64_t listeners = !has_listeners          ? 0
                                   : cast == Cast::unicast ? all_unicast
                                                           : all_multicast;
        const Qps& entry = card.entries[group];
        require((entry.bits() & ~room.joiners(group) & ~listeners) == 0 &&
                    (entry.empty() || room.joiners(group) != 0),
                "an entry holds a QP that has left, or only listeners");
        require(entry.empty() || entry.size() == scenario.card.capacity ||
                    (listeners & ~entry.bits()) == 0,
                "a listener is missing from an entry that has room");
    }
    require((card.multicast_default.bits() & ~all_multicast & ~room.spillers()) == 0 &&
                (card.unicast_default.bits() & ~all_unicast & ~room.unicast_spillers()) == 0,
            "a QP is in a default entry for no reason");
    require(
        room.is_default_full() ||
            (all_multicast & ~state.firmware.recipients(card, Cast::multicast, kNone).bits()) == 0,
        "a listener misses the multicast that has no entry");
    require((all_unicast & ~card.unicast_default.bits()) == 0,
            "a promiscuous QP misses the unicast that has no entry");
    require(scenario.card.dmfs || card.unicast_default.empty() || !card.multicast_default.empty(),
            "the unicast default entry is in use without the multicast one");
}

void check_counts(const State& state, driver* table) {
    const auto count = [&](auto holds) { return std::ranges::count_if(state.memberships, holds); };
    const auto in_state = [&](mlx4_mcg_state wanted) {
        return count([&](const Membership& each) { return each.wait.state == wanted; });
    };
    const driver_census census = driver_census_of(table);
    require(census.spilled == in_state(MLX4_MCG_STATE_SPILLED) &&
                census.deaf == in_state(MLX4_MCG_STATE_DEAF),
            "the driver's counts of waiting joins are wrong");
    require(census.entries == std::ranges::count_if(state.contents.entries,
                                                    [](const Qps& each) { return !each.empty(); }),
            "the driver's count of entries is wrong");
    require(census.records == 0 || count([](const Membership& each) { return each.active; }) != 0 ||
                std::ranges::any_of(state.functions, &Function::up),
            "the driver holds records, though nothing is joined");
    for (size_t function = 0; state.scenario->card.sriov && function < kFunctions; ++function) {
        const driver_holding said = driver_holding_of(table, static_cast<uint8_t>(function));
        const Charge charge = charge_of(state, function, kNone);
        require(said.groups == charge.groups && said.memberships == charge.memberships,
                "the driver's account of a function is wrong");
    }
}

}  // namespace

void require_of(bool holds, const State& state, size_t join, const char* otherwise) {
    if (!holds) {
        const Join& victim = state.scenario->joins[join];
        throw Violation(fmt::format("{} {}", describe(*state.scenario, join), otherwise),
                        fmt::format("{} {} {}", victim.function == kHost,
                                    static_cast<int>(victim.kind), otherwise));
    }
}

void check_safety(const State& state) {
    const driver_setup& card = state.scenario->card;
    const uint64_t may = !card.sriov || card.dmfs ? uint64_t{1} << interface_qp(kHost) : 0;
    require((state.contents.unicast_default.bits() & ~may) == 0,
            "a function gets the others' unicast through the default entry");
}

void check_refusal(const State& state, size_t index) {
    const Scenario& scenario = *state.scenario;
    const Join& join = scenario.joins[index];
    const Room room(state);
    require_of(!join.of_interface() || state.memberships[index].active ||
                   (scenario.groups[join.group].cast == Cast::unicast &&
                    (!scenario.card.spill || may_spill(state, join))),
               state, index, "was refused, and is not listed");
    if (is_foreign(state, join) || is_capped(state, index) ||
        (join.function != kHost && !join.of_interface() && room.is_reserved(join.group))) {
        return;
    }
    check_no_room(state, room, index);
    require_of(
        !state.stock.holds(index) || is_ahead_of_stock(state, join.group) || room.is_default_full(),
        state, index, "is taken by the stock driver, and refused by ours");
}

void check_rest(const State& state, driver* table) {
    const Room room(state);
    for (size_t join = 0; join < state.memberships.size(); ++join) {
        if (state.memberships[join].active) {
            check_join(state, room, join);
        }
    }
    check_members(state, room);
    check_counts(state, table);
}

std::string function_name(size_t function) {
    return function == kHost ? "the host" : fmt::format("VF {}", function - 1);
}

std::string describe(const Scenario& scenario, size_t index) {
    const std::array kinds{"own", "own", "secondary", "mlx4_en's", "verbs", "raw", "firmware's"};
    const Join& join = scenario.joins[index];
    return fmt::format("{}'s {} join of {}", function_name(join.function),
                       kinds.at(static_cast<size_t>(join.kind)), scenario.groups[join.group].name);
}

}  // namespace model
