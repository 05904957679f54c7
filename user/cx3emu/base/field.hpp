// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

namespace cx3 {

using Bytes = std::span<uint8_t>;
using ConstBytes = std::span<const uint8_t>;

// A big-endian word at a fixed offset in a record of the card, or some bits of that word.
template <typename Word>
class Field {
public:
    constexpr explicit Field(size_t offset) : offset_(offset) {}

    // Bits high to low, inclusive. Bit 0 is the word's least significant.
    constexpr Field bits(unsigned high, unsigned low) const {
        Field part(offset_);
        part.shift_ = low;
        part.mask_ = ~uint64_t{0} >> (63 - (high - low));
        return part;
    }
    constexpr Field bit(unsigned position) const { return bits(position, position); }

    Word get(ConstBytes record) const { return static_cast<Word>(load(record) >> shift_ & mask_); }
    bool is_set(ConstBytes record) const { return get(record) != 0; }

    void set(Bytes record, uint64_t value) const {
        const uint64_t others = load(record) & ~(mask_ << shift_);
        const Word word = swap(static_cast<Word>(others | (value & mask_) << shift_));
        std::memcpy(record.subspan(offset_, sizeof word).data(), &word, sizeof word);
    }
    void copy(Bytes to, ConstBytes from) const { set(to, get(from)); }

private:
    static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);
    static Word swap(Word word) {
        return static_cast<Word>(__builtin_bswap64(word) >> (64 - 8 * sizeof word));
    }
    uint64_t load(ConstBytes record) const {
        Word word;
        std::memcpy(&word, record.subspan(offset_, sizeof word).data(), sizeof word);
        return swap(word);
    }

    size_t offset_;
    unsigned shift_ = 0;
    uint64_t mask_ = static_cast<Word>(~Word{0});
};

using Byte = Field<uint8_t>;
using Be16 = Field<uint16_t>;
using Be32 = Field<uint32_t>;
using Be64 = Field<uint64_t>;

// Fills an array from a record.
template <typename Array>
Array read_array(ConstBytes record, size_t offset = 0) {
    Array array;
    std::memcpy(array.data(), record.subspan(offset, array.size()).data(), array.size());
    return array;
}

inline void write_bytes(Bytes record, size_t offset, ConstBytes bytes) {
    std::memcpy(record.subspan(offset, bytes.size()).data(), bytes.data(), bytes.size());
}

// Queue numbers, sequence numbers and ring indices are 24 bits wide.
constexpr uint32_t k24Bits = 0xffffff;

}  // namespace cx3
