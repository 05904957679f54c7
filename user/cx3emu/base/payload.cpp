// SPDX-License-Identifier: GPL-2.0-only
#include "cx3emu/base/payload.hpp"

#include <algorithm>

namespace cx3 {
namespace {

// Hands out the bytes of a list of pieces in order.
class Cursor {
public:
    Cursor(const std::vector<Bytes>& pieces, uint64_t offset) : rest_(pieces) {
        for (Bytes part; !(part = take(offset)).empty();) {
            offset -= part.size();
        }
    }

    // The next contiguous bytes, at most `limit` of them. Empty at the end.
    Bytes take(uint64_t limit) {
        if (current_.empty() && !rest_.empty()) {
            current_ = rest_.front();
            rest_ = rest_.subspan(1);
        }
        const Bytes part = current_.first(std::min<uint64_t>(limit, current_.size()));
        current_ = current_.subspan(part.size());
        return part;
    }

    void put(ConstBytes source) {
        for (Bytes part; !(part = take(source.size())).empty();) {
            // A guest may send from the very buffer that it receives into.
            std::memmove(part.data(), source.data(), part.size());
            source = source.subspan(part.size());
        }
    }

private:
    std::span<const Bytes> rest_;
    Bytes current_;
};

}  // namespace

void Payload::append(Bytes piece) {
    if (piece.empty()) {
        return;
    }
    size_ += piece.size();
    if (!pieces_.empty() && pieces_.back().data() + pieces_.back().size() == piece.data()) {
        pieces_.back() = {pieces_.back().data(), pieces_.back().size() + piece.size()};
    } else {
        pieces_.push_back(piece);
    }
}

void Payload::append(const Payload& other, uint64_t offset, uint64_t length) {
    Cursor cursor(other.pieces_, offset);
    for (Bytes part; !(part = cursor.take(length)).empty(); length -= part.size()) {
        append(part);
    }
}

void Payload::write(uint64_t offset, ConstBytes source) const {
    Cursor(pieces_, offset).put(source);
}

void Payload::write(uint64_t offset, const Payload& source) const {
    Cursor cursor(pieces_, offset);
    for (const Bytes piece : source.pieces_) {
        cursor.put(piece);
    }
}

void Payload::read(uint64_t offset, Bytes target) const {
    Cursor cursor(pieces_, offset);
    for (Bytes part; !(part = cursor.take(target.size())).empty();) {
        std::memmove(target.data(), part.data(), part.size());
        target = target.subspan(part.size());
    }
}

}  // namespace cx3
