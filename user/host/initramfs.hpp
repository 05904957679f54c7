// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "host/sysfs.hpp"

namespace mcg {

// A kernel's initramfs. It carries its own copy of modprobe.d and often of the driver,
// so a change on disk has no effect at boot until the image is rebuilt.
class Initramfs {
public:
    // Those in /boot of the installed kernels, with the running kernel's first. A root with no
    // running kernel starts with its last image by name.
    static std::vector<Initramfs> find_all(const Sysfs& root);
    // The running kernel's.
    static std::optional<Initramfs> find(const Sysfs& root);

    const std::string& image() const { return image_; }
    // By the files' times alone, which costs nothing: whether the module or modprobe.d has been
    // touched since the image was built.
    bool may_be_stale(const std::string& module, const Sysfs& root) const;

    struct Comparison {
        bool holds_module = false;
        std::string difference;  // empty if it would load the module as the system does
    };
    // Reads the whole image, which may take a second. Absent if it cannot be read.
    std::optional<Comparison> compare(const std::string& module, const Sysfs& root) const;

    std::vector<std::string> rebuild_command() const;
    // Throws if the tool is missing, fails, or leaves the image as it was.
    void rebuild() const;

private:
    enum class Tool { initramfs_tools, dracut };

    bool is_older_than(const std::string& path) const;

    std::string image_;
    std::string release_;
    Tool tool_ = Tool::initramfs_tools;
};

}  // namespace mcg
