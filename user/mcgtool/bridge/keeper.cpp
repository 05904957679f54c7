// SPDX-License-Identifier: GPL-2.0-only
#include "mcgtool/bridge/keeper.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.hpp"
#include "mcgtool/bridge/rooms.hpp"

namespace mcg::bridge {

using net::Registration;

Keeper::Keeper(bool dry_run, std::optional<std::size_t> limit) : dry_run_(dry_run), limit_(limit) {
    if (!dry_run) {
        if (net::is_bridge_service_running()) {
            throw Error::unavailable(
                "another 'mcgtool bridge' keeps these addresses already. --dry-run works beside "
                "it.");
        }
        file_.lock();
    }
    saved_ = file_.read().value_or("");
    const auto ledger = net::BridgeLedger::parse(saved_);
    if (!ledger) {
        throw Error::unavailable(
            "{} is not a ledger of this mcgtool's. Remove it. The addresses that are registered "
            "now will then stay.",
            file_.path());
    }
    ledger_.claims = ledger->claims;
    guests_ = Guests(ledger->guests);
}

const net::Link* Keeper::link_at(std::uint32_t index) const {
    return network_.find(net::LinkId{network_.namespaces.begin()->first, index});
}

std::vector<Event> Keeper::reconcile(const std::vector<net::FdbListener::Change>& changes) {
    network_ = net::read_network({net::Namespace::own()});
    uplinks_ = net::find_uplinks(network_);
    for (net::Uplink& uplink : uplinks_) {
        std::erase_if(uplink.hardware,
                      [](const net::Link* each) { return !is_under_sriov(*each); });
    }
    std::erase_if(uplinks_, [](const net::Uplink& each) { return each.hardware.empty(); });
    guests_.set_network(network_, uplinks_);

    const auto entries = net::with_own_addresses(net::read_fdb(socket_), network_);
    const auto now = Clock::now();
    for (const auto& change : changes) {
        guests_.note(change, now);
    }
    guests_.note_all(entries, now);
    present_.clear();
    for (const net::FdbEntry& entry : entries) {
        if (entry.kind == net::FdbEntry::Kind::registered) {
            present_.insert({entry.port, entry.mac});
        }
    }
    std::erase_if(ledger_.claims, [this](const auto& claim) { return !present_.contains(claim); });
    supply_read_.reset();
    return settle();
}

std::vector<Event> Keeper::follow(const net::FdbListener::News& news) {
    bool others_registered = false;
    for (const auto& [entry, is_removal] : news.changes) {
        const Registration registration{entry.port, entry.mac};
        if (entry.kind != net::FdbEntry::Kind::registered) {
            continue;
        }
        if (const auto own = unheard_.find({registration, is_removal}); own != unheard_.end()) {
            unheard_.erase(own);
            continue;
        }
        others_registered = true;
        // One that somebody has removed, and perhaps made again, is ours no longer.
        if (is_removal) {
            ledger_.claims.erase(registration);
        }
    }
    if (news.is_incomplete) {
        unheard_.clear();
    }
    if (news.links_changed || news.is_incomplete || others_registered) {
        return reconcile(news.changes);
    }
    bool changed = false;
    const auto now = Clock::now();
    for (const auto& change : news.changes) {
        changed |= guests_.note(change, now);
    }
    if (changed) {
        return settle();
    }
    forget_echoes();
    return {};
}

// It takes a walk over the card's table, so a burst of guests shares one.
void Keeper::read_supply() {
    if (supply_read_ && Clock::now() < *supply_read_ + std::chrono::seconds(1)) {
        return;
    }
    std::set<net::Mac> ours;
    for (const Registration& claim : ledger_.claims) {
        ours.insert(claim.mac);
    }
    supply_ = {};
    for (const net::Uplink& uplink : uplinks_) {
        std::vector<std::uint32_t>& below = supply_.hardware[uplink.target->id.index];
        below.clear();
        for (const net::Link* port : uplink.hardware) {
            below.push_back(port->id.index);
            const auto others = std::ranges::count_if(present_, [&](const Registration& each) {
                return each.index == port->id.index && !ours.contains(each.mac);
            });
            if (!supply_.rooms.contains(port->id.index)) {
                supply_.rooms[port->id.index] = read_room(*port, network_, socket_, others, limit_);
            }
        }
    }
    supply_read_ = Clock::now();
}

// A bond keeps its addresses while a reload has taken its ports, and hands them to the new ones.
bool Keeper::may_remove(const Registration& claim) const {
    const net::Link* link = link_at(claim.index);
    return supply_.hardware.contains(claim.index) || link == nullptr || !link->bridge_port ||
           std::ranges::count(ledger_.guests, claim.mac, &net::FdbEntry::mac) == 0;
}

// The interface may go at any moment, and others may come first.
bool Keeper::succeeded(int error, const Registration& registration) const {
    if (error == 0 || error == ENODEV || error == EEXIST || error == ENOENT) {
        return error == 0;
    }
    throw call_failed(
        error == EPERM ? ErrorKind::unavailable : ErrorKind::failed,
        fmt::format("changing the registration of {} on {}", net::to_string(registration.mac),
                    link_at(registration.index)->name),
        error, error == EPERM ? "Run this as root." : "See the kernel's log.");
}

Event Keeper::event(Event::Kind kind, const Registration& registration, std::uint32_t guest) const {
    const auto name_of = [this](std::uint32_t index) {
        return link_at(index) != nullptr ? link_at(index)->name : "";
    };
    const auto below = supply_.hardware.find(registration.index);
    const net::Link* port =
        below != supply_.hardware.end() ? link_at(below->second.front()) : nullptr;
    return {kind, registration.mac, name_of(registration.index), name_of(guest),
            port != nullptr && port->device ? port->device->address : ""};
}

std::vector<Event> Keeper::settle() {
    read_supply();
    std::set<Registration> served;
    std::vector<Wish> wishes = guests_.wishes();
    std::erase_if(wishes, [&](const Wish& wish) {
        const bool by_another =
            present_.contains(wish.registration) && !ledger_.claims.contains(wish.registration);
        return by_another && served.insert(wish.registration).second;
    });
    const Allotment allotment = allot(wishes, ledger_.claims, supply_);
    std::vector<Event> events;

    // Removals first, since the port may be full.
    ledger_.guests = guests_.served();
    for (const Registration& claim : std::set(ledger_.claims)) {
        if (!allotment.granted.contains(claim) && may_remove(claim)) {
            if (dry_run_ || succeeded(net::remove_registration(socket_, claim), claim)) {
                unheard_.emplace(claim, true);
                events.push_back(event(Event::Kind::removed, claim, 0));
            }
            ledger_.claims.erase(claim);
            present_.erase(claim);
        }
    }
    // The claims are on record before they are made, so that a kill leaves no orphan.
    std::erase_if(wishes, [&](const Wish& wish) {
        return !allotment.granted.contains(wish.registration) ||
               !ledger_.claims.insert(wish.registration).second;
    });
    save();
    for (const Wish& wish : wishes) {
        const Registration& claim = wish.registration;
        if (dry_run_ || succeeded(net::add_registration(socket_, claim), claim)) {
            unheard_.emplace(claim, false);
            events.push_back(event(Event::Kind::registered, claim, wish.guest));
        } else {
            ledger_.claims.erase(claim);
        }
        present_.insert(claim);
    }

    served.insert(allotment.granted.begin(), allotment.granted.end());
    guests_.note_served(served, Clock::now());
    forget_echoes();
    const auto known = std::exchange(ledger_.refused, {});
    for (const auto& [wish, cause] : allotment.refused) {
        const net::Mac& mac = wish.registration.mac;
        if (ledger_.refused.emplace(mac, cause).second && !known.contains(mac)) {
            events.push_back(
                event(cause == net::Unfit::foreign ? Event::Kind::foreign : Event::Kind::no_room,
                      wish.registration, wish.guest));
        }
    }
    ledger_.guests = guests_.served();
    save();
    return events;
}

// The bridge would drop the answers to the guest, which it believes to be where they come from.
void Keeper::forget_echoes() {
    for (const net::FdbEntry& echo : guests_.take_echoes()) {
        if (!dry_run_) {
            net::forget_learned(socket_, echo);
        }
    }
}

void Keeper::save() {
    if (std::string text = ledger_.text(); !dry_run_ && text != saved_) {
        file_.replace(text);
        saved_ = std::move(text);
    }
}

}  // namespace mcg::bridge
