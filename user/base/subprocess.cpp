// SPDX-License-Identifier: GPL-2.0-only
#include "base/subprocess.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>

#include "base/error.hpp"
#include "base/file_descriptor.hpp"
#include "base/strings.hpp"

namespace mcg {
namespace {

pid_t spawn_with_output(const std::vector<std::string>& arguments, int output) {
    auto argv = transformed(arguments, [](auto& word) { return const_cast<char*>(word.c_str()); });
    argv.push_back(nullptr);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    pid_t child = 0;
    const int error =
        output < 0 ? errno : posix_spawn(&child, argv[0], &actions, nullptr, argv.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) {
        throw call_failed(ErrorKind::unavailable, "starting " + arguments[0], error,
                          "Check that it is installed properly.");
    }
    return child;
}

}  // namespace

std::optional<std::string> find_program(const std::string& name) {
    const char* path = std::getenv("PATH");
    const std::string directories = std::string(path != nullptr ? path : "") + ":/usr/sbin:/sbin";
    for (const std::string_view directory : split(directories, ":")) {
        const std::string candidate = fmt::format("{}/{}", directory, name);
        if (directory.starts_with('/') && access(candidate.c_str(), X_OK) == 0) {
            return candidate;
        }
    }
    return std::nullopt;
}

ProgramResult run_program(const std::vector<std::string>& arguments,
                          std::chrono::milliseconds patience) {
    // Not a pipe, which a daemon that the program starts would keep open.
    const FileDescriptor output(memfd_create("output", MFD_CLOEXEC));
    const pid_t child = spawn_with_output(arguments, output.get());
    const auto deadline = std::chrono::steady_clock::now() + patience;
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        if (std::chrono::steady_clock::now() > deadline) {
            kill(child, SIGKILL);
            waitpid(child, &status, 0);
            return {false, "did not finish in time"};
        }
        usleep(10'000);
    }
    lseek(output.get(), 0, SEEK_SET);
    return {status == 0,
            WIFEXITED(status) ? fmt::format("exited with status {}", WEXITSTATUS(status))
                              : fmt::format("was killed by signal {}", WTERMSIG(status)),
            output.read_all().value_or("")};
}

}  // namespace mcg
