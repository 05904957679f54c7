// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "mcgtool/bridge/guests.hpp"

namespace mcg::bridge {

struct Event {
    enum class Kind { registered, removed, no_room, foreign };

    Kind kind;
    net::Mac mac;
    std::string interface;  // on which it is registered
    std::string guest;      // the bridge's port; empty for a removal
    std::string card;
};

// Keeps the registrations in step with the guests, in this process's namespace.
class Keeper {
public:
    // Unless it is a dry run, it keeps other keepers out. Throws unavailable.
    Keeper(bool dry_run, std::optional<std::size_t> limit);
    Keeper(const Keeper&) = delete;
    Keeper& operator=(const Keeper&) = delete;

    // Both return what they did, and the addresses that are newly refused. The first reads
    // everything anew.
    std::vector<Event> reconcile(const std::vector<net::FdbListener::Change>& changes = {});
    std::vector<Event> follow(const net::FdbListener::News& news);

    const std::vector<net::Uplink>& uplinks() const { return uplinks_; }

private:
    void read_supply();
    std::vector<Event> settle();
    bool may_remove(const net::Registration& claim) const;
    bool succeeded(int error, const net::Registration& registration) const;
    Event event(Event::Kind kind, const net::Registration& registration, std::uint32_t guest) const;
    const net::Link* link_at(std::uint32_t index) const;
    void save();
    void forget_echoes();

    bool dry_run_;
    std::optional<std::size_t> limit_;
    OwnedFile file_ = net::bridge_ledger_file();
    std::string saved_;
    net::BridgeLedger ledger_;
    net::RouteSocket socket_;
    net::Network network_;
    std::vector<net::Uplink> uplinks_;
    Guests guests_;
    std::set<net::Registration> present_;  // whoever made them
    // Our own changes, and whether each was a removal, until their events have come.
    std::multiset<std::pair<net::Registration, bool>> unheard_;
    Supply supply_;
    std::optional<Clock::time_point> supply_read_;
};

}  // namespace mcg::bridge
