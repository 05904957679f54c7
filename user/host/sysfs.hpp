// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace mcg {

// The small files of /sys and /proc. They come and go with drivers and processes, so one that
// cannot be read is absent, not an error. Paths are absolute, and are looked up under the root.
class Sysfs {
public:
    Sysfs() = default;
    explicit Sysfs(std::string root) : root_(std::move(root)) {}

    bool is_host() const { return root_.empty(); }
    std::string path(const std::string& absolute) const { return root_ + absolute; }
    bool exists(const std::string& file) const;
    std::optional<std::string> bytes(const std::string& file) const;
    // Without the final newline.
    std::optional<std::string> text(const std::string& file) const;
    std::optional<std::uint64_t> number(const std::string& file) const;
    // In bytes, from a line such as "Rss: 12 kB".
    std::optional<std::uint64_t> memory(const std::string& file, const std::string& name) const;
    // The last component of a symbolic link's target, or "".
    std::string link_name(const std::string& link) const;
    // Sorted.
    std::vector<std::string> names_in(const std::string& directory) const;

private:
    std::string root_;
};

}  // namespace mcg
