// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <fcntl.h>

#include <cerrno>
#include <string>

#include "base/file_descriptor.hpp"

namespace mcg {

// Writes a line to a file of /sys or /proc, and returns an errno.
inline int write_kernel_file(const std::string& path, const std::string& text) {
    const FileDescriptor file(open(path.c_str(), O_WRONLY | O_CLOEXEC | O_TRUNC));
    const std::string line = text + "\n";
    return file && write(file.get(), line.data(), line.size()) >= 0 ? 0 : errno;
}

}  // namespace mcg
