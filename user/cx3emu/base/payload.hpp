// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <vector>

#include "cx3emu/base/field.hpp"

namespace cx3 {

// A message or a receive buffer as a list of pieces of memory. It owns none of them, so a message
// travels from the sender's pages to the receiver's with a single copy.
class Payload {
public:
    void clear() {
        pieces_.clear();
        size_ = 0;
    }
    void append(Bytes piece);
    // Appends bytes [offset, offset + length) of another payload, or as many of them as it has.
    void append(const Payload& other, uint64_t offset, uint64_t length);

    uint64_t size() const { return size_; }
    const std::vector<Bytes>& pieces() const { return pieces_; }

    // These copy as much as fits.
    void write(uint64_t offset, ConstBytes source) const;
    void write(uint64_t offset, const Payload& source) const;
    void read(uint64_t offset, Bytes target) const;

private:
    std::vector<Bytes> pieces_;
    uint64_t size_ = 0;
};

}  // namespace cx3
