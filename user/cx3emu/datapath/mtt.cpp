// SPDX-License-Identifier: GPL-2.0-only
#include "cx3emu/datapath/mtt.hpp"

#include <algorithm>

#include "cx3emu/datapath/limits.hpp"

namespace cx3 {

Bytes Mtt::entry(uint64_t list, uint64_t index) const {
    return board_->icm.at(base_ + list + index * limits::kMttEntrySize, limits::kMttEntrySize);
}

Bytes Mtt::resolve(uint64_t list, unsigned page_shift, uint64_t offset, uint64_t length) const {
    constexpr uint64_t kPresent = 1;
    constexpr uint64_t kFlags = 7;
    const uint64_t page = Be64(0).get(entry(list, offset >> page_shift));
    require((page & kPresent) != 0, Mistake::bad_mtt_entry, "page not present", list);

    const uint64_t page_size = uint64_t{1} << page_shift;
    const uint64_t within = offset & (page_size - 1);
    return memory().at((page & ~kFlags) + within, std::min(length, page_size - within));
}

}  // namespace cx3
