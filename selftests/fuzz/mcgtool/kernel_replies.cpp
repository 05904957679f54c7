// SPDX-License-Identifier: GPL-2.0-only
// What the kernel sends: netlink datagrams, the files of /proc/net, packets' headers, and lines of
// its log.
#include <cstdint>

#include "base/strings.hpp"
#include "diagnose/read/live.hpp"
#include "mcgtool/monitor.hpp"
#include "mcgtool/output/group_record.hpp"
#include "mcgtool/output/record.hpp"
#include "mcgtool/show/check.hpp"
#include "mcgtool/show/show.hpp"
#include "net/traffic.hpp"

namespace {

void render(const mcg::Record& record) {
    mcg::to_json(record);
    mcg::to_text(record);
}

void read_as_each_kind(const mcg::NetlinkMessage& message, const mcg::GroupNamer& namer) {
    mcg::GroupList list{"device", 56};
    mcg::parse_qp_owners(mcg::Attributes(message.payload), list.owners);
    if (const auto group = mcg::parse_group(message.generic_attributes())) {
        render(mcg::group_row(list, *group, namer, true));
    }
    if (const auto event = mcg::parse_event(message)) {
        render(mcg::event_report(*event, {}, namer));
    }
    mcg::Card card;
    mcg::parse_summary(message.generic_attributes(), card);
    if (card.occupancy) {
        render(mcg::card_report(card, std::nullopt, namer));
        mcg::Health health{{card}};
        health.facts.hosts[""].live.emplace();
        health.facts.hosts[""].cards[""].live = {card};
        health.findings = mcg::judge(health.facts);
        mcg::to_prometheus(health);
    }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    const std::string_view input(reinterpret_cast<const char*>(data), size);
    const mcg::GroupNamer namer(mcg::transformed(mcg::net::parse_memberships(input, input, 0),
                                                 &mcg::net::Membership::group));
    mcg::net::parse_sockets(input, false);
    mcg::net::parse_flow(input);
    mcg::NetlinkEnding ending;
    mcg::read_datagram(
        input, [&namer](const mcg::NetlinkMessage& message) { read_as_each_kind(message, namer); },
        ending);
    read_as_each_kind({0, input}, namer);

    for (const mcg::GroupEntry& group : mcg::interface_groups(input, "ib0", 1)) {
        namer.name(group.key);
    }
    mcg::event_in_stock_log(input);
    mcg::Facts facts;
    mcg::read_live_log(facts, {}, 0, [input, left = 2]() mutable {
        return left-- > 0 ? std::optional(std::string(input)) : std::nullopt;
    });
    mcg::judge(facts);
    return 0;
}
