// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include "cx3emu/datapath/board.hpp"

namespace cx3 {

// The memory translation table: lists of page addresses, which the driver writes straight into ICM.
class Mtt {
public:
    Mtt(const Board& board, uint64_t base) : board_(&board), base_(base) {}

    // The same table, for a function whose lists point into its own memory.
    Mtt of(FunctionNumber function) const {
        Mtt view = *this;
        view.function_ = function;
        return view;
    }
    const GuestMemory& memory() const { return board_->memory_of(function_); }

    // `list` is the byte offset of a page list in the table.
    Bytes entry(uint64_t list, uint64_t index) const;
    // The memory at `offset` in a list's pages: `length` bytes, or fewer if the page ends first.
    Bytes resolve(uint64_t list, unsigned page_shift, uint64_t offset, uint64_t length) const;

private:
    const Board* board_;
    uint64_t base_;
    FunctionNumber function_ = FunctionNumber::kHost;
};

}  // namespace cx3
