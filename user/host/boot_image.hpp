// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

namespace mcg {

// By absolute path.
using FileContents = std::map<std::string, std::string>;

// The chosen files of an initramfs image, which is read as a stream and never unpacked to disk.
// Links are followed, and one that leads to no regular file gives an empty one.
// Absent if the image cannot be read.
std::optional<FileContents> read_boot_image(const std::string& image,
                                            const std::function<bool(const std::string&)>& chosen);

}  // namespace mcg
