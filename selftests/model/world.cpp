// SPDX-License-Identifier: GPL-2.0-only
#include "model/world.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <cstring>
#include <utility>

#include "model/laws.hpp"
#include "model/room.hpp"

extern "C" {
#include "model/shim/heap.h"
}

namespace model {

World::World(const Scenario& scenario) : scenario_(scenario), state_(scenario) {
    start();
}

void World::start() {
    driver_.reset();
    if (heap_blocks() != 0) {
        throw Violation("the driver has leaked memory");
    }
    state_ = State(scenario_);
    driver_setup setup = scenario_.card;
    setup.card = this;
    setup.command = [](void* world, auto... arguments) {
        return static_cast<World*>(world)->execute(arguments...);
    };
    driver_.reset(driver_start(&setup));
}

int World::execute(uint16_t op, uint64_t in, uint32_t modifier, uint8_t op_modifier,
                   uint64_t* out) {
    ++commands_;
    if (violation_ || (step_.fault == Fault::command && commands_ == step_.nth) ||
        (step_.fault == Fault::outage && commands_ >= step_.nth)) {
        has_failed_ = true;
        return -EIO;
    }
    try {
        const int error = state_.firmware.execute(op, in, modifier, op_modifier, out);
        state_.firmware.read(state_.contents);
        check_safety(state_);
        for (size_t each = 0; each < courses_.size(); ++each) {
            courses_[each].missed_frames |= courses_[each].was_heard && !state_.hears(each);
        }
        return error;
    } catch (const Violation& violation) {
        violation_ = violation;
        return -EIO;
    }
}

void World::ask_driver() {
    for (size_t each = 0; each < state_.memberships.size(); ++each) {
        Membership& membership = state_.memberships[each];
        membership.wait = membership.active
                              ? driver_wait_of(driver_.get(), &scenario_.joins[each].call)
                              : driver_wait{};
        // Without promotion, a join that is withdrawn may find its place taken for good.
        if (!scenario_.card.spill && membership.active && !is_admitted(state_, each)) {
            state_.stock.detach(each);
        }
    }
}

void World::join(size_t index) {
    const Join& asked = scenario_.joins[index];
    Membership& membership = state_.memberships[index];
    const bool had_failed = std::exchange(has_failed_, false);
    const int error = driver_attach(driver_.get(), &asked.call, &membership.handle);
    // One failed command is no excuse for losing a join that nobody will repeat.
    const bool excused = step_.fault > Fault::command || (has_failed_ && !asked.of_interface());
    if (!has_failed_ || !excused) {
        state_.stock.attach(index);
    }
    has_failed_ |= had_failed;
    // Without SR-IOV mlx4_en's leave of a multicast address arrives whatever it was told.
    const bool listed = driver_wait_of(driver_.get(), &asked.call).state != MLX4_MCG_STATE_IN_TABLE;
    membership.active = error == 0 || (!scenario_.card.sriov && listed);
    // Without promotion a join has only this one chance, as on the stock driver.
    if (!membership.active || (listed && !scenario_.card.spill)) {
        if (!excused && !violation_) {
            ask_driver();
            check_refusal(state_, index);
        }
        state_.stock.detach(index);
    }
}

void World::leave(size_t index) {
    Membership& membership = state_.memberships[index];
    if (!std::exchange(membership.active, false)) {
        return;
    }
    courses_[index] = {};
    state_.stock.detach(index);
    if (driver_detach(driver_.get(), &scenario_.joins[index].call, membership.handle) != 0 &&
        step_.fault <= Fault::command) {
        throw Violation(fmt::format("{} could not be left", describe(scenario_, index)));
    }
}

void World::join_address(size_t function) {
    Function& own = state_.functions.at(function);
    const Interface& interface = scenario_.interfaces.at(function);
    const size_t address = interface.addresses.at(own.address);
    if (function == kHost) {
        state_.hosts_address = scenario_.joins[address].group;
    }
    own.was_assigned &= scenario_.joins[address].group == interface.assignable;
    // Without memory for its record the driver cannot know whose the address is.
    const unsigned armed = heap_fail_in(0);
    join(address);
    heap_fail_in(armed);
}

void World::start_link(size_t function) {
    state_.functions.at(function).up = true;
    join_address(function);
    const unsigned armed = heap_fail_in(0);
    join(scenario_.interfaces.at(function).broadcast);
    heap_fail_in(armed);
}

// mlx4_en ends promiscuous mode, but leaves all-multicast mode on.
void World::stop_link(size_t function) {
    Function& own = state_.functions.at(function);
    if (own.promiscuous) {
        set_modes(function, false, false);
    }
    for (const Kind kind : {Kind::broadcast, Kind::multicast, Kind::address, Kind::secondary}) {
        for (size_t each = 0; each < scenario_.joins.size(); ++each) {
            if (scenario_.joins[each].function == function && scenario_.joins[each].kind == kind) {
                leave(each);
            }
        }
    }
    driver_destroy_qp(driver_.get(), interface_qp(function));
    own.up = own.all_multicast = false;
}

void World::change_address(size_t function) {
    Function& own = state_.functions.at(function);
    leave(scenario_.interfaces.at(function).addresses.at(own.address));
    own.address ^= 1;
    if (own.up) {
        join_address(function);
    }
}

void World::set_modes(size_t function, bool all_multicast, bool promiscuous) {
    Function& own = state_.functions.at(function);
    const auto listen = [&](bool unicast, bool was, bool on) {
        return was == on || driver_listen(driver_.get(), static_cast<uint8_t>(function),
                                          interface_qp(function), unicast, on) != -ENOMEM;
    };
    // In DMFS one rule takes all frames.
    const bool b0 = !scenario_.card.dmfs;
    const unsigned armed = heap_fail_in(0);
    listen(true, own.promiscuous, promiscuous);
    const bool granted = listen(false, own.all_multicast || (b0 && own.promiscuous),
                                all_multicast || (b0 && promiscuous));
    heap_fail_in(armed);
    own.all_multicast = all_multicast && granted;
    own.promiscuous = promiscuous;
}

void World::toggle_assignment(size_t function) {
    Function& own = state_.functions.at(function);
    const Interface& interface = scenario_.interfaces.at(function);
    const size_t address = interface.addresses.at(own.address);
    own.was_assigned |= own.assigned && state_.memberships[address].active &&
                        scenario_.joins[address].group == interface.assignable;
    own.assigned = !own.assigned;
    driver_assign(driver_.get(), static_cast<uint8_t>(function),
                  own.assigned ? scenario_.groups[interface.assignable].mac() : 0);
}

// The resource tracker undoes each join, and knows nothing of the modes.
void World::reset_vf(size_t function) {
    for (size_t each = 0; each < scenario_.joins.size(); ++each) {
        if (scenario_.joins[each].function == function) {
            leave(each);
        }
    }
    driver_reset_vf(driver_.get(), static_cast<uint8_t>(function));
    state_.functions.at(function) = {.assigned = state_.functions.at(function).assigned};
}

void World::apply_caps() {
    driver_set_caps(driver_.get(), state_.capped ? scenario_.cap_on_groups : 0,
                    state_.capped ? scenario_.cap_on_qps : 0);
}

void World::act(Action action) {
    const size_t subject = action.subject;
    if (action.verb == Verb::join) {
        const Join& asked = scenario_.joins[subject];
        if (state_.memberships[subject].active) {
            leave(subject);
        } else if (!asked.of_interface() || state_.functions.at(asked.function).up) {
            join(subject);
        }
        return;
    }
    const Function own = state_.functions.at(subject);
    if (action.verb == Verb::link) {
        own.up ? stop_link(subject) : start_link(subject);
    } else if (action.verb == Verb::address) {
        change_address(subject);
    } else if (action.verb == Verb::all_multicast && own.up) {
        set_modes(subject, !own.all_multicast, own.promiscuous);
    } else if (action.verb == Verb::promiscuous && own.up) {
        set_modes(subject, own.all_multicast, !own.promiscuous);
    } else if (action.verb == Verb::assignment) {
        toggle_assignment(subject);
    } else if (action.verb == Verb::caps) {
        state_.capped = !state_.capped;
        apply_caps();
    } else if (action.verb == Verb::reset_vf) {
        reset_vf(subject);
    } else if (action.verb == Verb::reset_card) {
        heap_fail_in(0);
        start();
    }
}

void World::check_courses(bool without_outage) const {
    for (size_t each = 0; each < courses_.size(); ++each) {
        const Join& join = scenario_.joins[each];
        const Course& course = courses_[each];
        if (!is_admitted(state_, each) || (scenario_.card.sriov && join.is_displaceable())) {
            continue;
        }
        require_of(!course.had_entry || join.kind == Kind::multicast || !waits(state_, each),
                   state_, each, "has been evicted");
        // In DMFS each rule moves by itself, so QPs that share a group miss the moment between.
        require_of(!course.missed_frames || !state_.hears(each) || !without_outage ||
                       scenario_.card.capacity < kFunctions ||
                       (scenario_.card.dmfs &&
                        std::ranges::count(scenario_.joins, join.group, &Join::group) > 1),
                   state_, each, "missed frames while it moved");
    }
}

unsigned World::play(Step step) {
    step_ = step;
    commands_ = 0;
    has_failed_ = false;
    violation_.reset();
    courses_.assign(scenario_.joins.size(), {});
    for (size_t each = 0; each < courses_.size(); ++each) {
        if (is_admitted(state_, each)) {
            courses_[each] = {.had_entry = !waits(state_, each), .was_heard = state_.hears(each)};
        }
    }

    heap_fail_in(step.fault == Fault::memory ? step.nth : 0);
    act(scenario_.actions[step.action]);
    heap_fail_in(0);
    const unsigned sent = commands_;
    const char* complaint = driver_complaint();
    if (step.fault > Fault::command) {
        // The driver's next operation, whatever it is, must put all right.
        step_.fault = Fault::none;
        apply_caps();
    }

    if (violation_) {
        throw Violation(*violation_);
    }
    if (complaint != nullptr && step.fault <= Fault::command) {
        throw Violation(fmt::format("the driver logged: {}", complaint));
    }
    ask_driver();
    check_courses(step.fault <= Fault::command);
    check_rest(state_, driver_.get());
    return sent;
}

std::string World::narrate(Step step) const {
    const Action action = scenario_.actions[step.action];
    const size_t subject = action.subject;
    std::string text;
    if (action.verb == Verb::join) {
        text =
            (state_.memberships[subject].active ? "end " : "make ") + describe(scenario_, subject);
    } else {
        const Function& own = state_.functions.at(subject);
        const auto turn = [](bool on) { return on ? "off" : "on"; };
        const std::array<std::string, 8> verbs{
            own.up ? "link down" : "link up",
            "change the address",
            fmt::format("all-multicast {}", turn(own.all_multicast)),
            fmt::format("promiscuous {}", turn(own.promiscuous)),
            fmt::format("assigned address {}", turn(own.assigned)),
            fmt::format("limits on VFs {}", turn(state_.capped)),
            "reset",
            "reset the card"};
        text = function_name(subject) + ": " + verbs.at(static_cast<size_t>(action.verb) - 1);
    }
    const std::array faults{"", "command", "every command from number", "allocation"};
    return step.fault == Fault::none
               ? text
               : fmt::format("{}, and {} {} fails", text,
                             faults.at(static_cast<size_t>(step.fault)), step.nth);
}

uint64_t World::digest() const {
    const Contents& card = state_.contents;
    uint64_t digest = mix(driver_digest(driver_.get()), card.digest);
    digest = mix(mix(digest, card.unicast_default.bits()), card.multicast_default.bits());
    for (const Qps& entry : card.entries) {
        digest = mix(digest, entry.bits());
    }
    for (size_t each = 0; each < state_.memberships.size(); ++each) {
        const Membership& membership = state_.memberships[each];
        digest = mix(digest, membership.active | state_.stock.holds(each) << 1 |
                                 membership.wait.state << 2 | membership.wait.cause << 4);
    }
    for (const Function& own : state_.functions) {
        digest = mix(digest, own.up | own.all_multicast << 1 | own.promiscuous << 2 |
                                 own.assigned << 3 | own.was_assigned << 4 | own.address << 5);
    }
    return mix(digest, state_.hosts_address << 1 | state_.capped);
}

void World::save(Snapshot& snapshot) const {
    const char* start = static_cast<const char*>(heap_start());
    snapshot.state = state_;
    snapshot.heap.assign(start, start + heap_bytes());
    snapshot.table = driver_.get();
}

void World::restore(const Snapshot& snapshot) {
    state_ = snapshot.state;
    std::memcpy(heap_start(), snapshot.heap.data(), snapshot.heap.size());
    // The driver that was in use is gone with the memory that it was in.
    static_cast<void>(driver_.release());
    driver_.reset(snapshot.table);
}

}  // namespace model
