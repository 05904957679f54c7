// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>
#include <limits>
#include <map>

namespace cx3 {

// Picks occurrences of something by their number, counted from now.
class Trigger {
public:
    Trigger() = default;
    // With n == 0 these never fire.
    static Trigger nth(uint64_t n, uint64_t count = 1) { return {n, 1, count}; }
    static Trigger every(uint64_t n) { return {n, n, std::numeric_limits<uint64_t>::max()}; }

    // Counts one occurrence.
    bool fires() {
        if (wait_ == 0 || left_ == 0 || --wait_ > 0) {
            return false;
        }
        wait_ = period_;
        --left_;
        return true;
    }

private:
    Trigger(uint64_t wait, uint64_t period, uint64_t left)
        : wait_(wait), period_(period), left_(left) {}

    uint64_t wait_ = 0;
    uint64_t period_ = 0;
    uint64_t left_ = 0;
};

struct CommandFaults {
    Trigger fail;
    Trigger fail_every;
    Trigger time_out;
};

enum class Corruption { kLastByte, kFirstByte, kLength };

struct Faults {
    static constexpr uint16_t kAnyCommand = 0xffff;  // an opcode has only twelve bits

    std::map<uint16_t, CommandFaults> commands;  // by opcode
    Trigger alter_entry;
    Trigger overstate_count;
    Trigger drop_completion;
    Trigger duplicate_completion;
    Trigger corrupt_completion;
    Corruption corruption = Corruption::kLastByte;
};

// What --card and the control channel can set. A reset of the card leaves it alone.
struct Settings {
    // Reported, not enforced. Zero leaves the field unset.
    uint64_t max_qp_per_mcg = 1024;
    uint64_t max_mcgs = 1 << 17;
    // Enforced. Zero is no limit.
    uint64_t max_icm_bytes = 0;
    uint64_t max_mcg_table_bytes = 0;
    uint64_t hash_heads = 0;
    uint64_t max_flows = 0;

    // These two take effect at the next reset.
    bool ethernet = false;
    bool ports_start_active = true;

    bool dmfs = false;
    bool a0_steering = false;
    // Fixed when the card is made, since it decides what QEMU sees in the slot.
    unsigned vfs = 0;
    bool inert_multicast_filter = false;
    bool drop_deliveries = false;
    bool ignore_vf_reset = false;
    Faults faults;
};

}  // namespace cx3
