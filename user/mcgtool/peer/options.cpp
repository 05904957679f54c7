// SPDX-License-Identifier: GPL-2.0-only
#include "mcgtool/peer/options.hpp"

#include <fmt/format.h>

#include "mcgtool/peer/channel.hpp"

namespace mcg::peer {

void add_host_options(cli::Command& command, HostSettings& host) {
    const auto store = [&host](const std::string& word) {
        host.timeout = std::chrono::seconds(cli::parse_integer("--timeout", word, 2, 3600));
    };
    command
        .value("--timeout", "SECONDS", store,
               "Give up on a silent peer or an idle fabric after this long.")
        .shows_default("10");
    traffic::add_gid_index(command, host.port);
}

void PeerOptions::add_to(cli::Command& command) {
    command.text(
        "--peer", "ADDR[:PORT]", peer_name,
        "Run against 'mcgtool bench serve' there. The default is to run both ends on this port.");
    add_host_options(command, host);
}

std::optional<verbs::IpAddress> PeerOptions::resolve_peer() const {
    return peer_name ? std::optional(verbs::IpAddress::resolve(*peer_name, kControlPort))
                     : std::nullopt;
}

std::string PeerOptions::checked_port_name() const {
    const verbs::Port port(host.port);
    port.require_active();
    return port.name();
}

std::string heading_for(const std::string& port, const std::optional<verbs::IpAddress>& peer) {
    return port + (peer ? " to " + peer->text() : ", both ends");
}

Value depth_value(const QueueDepth& depth) {
    return Value(depth.value).shown_as(fmt::format("{} ({})", depth.value, depth.bound));
}

void add_fault_counts(Record& record, const verbs::Faults& faults) {
    const auto add = [&record](const char* name, uint64_t number) {
        record.add(name, name, Value(number).toned(number == 0 ? Tone::good : Tone::bad));
    };
    add("lost", faults.lost);
    add("duplicated", faults.duplicated);
    add("invalid", faults.invalid);
    add("corrupt", faults.corrupt);
    add("errors", faults.errors);
}

}  // namespace mcg::peer
