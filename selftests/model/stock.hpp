// SPDX-License-Identifier: GPL-2.0-only
// What the stock driver would hold after the same calls: each join that found room when it came.
#pragma once

#include "model/scenario.hpp"

namespace model {

class Stock {
public:
    explicit Stock(const Scenario& scenario)
        : scenario_(&scenario),
          held_(scenario.joins.size()),
          members_(scenario.groups.size()),
          chain_lengths_(scenario.card.heads) {}

    bool holds(size_t join) const { return held_[join] != 0; }

    void attach(size_t join) {
        const driver_setup& card = scenario_->card;
        const size_t group = scenario_->joins[join].group;
        if (members_[group] == card.capacity) {
            return;
        }
        if (members_[group] == 0) {
            uint32_t& length = chain_lengths_[scenario_->groups[group].head];
            const bool needs_entry = card.dmfs || length != 0;
            if (needs_entry && used_ == card.overflow + (card.dmfs ? card.heads : 0)) {
                return;
            }
            used_ += needs_entry;
            ++length;
        }
        ++members_[group];
        held_[join] = 1;
    }

    void detach(size_t join) {
        const size_t group = scenario_->joins[join].group;
        if (holds(join) && --members_[group] == 0) {
            used_ -= --chain_lengths_[scenario_->groups[group].head] != 0 || scenario_->card.dmfs;
        }
        held_[join] = 0;
    }

private:
    const Scenario* scenario_;
    std::vector<uint8_t> held_;
    std::vector<uint32_t> members_;
    std::vector<uint32_t> chain_lengths_;
    uint32_t used_ = 0;
};

}  // namespace model
