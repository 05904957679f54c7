// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <unordered_map>

#include "cx3emu/base/guest_memory.hpp"

namespace cx3 {

// Interconnect context memory: the card's own address space, backed by pages that the driver lends.
class Icm {
public:
    static constexpr unsigned kPageShift = 12;
    static constexpr uint64_t kPageSize = uint64_t{1} << kPageShift;
    static constexpr uint64_t kSize = uint64_t{1} << 52;

    explicit Icm(const GuestMemory& memory) : memory_(memory) {}

    void map(uint64_t address, uint64_t bus_address, uint64_t pages);
    // Pages that are not mapped are passed over: the driver unmaps more than it mapped.
    void unmap(uint64_t address, uint64_t pages);
    void clear() { pages_.clear(); }

    bool is_mapped(uint64_t address) const { return pages_.contains(address >> kPageShift); }
    uint64_t mapped_bytes() const { return pages_.size() * kPageSize; }
    // The bytes must lie in one page, as every aligned table entry does.
    Bytes at(uint64_t address, uint64_t length) const;

private:
    const GuestMemory& memory_;
    std::unordered_map<uint64_t, uint64_t> pages_;  // page number to bus address
};

// An array of equal entries in ICM.
struct IcmTable {
    uint64_t base = 0;
    unsigned log_entries = 0;
    uint32_t entry_size = 0;

    uint32_t entries() const { return uint32_t{1} << log_entries; }
    uint64_t bytes() const { return uint64_t{entry_size} << log_entries; }
    Bytes entry(const Icm& icm, uint64_t index) const {
        require(index < entries(), Mistake::bad_index, "index beyond the table", index);
        return icm.at(base + index * entry_size, entry_size);
    }
};

}  // namespace cx3
