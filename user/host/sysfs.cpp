// SPDX-License-Identifier: GPL-2.0-only
#include "host/sysfs.hpp"

#include <fcntl.h>
#include <re2/re2.h>

#include <algorithm>
#include <filesystem>

#include "base/file_descriptor.hpp"
#include "base/strings.hpp"

namespace mcg {

bool Sysfs::exists(const std::string& file) const {
    return access(path(file).c_str(), F_OK) == 0;
}

std::optional<std::string> Sysfs::bytes(const std::string& file) const {
    return FileDescriptor(open(path(file).c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)).read_all();
}

std::optional<std::string> Sysfs::text(const std::string& file) const {
    auto content = bytes(file);
    if (content && content->ends_with('\n')) {
        content->pop_back();
    }
    return content;
}

std::optional<std::uint64_t> Sysfs::number(const std::string& file) const {
    return parse_unsigned(text(file).value_or(""));
}

std::optional<std::uint64_t> Sysfs::memory(const std::string& file, const std::string& name) const {
    std::uint64_t kibibytes = 0;
    const bool found =
        RE2::PartialMatch(text(file).value_or(""), "\\b" + name + R"(: *(\d+))", &kibibytes);
    return found ? std::optional(kibibytes * 1024) : std::nullopt;
}

std::string Sysfs::link_name(const std::string& link) const {
    std::error_code absent;
    return std::filesystem::read_symlink(path(link), absent).filename();
}

std::vector<std::string> Sysfs::names_in(const std::string& directory) const {
    std::vector<std::string> names;
    std::error_code gone;
    for (std::filesystem::directory_iterator each(path(directory), gone), end; each != end;
         each.increment(gone)) {
        names.push_back(each->path().filename());
    }
    std::ranges::sort(names);
    return names;
}

}  // namespace mcg
