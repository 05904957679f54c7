// SPDX-License-Identifier: GPL-2.0-only
#include "diagnose/path/trace.hpp"

#include <fmt/format.h>

#include "base/stop_source.hpp"
#include "mcgtool/commands.hpp"
#include "mcgtool/traffic/options.hpp"
#include "mcgtool/verdict/trace_record.hpp"

namespace mcg {
namespace {

struct TraceOptions {
    PathQuestion question;
    std::optional<std::string> interface;
    std::chrono::milliseconds duration{3000};
};

net::Ip parse_traced_group(const std::string& word) {
    const auto group = net::Ip::parse(word);
    if (!group || !group->is_multicast()) {
        throw Error::bad_input(
            "GROUP is an IP multicast address such as 239.1.2.3 or ff02::fb, not '{}'.{}", word,
            !group && net::Ip::parse(word.substr(0, word.rfind(':'))) ? " Give a port with --port."
                                                                      : "");
    }
    return *group;
}

net::LinkId find_traced_interface(const net::Network& network, const std::string& name) {
    if (const net::Link* link = network.find_named(name)) {
        return link->id;
    }
    std::vector<std::string> names;
    for (const auto& [id, link] : network.links) {
        if (link.name == name) {
            throw Error::bad_input(
                "several namespaces have an interface '{}'. Name the listener with --pid.", name);
        }
        names.push_back(link.name);
    }
    const auto meant = nearest_word(name, names);
    throw Error::unavailable("there is no interface '{}'. {}", name,
                             meant ? "Did you mean '" + *meant + "'?" : "'ip link' lists them.");
}

void require_visible(std::uint32_t pid) {
    if (access(fmt::format("/proc/{}/fd", pid).c_str(), R_OK) != 0) {
        throw errno == ENOENT
            ? Error::bad_input("there is no process {}.", pid)
            : Error::unavailable("the sockets of process {} cannot be seen. Run this as root.",
                                 pid);
    }
}

Outcome trace_main(const TraceOptions& options, Console&) {
    PathQuestion question = options.question;
    if (question.pid) {
        require_visible(*question.pid);
    }
    allow_all_descriptors();  // each namespace takes a few
    net::Network network = net::read_network();
    if (options.interface) {
        question.interface = find_traced_interface(network, *options.interface);
    }
    const StopSource stop;
    const PathFacts facts = read_path_facts(std::move(network), net::Prefix::only(question.group),
                                            [&] { stop.wait_for(options.duration); });
    stop.acknowledge();
    const Trace result = trace(facts, question);
    const Fate fate = result.deciding().fate;
    return {fate == Fate::received  ? ExitStatus::holds
            : fate == Fate::unknown ? ExitStatus::cannot_run
                                    : ExitStatus::does_not_hold,
            describe(question.group, result)};
}

}  // namespace

cli::Command trace_command() {
    cli::Command command(
        "trace", "find where a group's packets are lost on their way to a program",
        "Follows a multicast group from the port to each of its listeners, in every network "
        "namespace. It shows how many packets reach each layer, and names the first layer that "
        "loses them, with a command that mends it. It only watches, and sees most as root.\n"
        "It exits 0 only if the packets are received, and no listener loses them.");
    TraceOptions& options = command.runs(trace_main);
    command
        .value(
            "GROUP", "GROUP",
            [&options](const std::string& word) {
                options.question.group = parse_traced_group(word);
            },
            "An IPv4 or IPv6 multicast address.")
        .required();
    command.text("IFACE", "IFACE", options.interface,
                 "The interface through which the packets should come.");
    command.integer("--port", "N", options.question.port, 1, UINT16_MAX,
                    "Only sockets with this UDP port.");
    command.integer("--pid", "N", options.question.pid, 1, INT32_MAX,
                    "Only this process's sockets and QPs.");
    const auto store_duration = [&options](const std::string& word) {
        options.duration =
            std::chrono::milliseconds(traffic::parse_milliseconds("--duration", word, 3600));
    };
    command.value("--duration", "SECONDS", store_duration, "Watch for so long, or until SIGINT.")
        .shows_default("3");
    command.examples = {
        {"trace 239.1.2.3", "Find out why a program does not receive this group."},
        {"trace 239.1.2.3 eth0.20 --pid 4711", "Follow it from one VLAN to one process."},
        {"trace ff02::fb --duration 60", "Wait a minute for a rare packet."}};
    return command;
}

}  // namespace mcg
