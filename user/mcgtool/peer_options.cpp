// SPDX-License-Identifier: GPL-2.0-only
#include "mcgtool/peer_options.hpp"

#include <fmt/core.h>

#include "lib/measure/tcp.hpp"

namespace mcg {

Option timeout_option() {
    return Option::integer("timeout", "SECONDS", 2, 3600,
                           "Give up on a silent peer or an idle fabric after this long.")
        .defaults_to("10");
}

std::vector<Option> with_peer_options(std::vector<Option> options) {
    options.insert(options.end(),
                   {Option::text("peer", "ADDR[:PORT]",
                                 "Run against 'mcgtool bench serve' there. The default is to run "
                                 "both ends on this port."),
                    timeout_option(), gid_index_option()});
    return options;
}

Site site_of(const Arguments& arguments) {
    return {.port = port_choice(arguments),
            .timeout = std::chrono::seconds(arguments.integer("timeout").value_or(0))};
}

std::optional<IpAddress> peer_of(const Arguments& arguments) {
    const std::optional<std::string> text = arguments.text("peer");
    return text ? std::optional(IpAddress::resolve(*text, kControlPort)) : std::nullopt;
}

std::string checked_port_name(const Site& site) {
    const Port port(site.port);
    port.require_active();
    return port.name();
}

std::string heading_for(const std::string& port, const std::optional<IpAddress>& peer) {
    return port + (peer ? " to " + peer->text() : ", both ends");
}

Value depth_value(const Depth& depth) {
    return Value(depth.value).shown_as(fmt::format("{} ({})", depth.value, depth.bound));
}

void add_fault_counts(Record& record, const Verdict& verdict) {
    const auto add = [&record](const char* name, uint64_t faults) {
        record.add(name, name, Value(faults).toned(faults == 0 ? Tone::good : Tone::bad));
    };
    add("lost", verdict.lost);
    add("duplicated", verdict.duplicated);
    add("invalid", verdict.invalid);
    add("corrupt", verdict.corrupt);
    add("errors", verdict.errors);
}

}  // namespace mcg
