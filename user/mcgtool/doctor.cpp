// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>

#include "base/file_descriptor.hpp"
#include "diagnose/read/live.hpp"
#include "diagnose/read/text.hpp"
#include "diagnose/times.hpp"
#include "mcgtool/commands.hpp"
#include "mcgtool/verdict/verdict.hpp"

namespace mcg {
namespace {

struct DoctorOptions {
    std::vector<std::string> files;
    Criteria criteria;
};

Error unreadable_input(const char* call, const std::string& name, int error) {
    if (error == EACCES) {
        return call_failed(ErrorKind::unavailable, call + (" " + name), error,
                           "Run this as a user who may read it.");
    }
    return call_failed(ErrorKind::bad_input, call + (" " + name), error,
                       "Name a file, or - for standard input.");
}

void examine_file(const std::string& path, TextReader& reader, Console& console) {
    const bool piped = path == "-";
    const std::string name = piped ? "stdin" : path;
    const FileDescriptor file(piped ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC));
    struct stat status {};
    if (!file || fstat(file.get(), &status) != 0) {
        throw unreadable_input("open", name, errno);
    }
    const bool typed = isatty(file.get()) != 0;
    if (typed) {
        console.warn("paste the text, then press Ctrl-D on a new line.");
    }
    Progress progress("reading", static_cast<std::uint64_t>(status.st_size) >> 20, "MiB");
    std::string buffer(std::size_t{64} << 10, '\0');
    std::uint64_t total = 0;
    const auto next = [&] {
        const ssize_t got = read(file.get(), buffer.data(), buffer.size());
        if (got < 0) {
            throw unreadable_input("read", name, errno);
        }
        total += got;
        if (!typed) {
            progress.update(total >> 20);
        }
        return std::string_view(buffer).substr(0, got);
    };
    // libkmod holds all that it reads, so a huge file is taken for a log, whatever its name.
    const bool is_conf_file =
        path.ends_with(".conf") && S_ISREG(status.st_mode) && status.st_size <= 1 << 20;
    reader.read(name, next, is_conf_file);
}

Facts facts_for(const DoctorOptions& options, Console& console) {
    if (options.files.empty()) {
        return read_live_host(reading_for(options.criteria));
    }
    TextReader reader(options.criteria.since);
    for (const std::string& path : options.files) {
        examine_file(path, reader, console);
    }
    return std::move(reader).finish();
}

Outcome doctor_main(const DoctorOptions& options, Console& console) {
    Facts facts = facts_for(options, console);
    if (const auto since = options.criteria.since) {
        facts.notes.push_back("What was logged before " + local_time_text(*since) +
                              " is left out.");
    }
    const std::vector<Finding> findings = judge(facts, options.criteria);
    const bool holds = gravest(findings) == Severity::info;
    return {holds ? ExitStatus::holds : ExitStatus::does_not_hold,
            describe(findings).notes(facts.notes)};
}

}  // namespace

cli::Command doctor_command() {
    cli::Command command(
        "doctor", "explain a failure, on this host or from a pasted log",
        "Gives the evidence, the cause and the fix for each trouble that it finds, and exits 1 "
        "if there is an error or a warning. With no file it examines this host.\n"
        "Files may be of any size, however they were saved, quoted or wrapped. A line may be "
        "up to 1 MiB long.");
    DoctorOptions& options = command.runs(doctor_main);
    command
        .list("FILE", options.files,
              "A kernel log, ibv_devinfo's output or a modprobe.d file, or - for standard input.")
        .offers({cli::kAnyFile});
    command.value(
        "--since", "TIME",
        [&options](const std::string& word) {
            options.criteria.since = parse_since(word, std::time(nullptr));
        },
        "Leave out what happened before this: 10m, 2h, 7d or '2025-03-04 09:15'.");
    add_ignore_option(command, options.criteria);
    command.examples = {{"doctor", "Examine this host."},
                        {"doctor --since 1h", "Leave out troubles that passed over an hour ago."},
                        {"doctor kern.log mlx4.conf", "Examine files from another host."},
                        {"doctor -", "Paste some lines, or pipe them in."}};
    return command;
}

}  // namespace mcg
