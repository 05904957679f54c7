// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <utility>
#include <vector>

#include "cx3emu/base/counters.hpp"
#include "cx3emu/base/field.hpp"

namespace cx3 {

// The guest's RAM, by bus address. The map can change between two register accesses, so nobody
// keeps what at() returns for longer than that.
class GuestMemory {
public:
    struct Region {
        uint64_t address;
        Bytes bytes;
    };

    void set_regions(std::vector<Region> regions) { regions_ = std::move(regions); }

    Bytes at(uint64_t address, uint64_t length) const {
        for (const Region& region : regions_) {
            const uint64_t offset = address - region.address;
            if (offset < region.bytes.size() && length <= region.bytes.size() - offset) {
                return region.bytes.subspan(offset, length);
            }
        }
        throw GuestError{Mistake::bad_dma_address, "address outside RAM", address};
    }

    // A doorbell record: a counter that the driver keeps in its own memory.
    uint32_t read_record(uint64_t address) const { return Be32(0).get(at(address, 4)); }

    uint64_t size() const {
        uint64_t total = 0;
        for (const Region& region : regions_) {
            total += region.bytes.size();
        }
        return total;
    }

private:
    std::vector<Region> regions_;
};

}  // namespace cx3
