// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <functional>
#include <map>
#include <utility>

#include "cx3emu/base/counters.hpp"
#include "cx3emu/base/guest_memory.hpp"
#include "cx3emu/base/settings.hpp"
#include "cx3emu/base/timers.hpp"
#include "cx3emu/datapath/function_number.hpp"
#include "cx3emu/datapath/icm.hpp"
#include "cx3emu/fabric/node.hpp"

namespace cx3 {

// The parts of a card that exist whether or not a driver has opened it.
struct Board {
    Board(Timers& clock, Fabric& fabric, unsigned index, Settings initial, Log log)
        : timers(clock),
          settings(std::move(initial)),
          counters(std::move(log)),
          node(fabric, index) {}

    // Counts one occurrence on a fault's trigger.
    bool inject(Trigger& trigger) {
        const bool fires = trigger.fires();
        counters.add(Statistic::faults_injected, fires ? 1 : 0);
        return fires;
    }

    // Where a function's queues and buffers are. ICM and mailboxes are always the host's.
    const GuestMemory& memory_of(FunctionNumber function) const {
        const auto passed = passed_memory.find(function);
        return passed == passed_memory.end() ? memory : passed->second;
    }

    Timers& timers;
    Settings settings;
    Counters counters;
    GuestMemory memory;
    std::map<FunctionNumber, GuestMemory> passed_memory;  // of VFs in other machines
    Icm icm{memory};
    Node node;
    std::function<void(FunctionNumber, unsigned vector)> interrupt;
};

}  // namespace cx3
