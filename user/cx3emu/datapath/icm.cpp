// SPDX-License-Identifier: GPL-2.0-only
#include "cx3emu/datapath/icm.hpp"

namespace cx3 {

void Icm::map(uint64_t address, uint64_t bus_address, uint64_t pages) {
    for (uint64_t i = 0; i < pages; ++i) {
        pages_[(address >> kPageShift) + i] = bus_address + i * kPageSize;
    }
}

void Icm::unmap(uint64_t address, uint64_t pages) {
    const uint64_t first = address >> kPageShift;
    if (pages > pages_.size()) {
        std::erase_if(pages_, [&](const auto& page) { return page.first - first < pages; });
        return;
    }
    for (uint64_t i = 0; i < pages; ++i) {
        pages_.erase(first + i);
    }
}

Bytes Icm::at(uint64_t address, uint64_t length) const {
    const uint64_t offset = address % kPageSize;
    const auto page = pages_.find(address >> kPageShift);
    require(page != pages_.end() && length <= kPageSize - offset, Mistake::unmapped_icm,
            "no page at this ICM address", address);
    return memory_.at(page->second + offset, length);
}

}  // namespace cx3
