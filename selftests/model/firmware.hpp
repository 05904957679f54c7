// SPDX-License-Identifier: GPL-2.0-only
// The firmware's side of the table, in B0 and in DMFS. It shares no layout with the driver.
#pragma once

#include <algorithm>
#include <span>
#include <stdexcept>

#include "model/scenario.hpp"

namespace model {

// Something that must hold in every state does not.
struct Violation : std::runtime_error {
    explicit Violation(const std::string& text) : Violation(text, text) {}
    Violation(const std::string& text, std::string broken)
        : runtime_error(text), law(std::move(broken)) {}

    // The same for all violations of one sort.
    std::string law;
};

inline void require(bool holds, const char* otherwise) {
    if (!holds) {
        throw Violation(otherwise);
    }
}

// The QPs that a frame goes to.
class Qps {
public:
    void add(uint32_t qpn);
    bool has(uint32_t qpn) const { return (set_ >> qpn & 1) != 0; }
    uint32_t size() const { return static_cast<uint32_t>(__builtin_popcountll(set_)); }
    bool empty() const { return set_ == 0; }
    uint64_t bits() const { return set_; }

private:
    uint64_t set_ = 0;
};

// What the card holds, as it would find it.
struct Contents {
    // By group. One without members has no entry.
    std::vector<Qps> entries;
    // By head, in B0.
    std::vector<uint32_t> chain_lengths;
    // Overflow entries, or in DMFS matches.
    uint32_t used = 0;
    Qps unicast_default;
    Qps multicast_default;
    // Of the order of the chains.
    uint64_t digest = 0;
};

class Firmware {
public:
    explicit Firmware(const Scenario& scenario);

    int execute(uint16_t op, uint64_t in, uint32_t modifier, uint8_t op_modifier, uint64_t* out);
    void read(Contents& contents) const;
    const Qps& recipients(const Contents& contents, Cast cast, size_t group) const;

private:
    struct Entry {
        size_t group = kNone;
        uint32_t next = 0;
        std::array<uint8_t, 64> bytes{};
        Qps members;
    };
    struct Rule {
        uint64_t id;
        uint8_t type;
        size_t group;
        uint32_t qpn;
    };

    size_t group_of(std::span<const uint8_t> name, bool ethernet) const;
    Entry decode(const uint8_t* mailbox) const;
    int add_rule(const uint8_t* mailbox, uint64_t* id);
    void read_chain(uint32_t head, Contents& contents) const;

    const Scenario* scenario_;
    std::vector<Entry> entries_;
    std::array<Qps, 2> defaults_;
    std::vector<Rule> rules_;
    uint64_t last_id_ = 0;
};

constexpr uint64_t mix(uint64_t digest, uint64_t value) {
    digest = (digest ^ value) * 0xd6e8feb86659fd93;
    return digest ^ digest >> 32;
}

}  // namespace model
