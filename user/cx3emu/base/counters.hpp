// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

namespace cx3 {

// Things that happen in a healthy system.
#define CX3_STATISTICS(X) \
    X(tx_bytes)           \
    X(rx_bytes)           \
    X(tx_packets)         \
    X(rx_packets)         \
    X(interrupts)         \
    X(resets)             \
    X(function_resets)    \
    X(faults_injected)    \
    X(no_receive_posted)  \
    X(no_such_qp)         \
    X(retransmissions)    \
    X(multicast_filtered) \
    X(vlan_filtered)      \
    X(vlan_blocked)       \
    X(source_blocked)

// Things that a guest does wrong.
#define CX3_MISTAKES(X)    \
    X(bad_access_rights)   \
    X(bad_address_vector)  \
    X(bad_command_order)   \
    X(bad_dma_address)     \
    X(bad_doorbell)        \
    X(bad_index)           \
    X(bad_length)          \
    X(bad_mcg_count)       \
    X(bad_mcg_link)        \
    X(bad_memory_key)      \
    X(bad_mtt_entry)       \
    X(bad_object_state)    \
    X(bad_parameter)       \
    X(bad_pkey)            \
    X(bad_psn)             \
    X(bad_qkey)            \
    X(bad_qp_state)        \
    X(bad_register_access) \
    X(bad_registration)    \
    X(bad_request)         \
    X(bad_resize)          \
    X(bad_work_request)    \
    X(cq_overrun)          \
    X(eq_overrun)          \
    X(limit_exceeded)      \
    X(out_of_bounds)       \
    X(unknown_command)     \
    X(unmapped_icm)

#define CX3_ENUMERATOR(name) name,
enum class Statistic { CX3_STATISTICS(CX3_ENUMERATOR) kCount };
enum class Mistake { CX3_MISTAKES(CX3_ENUMERATOR) kCount };
#undef CX3_ENUMERATOR

// Abandons the command or work request at hand, which then gets the hardware's error reply.
struct GuestError {
    Mistake mistake;
    const char* what;
    uint64_t value;
};

inline void require(bool holds, Mistake mistake, const char* what, uint64_t value) {
    if (!holds) [[unlikely]] {
        throw GuestError{mistake, what, value};
    }
}

enum class Direction { kIn, kOut };

using Log = std::function<void(std::string_view line)>;

// A card's counters. They only ever grow, also across a reset.
class Counters {
public:
    explicit Counters(Log log) : log_(std::move(log)) {}

    void add(Statistic statistic, uint64_t amount = 1) {
        statistics_[static_cast<size_t>(statistic)] += amount;
    }
    void add_traffic(Direction direction, uint64_t bytes, uint64_t packets = 1) {
        add(direction == Direction::kIn ? Statistic::rx_bytes : Statistic::tx_bytes, bytes);
        add(direction == Direction::kIn ? Statistic::rx_packets : Statistic::tx_packets, packets);
    }
    // Counts a mistake and logs the first few of its kind. `where` names what was being done.
    void note(std::string_view where, const GuestError& error);

    uint64_t operator[](Statistic which) const { return statistics_[static_cast<size_t>(which)]; }
    uint64_t operator[](Mistake which) const { return mistakes_[static_cast<size_t>(which)]; }
    // A line "NAME VALUE" for each counter.
    std::string report() const;

private:
    Log log_;
    std::array<uint64_t, static_cast<size_t>(Statistic::kCount)> statistics_{};
    std::array<uint64_t, static_cast<size_t>(Mistake::kCount)> mistakes_{};
};

}  // namespace cx3
