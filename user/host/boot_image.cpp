// SPDX-License-Identifier: GPL-2.0-only
#include "host/boot_image.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>

#include <array>
#include <filesystem>
#include <memory>
#include <set>

#include "base/file_descriptor.hpp"

namespace mcg {
namespace {

using FileChoice = std::function<bool(const std::string&)>;

struct ImageMembers {
    FileContents files;                        // the chosen ones
    std::map<std::string, std::string> links;  // all of them, hard and symbolic
};

std::string absolute_in_image(const char* name) {
    return (std::filesystem::path("/") / name).lexically_normal();
}

bool add_member(archive* reader, archive_entry* entry, const FileChoice& chosen,
                ImageMembers& members) {
    constexpr la_int64_t kLargest = 256 << 20;
    if (archive_entry_pathname(entry) == nullptr) {
        return false;
    }
    std::string name = absolute_in_image(archive_entry_pathname(entry));
    members.links.erase(name);
    if (const char* target = archive_entry_symlink(entry)) {
        members.links[name] = target;
        return true;
    }
    // The content comes with the last of a file's names, and is kept under the first.
    if (const char* first = archive_entry_hardlink(entry)) {
        members.links[name] = absolute_in_image(first);
        name = absolute_in_image(first);
    }
    const la_int64_t size = archive_entry_size(entry);
    if (archive_entry_filetype(entry) != AE_IFREG || !chosen(name)) {
        return true;
    }
    if (size > kLargest) {
        return false;
    }
    std::string& content = members.files[name] = std::string(size, '\0');
    return archive_read_data(reader, content.data(), content.size()) == size;
}

std::optional<off_t> next_archive(const FileDescriptor& image, off_t offset) {
    std::array<char, 4096> block{};
    for (ssize_t got = 0; (got = pread(image.get(), block.data(), block.size(), offset)) > 0;) {
        const std::size_t padding = std::string_view(block.data(), got).find_first_not_of('\0');
        if (padding != std::string_view::npos) {
            return offset + static_cast<off_t>(padding);
        }
        offset += got;
    }
    return std::nullopt;
}

// initramfs-tools and dracut write any number of plain cpio archives, with zeros between them,
// and then one that may be compressed.
std::optional<ImageMembers> read_members(const FileDescriptor& image, const FileChoice& chosen) {
    constexpr std::size_t kBlockSize = 64 << 10;
    ImageMembers members;
    for (std::optional<off_t> start = 0; start;) {
        const std::unique_ptr<archive, decltype(&archive_read_free)> reader(archive_read_new(),
                                                                            archive_read_free);
        archive_read_support_filter_all(reader.get());
        archive_read_support_format_cpio(reader.get());
        lseek(image.get(), *start, SEEK_SET);
        if (archive_read_open_fd(reader.get(), image.get(), kBlockSize) != ARCHIVE_OK) {
            return std::nullopt;
        }
        archive_entry* entry = nullptr;
        int status = ARCHIVE_OK;
        while ((status = archive_read_next_header(reader.get(), &entry)) != ARCHIVE_EOF) {
            if (status != ARCHIVE_OK || !add_member(reader.get(), entry, chosen, members)) {
                return std::nullopt;
            }
        }
        start = archive_filter_code(reader.get(), 0) == ARCHIVE_FILTER_NONE
                    ? next_archive(image, *start + archive_filter_bytes(reader.get(), 0))
                    : std::nullopt;
    }
    return members;
}

std::string followed(const ImageMembers& members, const std::string& name) {
    constexpr int kMostLinks = 40;
    std::filesystem::path path = name;
    for (int hops = 0; hops < kMostLinks; ++hops) {
        std::filesystem::path next;
        bool has_link = false;
        for (const std::filesystem::path& part : path) {
            next /= part;
            const auto link = members.links.find(next.lexically_normal());
            if (!has_link && link != members.links.end()) {
                next = next.parent_path() / link->second;
                has_link = true;
            }
        }
        if (!has_link) {
            break;
        }
        path = next;
    }
    return path.lexically_normal();
}

}  // namespace

std::optional<FileContents> read_boot_image(const std::string& image, const FileChoice& chosen) {
    const FileDescriptor file(open(image.c_str(), O_RDONLY | O_CLOEXEC));
    auto members = file ? read_members(file, chosen) : std::nullopt;
    if (!members) {
        return std::nullopt;
    }
    FileContents found = std::move(members->files);
    std::map<std::string, std::string> targets;
    std::set<std::string> unread;
    for (const auto& link : members->links) {
        if (chosen(link.first)) {
            const std::string& target = targets[link.first] = followed(*members, link.first);
            if (!found.contains(target)) {
                unread.insert(target);
            }
        }
    }
    // A link may come after its target, so those take a second pass.
    FileContents others;
    if (!unread.empty()) {
        members =
            read_members(file, [&](const std::string& name) { return unread.contains(name); });
        if (!members) {
            return std::nullopt;
        }
        others = std::move(members->files);
    }
    for (const auto& [name, target] : targets) {
        found[name] = unread.contains(target) ? others[target] : found[target];
    }
    return found;
}

}  // namespace mcg
