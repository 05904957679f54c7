// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/file_descriptor.hpp"

namespace mcg {

// A small configuration file that is only ever replaced whole. A kill, a full disk or a power cut
// leaves either the old content or the new. Failures throw unavailable.
class OwnedFile {
public:
    OwnedFile(std::string directory, std::string name)
        : directory_(std::move(directory)), name_(std::move(name)) {}

    std::string path() const { return directory_ + "/" + name_; }
    // Absent if there is no such file.
    std::optional<std::string> read() const;

    // Creates the directory, and keeps other writers out until this object is gone. Call it
    // before the read() on which a change is based.
    void lock();
    void replace(std::string_view content);
    void remove();

private:
    void sync_directory() const;

    std::string directory_;
    std::string name_;
    FileDescriptor locked_;
};

}  // namespace mcg
