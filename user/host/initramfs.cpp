// SPDX-License-Identifier: GPL-2.0-only
#include "host/initramfs.hpp"

#include <sys/stat.h>

#include <tuple>

#include "base/error.hpp"
#include "base/strings.hpp"
#include "base/subprocess.hpp"
#include "host/modprobe.hpp"

namespace mcg {

std::vector<Initramfs> Initramfs::find_all(const Sysfs& root) {
    struct Naming {
        std::string_view prefix;
        std::string_view suffix;
        Tool tool;
    };
    // Debian's dracut keeps Debian's names.
    const bool only_dracut = !find_program("update-initramfs") && find_program("dracut");
    const Naming namings[] = {
        {"initrd.img-", "", only_dracut ? Tool::dracut : Tool::initramfs_tools},
        {"initramfs-", ".img", Tool::dracut},
        {"initrd-", "", Tool::dracut},
    };
    const std::string running = kernel_release(root);
    std::vector<Initramfs> found;
    for (const std::string& name : root.names_in("/boot")) {
        for (const auto& [prefix, suffix, tool] : namings) {
            if (!name.starts_with(prefix) || !name.ends_with(suffix)) {
                continue;
            }
            Initramfs candidate;
            candidate.image_ = root.path("/boot/" + name);
            candidate.release_ =
                name.substr(prefix.size(), name.size() - prefix.size() - suffix.size());
            candidate.tool_ = tool;
            if (running.empty() || candidate.release_ == running) {
                found.insert(found.begin(), candidate);
            } else if (root.exists("/lib/modules/" + candidate.release_ + "/modules.dep")) {
                found.push_back(candidate);
            }
        }
    }
    return found;
}

std::optional<Initramfs> Initramfs::find(const Sysfs& root) {
    const std::vector<Initramfs> all = find_all(root);
    const std::string running = kernel_release(root);
    const bool has_one = !all.empty() && (running.empty() || all.front().release_ == running);
    return has_one ? std::optional(all.front()) : std::nullopt;
}

bool Initramfs::is_older_than(const std::string& path) const {
    struct stat image {};
    struct stat other {};
    // A copied or unpacked file keeps an old mtime. Its ctime tells when it arrived.
    return stat(image_.c_str(), &image) == 0 && stat(path.c_str(), &other) == 0 &&
           std::tie(image.st_mtim.tv_sec, image.st_mtim.tv_nsec) <
               std::tie(other.st_ctim.tv_sec, other.st_ctim.tv_nsec);
}

std::optional<bool> Initramfs::holds_module(const std::string& module) const {
    const auto lister = find_program(tool_ == Tool::dracut ? "lsinitrd" : "lsinitramfs");
    if (!lister) {
        return std::nullopt;
    }
    const ProgramResult listing = run_program({*lister, image_}, std::chrono::minutes(2));
    if (!listing.succeeded) {
        return std::nullopt;
    }
    return contains(listing.output, "/" + module + ".ko");
}

std::vector<std::string> Initramfs::rebuild_command() const {
    if (tool_ == Tool::dracut) {
        return {"dracut", "--force", image_, release_};
    }
    return {"update-initramfs", "-u", "-k", release_};
}

void Initramfs::rebuild() const {
    std::vector<std::string> command = rebuild_command();
    const std::string shown = join(command, " ");
    const auto program = find_program(command[0]);
    if (!program) {
        throw Error::unavailable("{} is not installed. Rebuild {} with the tool that made it.",
                                 command[0], image_);
    }
    command[0] = *program;
    const auto stamp = [this] {
        struct stat image {};
        stat(image_.c_str(), &image);
        return std::tuple(image.st_ino, image.st_size, image.st_mtim.tv_sec, image.st_mtim.tv_nsec);
    };
    const auto before = stamp();
    const ProgramResult result = run_program(command, std::chrono::minutes(20));
    if (!result.succeeded) {
        const auto lines = split(result.output, "\n");
        throw Error::failed("'{}' {}{}{}. Run it again by hand before the next boot.", shown,
                            result.ending, lines.empty() ? "" : ": ",
                            lines.empty() ? "" : lines.back());
    }
    if (stamp() == before) {
        throw Error::failed(
            "'{}' succeeded and left {} as it was. Check that /boot is writable, and that "
            "update-initramfs.conf does not say update_initramfs=no.",
            shown, image_);
    }
}

}  // namespace mcg
