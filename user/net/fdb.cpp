// SPDX-License-Identifier: GPL-2.0-only
#include "net/fdb.hpp"

#include <linux/neighbour.h>

#include <algorithm>

#include "base/error.hpp"

namespace mcg::net {
namespace {

Message fdb_request(std::uint32_t index, const Mac& mac, std::uint8_t flags) {
    return Message::of(ndmsg{.ndm_family = AF_BRIDGE,
                             .ndm_ifindex = static_cast<int>(index),
                             .ndm_state = NUD_PERMANENT,
                             .ndm_flags = flags})
        .put(NDA_LLADDR, mac);
}

}  // namespace

std::optional<FdbEntry> parse_fdb_entry(const Message& message) {
    const auto header = message.header<ndmsg>();
    const Attributes all = message.attributes<ndmsg>();
    const auto mac = all.plain<Mac>(NDA_LLADDR);
    if (header.ndm_family != AF_BRIDGE || !mac || (mac->front() & 1) != 0 || mac == Mac()) {
        return std::nullopt;
    }
    const std::uint32_t bridge = all.u32(NDA_MASTER).value_or(0);
    using enum FdbEntry::Kind;
    return FdbEntry{bridge == 0                         ? registered
                    : header.ndm_state == NUD_PERMANENT ? local
                    : header.ndm_state == NUD_NOARP     ? fixed
                                                        : learned,
                    *mac, static_cast<std::uint32_t>(header.ndm_ifindex), bridge,
                    all.plain<std::uint16_t>(NDA_VLAN).value_or(0)};
}

std::vector<FdbEntry> read_fdb(RouteSocket& socket) {
    std::vector<FdbEntry> entries;
    dump_messages(socket, RTM_GETNEIGH, Message::of(ndmsg{.ndm_family = AF_BRIDGE}),
                  [&entries](const Message& message) {
                      if (const auto entry = parse_fdb_entry(message)) {
                          entries.push_back(*entry);
                      }
                      return false;
                  });
    std::ranges::reverse(entries);
    return entries;
}

int add_registration(RouteSocket& socket, const Registration& registration) {
    return send(socket, RTM_NEWNEIGH, NLM_F_CREATE | NLM_F_EXCL,
                fdb_request(registration.index, registration.mac, NTF_SELF));
}

int remove_registration(RouteSocket& socket, const Registration& registration) {
    return send(socket, RTM_DELNEIGH, 0,
                fdb_request(registration.index, registration.mac, NTF_SELF));
}

int forget_learned(RouteSocket& socket, const FdbEntry& entry) {
    Message request = fdb_request(entry.port, entry.mac, NTF_MASTER);
    if (entry.vlan != 0) {
        request.put(NDA_VLAN, entry.vlan);
    }
    return send(socket, RTM_DELNEIGH, 0, request);
}

FdbListener::FdbListener() {
    for (const std::uint32_t group : {RTNLGRP_LINK, RTNLGRP_NEIGH}) {
        if (const int error = socket_.subscribe(group)) {
            throw call_failed(ErrorKind::unavailable, "subscribing to the network's events", error,
                              "Check that this process may use netlink.");
        }
    }
}

FdbListener::News FdbListener::take() {
    // So that a flood of events does not keep the caller from acting on them.
    constexpr int kMostAtOnce = 4096;
    News news;
    const auto handle = [&news](const NetlinkMessage& message) {
        if (message.type == RTM_NEWLINK || message.type == RTM_DELLINK) {
            news.links_changed = true;
        } else if (const auto entry = parse_fdb_entry({std::string(message.payload)})) {
            news.changes.push_back({*entry, message.type == RTM_DELNEIGH});
        }
    };
    NetlinkEnding unused;
    for (int taken = 0, error = 0; taken < kMostAtOnce && error != EAGAIN; ++taken) {
        error = socket_.receive(handle, unused);
        news.is_incomplete |= error != 0 && error != EAGAIN;
    }
    return news;
}

}  // namespace mcg::net
