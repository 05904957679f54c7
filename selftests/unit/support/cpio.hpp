// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <string>
#include <vector>

namespace mcg {

struct CpioMember {
    std::string name;
    std::string content;
    std::string target;    // of a symbolic link
    int shared_inode = 0;  // of one of a pair of hard links
};

// An archive in the initramfs's format. The compressor has libarchive's name for it.
std::string cpio_of(const std::vector<CpioMember>& members, const std::string& compressor = "none");

}  // namespace mcg
