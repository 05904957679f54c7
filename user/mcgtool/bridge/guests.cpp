// SPDX-License-Identifier: GPL-2.0-only
#include "mcgtool/bridge/guests.hpp"

#include <algorithm>

namespace mcg::bridge {

using net::FdbEntry;

Guests::Guests(const std::vector<FdbEntry>& served) {
    for (const FdbEntry& entry : served) {
        if (guests_.emplace(key_of(entry), Guest{entry, ++arrivals_, true, true}).second) {
            ++on_port_[entry.port];
        }
    }
}

bool Guests::is_alive(const FdbEntry& entry) const {
    const net::NamespaceId here = network_->namespaces.begin()->first;
    const net::Link* port = network_->find(net::LinkId{here, entry.port});
    return port != nullptr && (entry.port == entry.bridge ||
                               (port->master == net::LinkId{here, entry.bridge} &&
                                (port->has_carrier() || entry.kind == FdbEntry::Kind::fixed)));
}

bool Guests::is_wire(std::uint32_t port) const {
    return std::ranges::any_of(*uplinks_,
                               [port](auto& each) { return each.entry->id.index == port; });
}

Guests::Table::iterator Guests::drop(Table::iterator guest) {
    if (const std::uint32_t port = guest->second.entry.port; --on_port_[port] == 0) {
        on_port_.erase(port);
    }
    echoes_.erase(guest->first);
    return guests_.erase(guest);
}

// Only what was learned can age, so the end of a fixed entry is somebody's will.
Guests::Table::iterator Guests::fall_silent(Table::iterator guest) {
    if (!guest->second.is_served || guest->second.entry.kind == FdbEntry::Kind::fixed) {
        return drop(guest);
    }
    guest->second.is_silent = true;
    return std::next(guest);
}

void Guests::set_network(const net::Network& network, const std::vector<net::Uplink>& uplinks) {
    network_ = &network;
    uplinks_ = &uplinks;
    for (auto guest = guests_.begin(); guest != guests_.end();) {
        guest = is_alive(guest->second.entry) ? std::next(guest) : drop(guest);
    }
}

bool Guests::arrive(const FdbEntry& entry, Clock::time_point now) {
    bool changed = false;
    const bool on_wire = is_wire(entry.port);
    for (auto other = guests_.lower_bound({entry.mac, entry.vlan, 0});
         other != guests_.end() && other->second.entry.mac == entry.mac &&
         other->second.entry.vlan == entry.vlan;) {
        const FdbEntry& there = other->second.entry;
        const bool is_elsewhere = there.bridge == entry.bridge && there.port != entry.port;
        if (is_elsewhere && on_wire && entry.kind == FdbEntry::Kind::learned &&
            now < other->second.may_echo_until) {
            echoes_[other->first] = entry;
            return changed;
        }
        const bool has_moved = is_elsewhere && (on_wire || is_wire(there.port));
        changed |= has_moved;
        other = has_moved ? drop(other) : std::next(other);
    }
    auto guest = guests_.find(key_of(entry));
    if (guest == guests_.end()) {
        const auto needs_it = [&entry](const net::Uplink& each) { return each.needs(entry); };
        if (std::ranges::none_of(*uplinks_, needs_it) || !is_alive(entry) ||
            on_port_[entry.port] == kMostForOnePort) {
            return changed;
        }
        ++on_port_[entry.port];
        guest = guests_.emplace(key_of(entry), Guest{entry, ++arrivals_}).first;
        changed = true;
    }
    guest->second.entry = entry;
    guest->second.is_silent = false;
    if (!guest->second.is_served) {
        guest->second.may_echo_until = now + kEchoTime;
    }
    return changed;
}

bool Guests::note(const net::FdbListener::Change& change, Clock::time_point now) {
    const FdbEntry& entry = change.entry;
    if (entry.kind == FdbEntry::Kind::local || entry.kind == FdbEntry::Kind::registered) {
        return false;
    }
    if (!change.is_removal) {
        const bool changed = arrive(entry, now);
        // The card may take long to carry out a registration, and echoes each frame until then.
        if (const auto guest = guests_.find(key_of(entry)); guest != guests_.end()) {
            guest->second.may_echo_until = now + kEchoTime;
        }
        return changed;
    }
    const auto guest = guests_.find(key_of(entry));
    if (guest != guests_.end()) {
        fall_silent(guest);
        return true;
    }
    return false;
}

void Guests::note_all(const std::vector<FdbEntry>& entries, Clock::time_point now) {
    std::set<Key> listed;
    for (const FdbEntry& entry : entries) {
        if (entry.kind == FdbEntry::Kind::learned || entry.kind == FdbEntry::Kind::fixed) {
            arrive(entry, now);
        }
        listed.insert(key_of(entry));
    }
    for (auto guest = guests_.begin(); guest != guests_.end();) {
        const bool is_there = listed.contains(guest->first) || echoes_.contains(guest->first);
        guest = is_there ? std::next(guest) : fall_silent(guest);
    }
}

std::vector<const Guests::Guest*> Guests::in_order() const {
    std::vector<const Guest*> all;
    all.reserve(guests_.size());
    for (const auto& [key, guest] : guests_) {
        all.push_back(&guest);
    }
    std::ranges::sort(all, {}, &Guest::order);
    return all;
}

// An address that several have is counted against the one that had it first.
std::vector<Wish> Guests::wishes() const {
    std::vector<Wish> all;
    std::map<net::Registration, std::size_t> places;
    for (const Guest* guest : in_order()) {
        for (const net::Uplink& uplink : *uplinks_) {
            if (!uplink.needs(guest->entry)) {
                continue;
            }
            const net::Registration wanted{uplink.target->id.index, guest->entry.mac};
            if (const auto [place, is_new] = places.emplace(wanted, all.size()); is_new) {
                all.push_back({wanted, guest->entry.port, guest->is_silent});
            } else {
                all[place->second].is_silent &= guest->is_silent;
            }
        }
    }
    return all;
}

// A guest with no uplink, as during a reload of the card, stays as it is.
void Guests::note_served(const std::set<net::Registration>& served, Clock::time_point now) {
    for (auto each = guests_.begin(); each != guests_.end();) {
        Guest& guest = each->second;
        std::optional<bool> is_served;
        for (const net::Uplink& uplink : *uplinks_) {
            if (uplink.needs(guest.entry)) {
                is_served = is_served.value_or(false) ||
                            served.contains({uplink.target->id.index, guest.entry.mac});
            }
        }
        if (is_served.value_or(false) && !guest.is_served) {
            guest.may_echo_until = now + kEchoTime;
        }
        guest.is_served = is_served.value_or(guest.is_served);
        each = guest.is_silent && !guest.is_served ? drop(each) : std::next(each);
    }
}

std::vector<FdbEntry> Guests::served() const {
    std::vector<FdbEntry> all;
    for (const Guest* guest : in_order()) {
        if (guest->is_served) {
            all.push_back(guest->entry);
        }
    }
    return all;
}

std::vector<FdbEntry> Guests::take_echoes() {
    std::vector<FdbEntry> all;
    for (const auto& [key, echo] : std::exchange(echoes_, {})) {
        if (guests_.at(key).is_served) {
            all.push_back(echo);
        }
    }
    return all;
}

}  // namespace mcg::bridge
