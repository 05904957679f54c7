// SPDX-License-Identifier: GPL-2.0-only
#include "cx3emu/datapath/memory_keys.hpp"

#include <bit>

namespace cx3 {
namespace {

namespace mpt {
constexpr Be32 kFlags(0x00);
constexpr Be32 kStatus = kFlags.bits(31, 28);
constexpr Be32 kRights = kFlags.bits(14, 10);
constexpr Be32 kPhysical = kFlags.bit(9);
constexpr Be32 kIsRegion = kFlags.bit(8);
constexpr Be32 kKey(0x08);
constexpr Be32 kPd = Be32(0x0c).bits(23, 0);
constexpr Be32 kRemoteInvalidate = Be32(0x0c).bit(24);
constexpr Be32 kLocalInvalidate = Be32(0x0c).bit(25);
constexpr Be32 kFastRegister = Be32(0x0c).bit(27);
constexpr Be64 kStart(0x10);
constexpr Be64 kLength(0x18);
constexpr Be64 kPageList = Be64(0x2c).bits(39, 0);
constexpr Be32 kPageListSize(0x34);
constexpr Be32 kPageShift(0x38);

enum Status : uint32_t { kValid = 0x0, kFree = 0x3, kDriverOwns = 0xf };
}  // namespace mpt

namespace fast_registration {
constexpr Be32 kRights = Be32(0x00).bits(31, 27);
constexpr Be32 kKey(0x04);
constexpr Be64 kPages(0x08);
constexpr Be64 kStart(0x10);
constexpr Be64 kLength(0x18);
constexpr Be32 kPageShift(0x24);
}  // namespace fast_registration

// A key's low byte is a tag and the rest an index. An entry holds them the other way round.
uint32_t stored_form(uint32_t key) {
    return std::rotr(key, 8);
}

// Fresh ICM is zero, which would read as valid were it not that no region has those flags.
bool card_owns(ConstBytes entry) {
    return mpt::kStatus.get(entry) != mpt::kDriverOwns && mpt::kIsRegion.is_set(entry);
}

unsigned checked_page_shift(uint32_t shift, Mistake mistake) {
    require(shift >= limits::kLogMinPageSize && shift <= limits::kLogMaxPageSize, mistake,
            "page size of a region", shift);
    return shift;
}

}  // namespace

Bytes MemoryKeys::slot(uint32_t key) const {
    // The driver sets index bits above the table's size when it reuses an entry.
    const uint32_t index = (key >> 8) & (table_.entries() - 1);
    require(board_.icm.is_mapped(table_.base + uint64_t{index} * table_.entry_size),
            Mistake::bad_memory_key, "no such key", key);
    return table_.entry(board_.icm, index);
}

void MemoryKeys::take(FunctionNumber owner, uint32_t index, Entry entry) {
    const Bytes target = table_.entry(board_.icm, index);
    require(!card_owns(target), Mistake::bad_object_state, "key already in use", index);
    require(mpt::kIsRegion.is_set(entry), Mistake::bad_parameter, "memory window", index);
    mpt::kPd.set(entry, marked_domain(owner, mpt::kPd.get(entry)));
    if (mpt::kStatus.get(entry) != mpt::kFree) {
        mpt::kStatus.set(entry, mpt::kValid);
    }
    write_bytes(target, 0, entry);
}

MemoryKeys::Entry MemoryKeys::query(uint32_t index) const {
    const auto entry = read_array<Entry>(table_.entry(board_.icm, index));
    require(card_owns(entry), Mistake::bad_object_state, "key not in use", index);
    return entry;
}

void MemoryKeys::give_back(uint32_t index) {
    query(index);
    mpt::kStatus.set(table_.entry(board_.icm, index), mpt::kDriverOwns);
}

void MemoryKeys::translate(Segment segment, Domain domain, Access access, Payload& payload) const {
    if (segment.length == 0) {
        return;
    }
    const Mtt pages = mtt_.of(domain.function);
    const bool local = access == Access::kLocalRead || access == Access::kLocalWrite;
    if (local && segment.key == domain.reserved_lkey) {
        payload.append(pages.memory().at(segment.address, segment.length));
        return;
    }

    const auto entry = read_array<Entry>(slot(segment.key));
    require(card_owns(entry) && mpt::kStatus.get(entry) == mpt::kValid &&
                mpt::kKey.get(entry) == stored_form(segment.key),
            Mistake::bad_memory_key, "no such key", segment.key);
    require(mpt::kPd.get(entry) == domain.pd, Mistake::bad_memory_key,
            "key of another protection domain", segment.key);
    const auto needed = static_cast<uint32_t>(access);
    require((mpt::kFlags.get(entry) & needed) == needed, Mistake::bad_access_rights,
            "the region does not allow this", segment.key);

    const uint64_t start = mpt::kStart.get(entry);
    const uint64_t length = mpt::kLength.get(entry);
    require(segment.address >= start && segment.length <= length &&
                segment.address - start <= length - segment.length,
            Mistake::out_of_bounds, "address outside the region", segment.address);
    if (mpt::kPhysical.is_set(entry)) {
        payload.append(pages.memory().at(segment.address, segment.length));
        return;
    }

    const unsigned shift = checked_page_shift(mpt::kPageShift.get(entry), Mistake::bad_memory_key);
    const uint64_t list = mpt::kPageList.get(entry);
    const uint64_t offset = segment.address - (start >> shift << shift);
    for (uint64_t done = 0; done < segment.length;) {
        const Bytes piece = pages.resolve(list, shift, offset + done, segment.length - done);
        payload.append(piece);
        done += piece.size();
    }
}

void MemoryKeys::fast_register(ConstBytes request, Domain domain) {
    namespace wqe = fast_registration;
    constexpr uint64_t kMaxPages = 512;
    const uint32_t key = wqe::kKey.get(request);
    const Bytes target = slot(key);
    auto entry = read_array<Entry>(target);
    require(card_owns(entry) && mpt::kFastRegister.is_set(entry) &&
                mpt::kStatus.get(entry) == mpt::kFree && mpt::kPd.get(entry) == domain.pd &&
                (mpt::kKey.get(entry) & k24Bits) == key >> 8,
            Mistake::bad_registration, "not a free key for fast registration", key);

    const unsigned shift =
        checked_page_shift(wqe::kPageShift.get(request), Mistake::bad_registration);
    const uint64_t start = wqe::kStart.get(request);
    const uint64_t length = wqe::kLength.get(request);
    const uint64_t page_mask = (uint64_t{1} << shift) - 1;
    const uint64_t pages = ((start & page_mask) + length + page_mask) >> shift;
    require(length <= kMaxPages << shift && pages <= mpt::kPageListSize.get(entry),
            Mistake::bad_registration, "more pages than the key has room for", length);

    for (uint64_t i = 0; i < pages; ++i) {
        const uint64_t source = wqe::kPages.get(request) + i * limits::kMttEntrySize;
        Be64(0).copy(mtt_.entry(mpt::kPageList.get(entry), i),
                     board_.memory_of(domain.function).at(source, limits::kMttEntrySize));
    }
    mpt::kStatus.set(entry, mpt::kValid);
    mpt::kRights.set(entry, wqe::kRights.get(request));
    mpt::kKey.set(entry, stored_form(key));
    mpt::kStart.set(entry, start);
    mpt::kLength.set(entry, length);
    mpt::kPageShift.set(entry, shift);
    write_bytes(target, 0, entry);
}

void MemoryKeys::invalidate(uint32_t key, Domain domain, bool by_peer) {
    const Bytes target = slot(key);
    const auto entry = read_array<Entry>(target);
    // A free key has no tag yet to compare.
    const uint32_t compared = mpt::kStatus.get(entry) == mpt::kFree ? k24Bits : ~uint32_t{0};
    require(card_owns(entry) && ((mpt::kKey.get(entry) ^ stored_form(key)) & compared) == 0 &&
                mpt::kPd.get(entry) == domain.pd &&
                (by_peer ? mpt::kRemoteInvalidate : mpt::kLocalInvalidate).is_set(entry),
            Mistake::bad_memory_key, "this key cannot be invalidated", key);
    mpt::kStatus.set(target, mpt::kFree);
}

}  // namespace cx3
