// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <fmt/chrono.h>
#include <fmt/format.h>

#include <cerrno>
#include <deque>

#include "base/file_descriptor.hpp"
#include "base/regex.hpp"
#include "base/strings.hpp"
#include "host/kernel_log.hpp"
#include "mcg/devlink.hpp"
#include "mcg/parameters.hpp"
#include "mcg/sources.hpp"
#include "mcgtool/commands.hpp"

namespace mcg {
namespace {

struct ReportOptions {
    std::optional<std::string> output;
};

// What one part cannot get is noted, and does not cost the others.
Record part_or_failure(const std::function<Record()>& gather) {
    try {
        return gather();
    } catch (const Error& error) {
        return Record().add("error", "not available:", error.what());
    }
}

Record host_part(const Sysfs& sysfs) {
    const std::string release = sysfs.text("/etc/os-release").value_or("");
    const auto name = Regex(R"re((?m)^PRETTY_NAME="?([^"\n]*))re").find(release);
    const auto installed = installed_module(kCoreModule, sysfs);
    Record record;
    record.add("time", "time", fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr))))
        .add("name", "name", sysfs.text("/proc/sys/kernel/hostname"))
        .add("system", "system", name ? Value(name->at(1)) : Value::null())
        .add("kernel", "kernel", kernel_release(sysfs))
        .add("tainted", "tainted", sysfs.number("/proc/sys/kernel/tainted"))
        .add("mcgtool", "mcgtool", MLX4_MCG_VERSION);
    for (const char* fact : {"version", "srcversion"}) {
        const auto value = sysfs.text(fmt::format("/sys/module/mlx4_core/{}", fact));
        record.add(fmt::format("loaded_{}", fact), fmt::format("loaded {}", fact),
                   value ? Value(value) : Value::null("none"));
    }
    return record
        .add("installed_version", "installed version",
             installed ? Value(installed->version) : Value::null("none"))
        .add("installed_path", "installed as",
             installed ? Value(installed->path) : Value::null("none"));
}

// Each file that can be read, under its own name.
Record& add_files(Record& record, const std::string& directory,
                  const std::vector<std::string>& names, const Sysfs& sysfs) {
    for (const std::string& name : names) {
        if (const auto text = sysfs.text(fmt::format("{}/{}", directory, name))) {
            record.add(name, name, trimmed(*text));
        }
    }
    return record;
}

Record parameters_part(const Sysfs& sysfs) {
    const std::string directory = "/sys/module/mlx4_core/parameters";
    Record record;
    return add_files(record, directory, sysfs.names_in(directory), sysfs);
}

Record hardware_of(const HostDevice& card, const Sysfs& sysfs) {
    const std::string verbs = "/sys/class/infiniband/" + card.verbs_name;
    Record record("pci/" + card.pci_address);
    record.add_json("pci", card.pci_address);
    add_files(record, "/sys/bus/pci/devices/" + card.pci_address,
              {"device", "revision", "current_link_speed", "current_link_width", "numa_node",
               "sriov_numvfs", "mlx4_port1", "mlx4_port2"},
              sysfs);
    add_files(record, verbs, {"fw_ver", "board_id"}, sysfs);
    for (const std::string name : {kSizeParameter, kEntriesParameter}) {
        if (const auto value = devlink_value(card.pci_address, name)) {
            record.add("devlink_" + name, "devlink " + name, value);
        }
    }
    std::vector<Record> ports;
    for (const std::string& number : sysfs.names_in(verbs + "/ports")) {
        add_files(ports.emplace_back().add("port", "port", parse_unsigned(number)),
                  fmt::format("{}/ports/{}", verbs, number), {"link_layer", "state", "rate"},
                  sysfs);
    }
    std::vector<Record> interfaces;
    for (const std::string& name : interfaces_on(card, sysfs)) {
        add_files(interfaces.emplace_back().add("name", "interface", name),
                  "/sys/class/net/" + name, {"operstate", "flags", "mtu"}, sysfs);
    }
    return record.add("ports", "", Value::table(ports))
        .add("interfaces", "", Value::table(interfaces));
}

Record hardware_part(const Sysfs& sysfs) {
    std::vector<Record> cards;
    for (const HostDevice& device : select_even_unbound(std::nullopt, sysfs)) {
        if (device.is_mlx4() || device.is_unbound()) {
            cards.push_back(hardware_of(device, sysfs));
        }
    }
    return Record().add("cards", "", Value::sections(cards));
}

// The first lines tell how the driver came up, and the last what went wrong.
Record log_part() {
    constexpr std::size_t kAtEachEnd = 1000;
    constexpr std::size_t kMostRead = 1'000'000;  // for a host that logs faster than this reads
    static const Regex relevant(R"((?i)mlx4|infiniband|ipoib|rdma|\bib\w*[:.])");
    KernelLog log;
    if (log.error() != 0) {
        throw call_failed(ErrorKind::unavailable, "open /dev/kmsg", log.error(),
                          "Run this as root to include the log.");
    }
    std::vector<std::string> lines;
    std::deque<std::string> last;
    std::size_t left_out = 0;
    std::size_t read = 0;
    for (auto line = log.next(); line && ++read < kMostRead; line = log.next()) {
        if (!relevant.occurs_in(*line)) {
            continue;
        }
        lines.size() < kAtEachEnd ? lines.push_back(*line) : last.push_back(*line);
        if (last.size() > kAtEachEnd) {
            last.pop_front();
            ++left_out;
        }
    }
    if (left_out != 0) {
        lines.push_back(fmt::format("({} lines are left out)", left_out));
    }
    lines.insert(lines.end(), last.begin(), last.end());
    return Record().add("lines", "", Value::lines(lines));
}

Record gather_report(Console& console) {
    const Sysfs sysfs;
    Record report;
    const auto part = [&report](const char* key, const std::string& title,
                                const std::function<Record()>& gather) {
        report.note("== " + title).add(key, "", part_or_failure(gather));
    };
    const auto command_part = [&](const char* key, cli::Command command,
                                  std::vector<std::string> words) {
        command.parse(words);
        words.insert(words.begin(), {"mcgtool", key});
        part(key, join(words, " "), [&] { return command.run(console).report.value_or(Record()); });
    };
    part("host", "Host", [&] { return host_part(sysfs); });
    command_part("doctor", doctor_command(), {});
    command_part("show", show_command(), {"--top", "0"});
    command_part("groups", groups_command(), {"--top", "50"});
    command_part("config", config_command(), {});
    part("parameters", "Parameters of the loaded driver", [&] { return parameters_part(sysfs); });
    part("hardware", "Hardware", [&] { return hardware_part(sysfs); });
    part("kernel_log", "Kernel log", log_part);
    return report;
}

void write_new_file(const std::string& path, std::string_view content) {
    const FileDescriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0400));
    if (!file) {
        throw call_failed(errno == EACCES ? ErrorKind::unavailable : ErrorKind::bad_input,
                          "creating " + path, errno, "Name a new file in a writable directory.");
    }
    while (!content.empty()) {
        const ssize_t written = write(file.get(), content.data(), content.size());
        if (written < 0) {
            const int error = errno;
            unlink(path.c_str());
            throw call_failed(ErrorKind::unavailable, "writing " + path, error,
                              "Name a file elsewhere.");
        }
        content.remove_prefix(written);
    }
}

Outcome report_main(const ReportOptions& options, Console& console) {
    Record report = gather_report(console);
    if (!options.output) {
        return {ExitStatus::holds, std::move(report)};
    }
    write_new_file(*options.output, console.json() ? to_json(report, true) : to_text(report));
    return {ExitStatus::holds,
            Record()
                .add_json("file", options.output)
                .note(fmt::format("Wrote {}. It names this host, its programs and their groups, "
                                  "so read it before you pass it on.",
                                  *options.output))};
}

}  // namespace

cli::Command report_command() {
    cli::Command command(
        "report", "gather what a support ticket needs",
        "Prints the versions, the findings of doctor, each card's table, groups, options and "
        "firmware, and the drivers' lines of the kernel log. It works on any driver, or none. It "
        "sends nothing and changes nothing.");
    ReportOptions& options = command.runs(report_main);
    command
        .text("--output", "FILE", options.output,
              "Write it to this new file, which only you may read.")
        .offers({cli::kAnyFile});
    command.examples = {{"report --output ticket.txt", "Make a file to attach."}};
    return command;
}

}  // namespace mcg
