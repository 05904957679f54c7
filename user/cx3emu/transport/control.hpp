// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cx3emu/pci/card.hpp"

namespace cx3 {

// The language of the control channel, through which tests set switches and read counters.
class Control {
public:
    static constexpr size_t kLongestRequest = 4096;

    // Cards are numbered in this order. Their present settings are what `defaults` returns to.
    void add(Card& card);
    // Takes any piece of the stream, and answers each request that it completes.
    std::string feed(std::string_view input);

private:
    struct Controlled {
        Card* card;
        Settings defaults;
    };

    std::string answer(std::string_view request);

    std::vector<Controlled> cards_;
    std::string line_;
};

}  // namespace cx3
