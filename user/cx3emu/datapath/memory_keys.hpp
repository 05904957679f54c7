// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <array>
#include <optional>

#include "cx3emu/base/payload.hpp"
#include "cx3emu/datapath/limits.hpp"
#include "cx3emu/datapath/mtt.hpp"

namespace cx3 {

// The values are the permission bits of a memory protection table entry.
enum class Access : uint32_t {
    kLocalRead = 0,  // always granted
    kLocalWrite = 1 << 11,
    kRemoteRead = 1 << 12,
    kRemoteWrite = 1 << 13,
    kAtomic = 1 << 14,
};

// Who is using a key.
struct Domain {
    FunctionNumber function = FunctionNumber::kHost;
    uint32_t pd = 0;
    std::optional<uint32_t> reserved_lkey;  // which stands for all of memory
};

struct Segment {
    uint32_t key = 0;
    uint64_t address = 0;
    uint64_t length = 0;
};

constexpr size_t kSegmentSize = 16;

// A scatter or gather element of a work request.
inline Segment read_segment(ConstBytes bytes) {
    return {Be32(4).get(bytes), Be64(8).get(bytes), Be32(0).bits(30, 0).get(bytes)};
}

// The memory protection table. It lives in ICM, since the driver edits an entry there to register
// a region anew.
class MemoryKeys {
public:
    using Entry = std::array<uint8_t, limits::kMptEntrySize>;
    static constexpr size_t kFastRegisterSize = 48;

    MemoryKeys(const Board& board, const Mtt& mtt, IcmTable table)
        : board_(board), mtt_(mtt), table_(table) {}

    void take(FunctionNumber owner, uint32_t index, Entry entry);
    Entry query(uint32_t index) const;
    void give_back(uint32_t index);

    // Checks key, domain, rights and bounds, and appends the segment's memory to `payload`.
    void translate(Segment segment, Domain domain, Access access, Payload& payload) const;
    // `request` is the fast registration segment of a work request.
    void fast_register(ConstBytes request, Domain domain);
    void invalidate(uint32_t key, Domain domain, bool by_peer);

private:
    Bytes slot(uint32_t key) const;

    const Board& board_;
    const Mtt& mtt_;
    IcmTable table_;
};

}  // namespace cx3
