// SPDX-License-Identifier: GPL-2.0-only
#include "host/owned_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>

#include "base/error.hpp"
#include "host/sysfs.hpp"

namespace mcg {
namespace {

Error file_call_failed(const std::string& call, const std::string& path, int error) {
    const char* advice = "Nothing was changed.";
    if (error == EACCES || error == EPERM) {
        advice = "Nothing was changed. Run this as root, or look first with --dry-run.";
    } else if (error == ENOSPC || error == EDQUOT) {
        advice = "Nothing was changed. Free some space and try again.";
    } else if (error == EWOULDBLOCK) {
        advice = "Nothing was changed. Another program is changing it: try again.";
    }
    return call_failed(ErrorKind::unavailable, call + " " + path, error, advice);
}

void write_durably(int fd, std::string_view content, const std::string& path) {
    while (!content.empty()) {
        const ssize_t written = write(fd, content.data(), content.size());
        if (written < 0) {
            throw file_call_failed("write", path, errno);
        }
        content.remove_prefix(written);
    }
    if (fsync(fd) != 0) {
        throw file_call_failed("fsync", path, errno);
    }
}

}  // namespace

std::optional<std::string> OwnedFile::read() const {
    errno = EFBIG;  // the one failure that no system call reports
    auto content = Sysfs().bytes(path());
    if (!content && errno != ENOENT) {
        throw file_call_failed("read", path(), errno);
    }
    return content;
}

void OwnedFile::lock() {
    if (std::error_code error; !std::filesystem::create_directories(directory_, error) && error) {
        throw file_call_failed("mkdir", directory_, error.value());
    }
    locked_ = FileDescriptor(open(directory_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (!locked_) {
        throw file_call_failed("open", directory_, errno);
    }
    constexpr int kTries = 200;
    constexpr useconds_t kPause = 50'000;
    for (int tries = 1; flock(locked_.get(), LOCK_EX | LOCK_NB) != 0; ++tries) {
        if (errno != EWOULDBLOCK || tries == kTries) {
            throw file_call_failed("flock", directory_, errno);
        }
        usleep(kPause);
    }
}

void OwnedFile::replace(std::string_view content) {
    // modprobe skips dot files. Under the lock one name serves, so a killed run's is reused.
    const std::string draft = directory_ + "/." + name_ + ".new";
    unlink(draft.c_str());
    const FileDescriptor fd(open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
    if (!fd) {
        throw file_call_failed("creating", path(), errno);
    }
    try {
        struct stat old {};
        const bool has_old = stat(path().c_str(), &old) == 0 && S_ISREG(old.st_mode);
        if (fchmod(fd.get(), has_old ? old.st_mode & 0777 : 0644) != 0) {
            throw file_call_failed("fchmod", path(), errno);
        }
        // Only root may give a file away, and another user's own file needs no change.
        if (has_old && fchown(fd.get(), old.st_uid, old.st_gid) != 0 && errno != EPERM) {
            throw file_call_failed("fchown", path(), errno);
        }
        write_durably(fd.get(), content, path());
        if (rename(draft.c_str(), path().c_str()) != 0) {
            throw file_call_failed("rename to", path(), errno);
        }
    } catch (const Error&) {
        unlink(draft.c_str());
        throw;
    }
    sync_directory();
}

void OwnedFile::remove() {
    if (unlink(path().c_str()) != 0 && errno != ENOENT) {
        throw file_call_failed("unlink", path(), errno);
    }
    sync_directory();
}

void OwnedFile::sync_directory() const {
    // EINVAL: the file system has no such operation.
    if (fsync(locked_.get()) != 0 && errno != EINVAL) {
        throw call_failed(ErrorKind::unavailable, "fsync " + directory_, errno,
                          "The change was made, but may not survive a power cut.");
    }
}

}  // namespace mcg
