// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "cx3emu/base/settings.hpp"

namespace cx3 {

struct Options {
    struct CardOptions {
        int fd;
        Settings settings;
    };

    // Throws BadRequest.
    static Options parse(std::span<const std::string_view> arguments);

    bool help = false;
    int qtest_fd = -1;
    int control_fd = -1;  // optional
    std::vector<CardOptions> cards;
    int guests_fd = -1;  // optional
};

}  // namespace cx3
