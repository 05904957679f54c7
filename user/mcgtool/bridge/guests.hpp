// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <map>
#include <tuple>
#include <vector>

#include "base/clock.hpp"
#include "mcgtool/bridge/allotment.hpp"
#include "net/uplinks.hpp"

namespace mcg::bridge {

// The addresses behind the bridges. A bridge forgets a guest that is silent and believes any frame,
// so its table alone would not do.
class Guests {
public:
    // Until an address is registered, the card may hand a guest's own broadcast back to the bridge.
    static constexpr std::chrono::seconds kEchoTime{1};
    // More than a port could register.
    static constexpr std::size_t kMostForOnePort = 256;

    // With those that an earlier run had served.
    explicit Guests(const std::vector<net::FdbEntry>& served = {});

    // Drops those whose port has gone, or is down. The arguments must outlive their use here.
    void set_network(const net::Network& network, const std::vector<net::Uplink>& uplinks);
    // Returns whether that changes the wishes.
    bool note(const net::FdbListener::Change& change, Clock::time_point now);
    // From the whole table.
    void note_all(const std::vector<net::FdbEntry>& entries, Clock::time_point now);

    // Oldest first.
    std::vector<Wish> wishes() const;
    void note_served(const std::set<net::Registration>& served, Clock::time_point now);
    std::vector<net::FdbEntry> served() const;
    // Where a bridge has learned a guest on the wire's side from its echo.
    std::vector<net::FdbEntry> take_echoes();

private:
    struct Guest {
        net::FdbEntry entry;
        std::uint64_t order = 0;
        bool is_silent = false;
        bool is_served = false;
        Clock::time_point may_echo_until;
    };
    // A guest that sends with another's address does not take it over, so both are kept.
    using Key = std::tuple<net::Mac, std::uint16_t, std::uint32_t>;
    using Table = std::map<Key, Guest>;

    static Key key_of(const net::FdbEntry& entry) { return {entry.mac, entry.vlan, entry.port}; }
    bool is_alive(const net::FdbEntry& entry) const;
    bool is_wire(std::uint32_t port) const;
    bool arrive(const net::FdbEntry& entry, Clock::time_point now);
    Table::iterator fall_silent(Table::iterator guest);
    Table::iterator drop(Table::iterator guest);
    std::vector<const Guest*> in_order() const;

    const net::Network* network_ = nullptr;
    const std::vector<net::Uplink>* uplinks_ = nullptr;
    Table guests_;
    std::map<std::uint32_t, std::size_t> on_port_;
    std::map<Key, net::FdbEntry> echoes_;  // by the guest
    std::uint64_t arrivals_ = 0;
};

}  // namespace mcg::bridge
