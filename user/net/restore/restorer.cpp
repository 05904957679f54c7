// SPDX-License-Identifier: GPL-2.0-only
#include "net/restore/restorer.hpp"

#include <fmt/format.h>
#include <net/if.h>

#include <algorithm>
#include <thread>

#include "base/clock.hpp"
#include "base/error.hpp"
#include "base/strings.hpp"
#include "net/restore/managers.hpp"
#include "net/restore/requests.hpp"
#include "net/vf_settings.hpp"

namespace mcg::net {
namespace {

constexpr std::chrono::seconds kHardwarePatience{60};
constexpr std::chrono::seconds kManagerPatience{15};
// A route cannot have a source that IPv6 is still checking, and that waits for the link to train.
constexpr std::chrono::seconds kLinkPatience{60};

void wait_until(std::chrono::seconds patience, const std::function<bool()>& holds) {
    const auto deadline = Clock::now() + patience;
    while (!holds() && Clock::now() < deadline) {
        std::this_thread::sleep_for(std::chrono::milliseconds(200));
    }
}

}  // namespace

Restorer::Restorer(const Snapshot& snapshot) : snapshot_(snapshot), network_(read_network()) {}

void Restorer::attempt(const void* thing, const std::string& what,
                       const std::function<int()>& work) {
    const Step step{thing, what};
    if (done_.contains(step)) {
        return;
    }
    if (const int error = work()) {
        failures_[step] = error;
    } else {
        failures_.erase(step);
        done_.insert(step);
    }
}

std::string Restorer::text_of(const SavedLink& saved) const {
    return network_.namespaces.contains(saved.id.netns)
               ? network_.text_of({.id = saved.id, .name = saved.name()})
               : saved.name();
}

const Link* Restorer::hardware_of(const SavedLink& saved) const {
    for (const auto& [id, link] : network_.links) {
        if (link.device && !link.lower && link.device->address == saved.device &&
            link.device->number == saved.port) {
            return &link;
        }
    }
    return nullptr;
}

// Null for a namespace that has ended, even if a new one has its id.
RouteSocket* Restorer::socket_in(NamespaceId netns) {
    if (const auto place = network_.namespaces.find(netns);
        place != network_.namespaces.end() && !sockets_.contains(netns)) {
        place->second.enter([&] {
            RouteSocket socket;
            const auto saved = std::ranges::find(snapshot_.namespaces, netns, &SavedNamespace::id);
            if (saved == snapshot_.namespaces.end() || saved->cookie == namespace_cookie(socket)) {
                sockets_.emplace(netns, std::move(socket));
            }
        });
    }
    const auto found = sockets_.find(netns);
    return found != sockets_.end() && network_.namespaces.contains(netns) ? &found->second
                                                                          : nullptr;
}

void Restorer::await_hardware(const std::vector<std::string>& devices) {
    wait_until(kHardwarePatience, [&] {
        network_ = read_network();
        return std::ranges::all_of(snapshot_.links, [&](const SavedLink& saved) {
            return !includes(devices, saved.device) || hardware_of(saved) != nullptr;
        });
    });
}

std::set<std::uint32_t> Restorer::restrict_functions() {
    std::set<std::uint32_t> unrestricted;
    for (const SavedLink& saved : snapshot_.links) {
        const Link* link = hardware_of(saved);
        RouteSocket* socket = link != nullptr ? socket_in(link->id.netns) : nullptr;
        const auto present = [&] {
            return socket != nullptr ? parse_vf_settings(Place{*socket, link->id.index}.describe())
                                     : std::vector<VfSettings>();
        };
        const auto all = parse_vf_settings(saved.description);
        const auto before = all.empty() ? all : present();
        std::map<std::uint32_t, int> errors;
        for (const VfSettings& wanted : all) {
            const auto now = std::ranges::find(before, wanted.number, &VfSettings::number);
            if (now != before.end() && *now != wanted) {
                errors[wanted.number] =
                    send(*socket, RTM_SETLINK, 0, vf_request(link->id.index, *now, wanted));
            }
        }
        const auto after = errors.empty() ? before : present();
        for (const VfSettings& wanted : all) {
            if (!includes(after, wanted)) {
                unrestricted.insert(wanted.number);
                const int error = errors[wanted.number];
                failures_[{&saved, fmt::format("The settings of VF {} on {}", wanted.number,
                                               text_of(saved))}] = error != 0 ? error : ENODEV;
            }
        }
    }
    return unrestricted;
}

// A manager takes a new interface down and clears it, so it goes first.
void Restorer::await_managers() {
    std::vector<std::pair<std::uint32_t, bool>> fresh;
    for (const SavedLink& saved : snapshot_.links) {
        const Link* link = hardware_of(saved);
        if (link != nullptr && !found_.contains(saved.id) && network_.namespace_of(*link).is_own) {
            fresh.emplace_back(link->id.index, saved.was_up() && saved.id.netns == link->id.netns);
        }
    }
    wait_until(kManagerPatience, [&fresh] {
        return std::ranges::none_of(fresh, [](const auto& each) {
            return awaits_udev(each.first) || (each.second && awaits_manager(each.first));
        });
    });
    // And then those that the manager has stacked on them.
    wait_until(kManagerPatience, [this] {
        return std::ranges::none_of(snapshot_.links, [this](const SavedLink& saved) {
            const bool is_stacked = saved.is_lost && saved.device.empty() && saved.was_up() &&
                                    saved.id.netns == Namespace::own().id &&
                                    !found_.contains(saved.id);
            const std::uint32_t index = is_stacked ? if_nametoindex(saved.name().c_str()) : 0;
            return index != 0 && awaits_manager(index);
        });
    });
}

void Restorer::restore(Hardware hardware) {
    await_managers();
    wait_until(kLinkPatience, [&] {
        // One thing may wait for another, as a route does for that to its gateway.
        std::size_t before = 0;
        do {
            before = done_.size();
            pass(hardware);
        } while (!failures_.empty() && done_.size() != before);
        const bool lacks_source =
            std::ranges::any_of(failures_, [](const auto& each) { return each.second == EINVAL; });
        return hardware == Hardware::more_to_come || !lacks_source || !has_tentative_address();
    });
    if (hardware == Hardware::complete) {
        renew_proxy_entries();
    }
}

void Restorer::pass(Hardware hardware) {
    network_ = read_network();
    std::set<LinkId> ready;
    std::set<LinkId> lacking_ports;
    for (const SavedLink& saved : snapshot_.links) {
        if (socket_in(saved.id.netns) == nullptr) {
            continue;
        }
        find(saved);
        const bool can_wait = hardware == Hardware::more_to_come &&
                              (lacking_ports.contains(saved.id) ||
                               (saved.lower.index != 0 && !ready.contains(saved.lower)));
        if (found_.contains(saved.id) && !can_wait) {
            ready.insert(saved.id);
            // At once, since a link that is made on this one takes its address and MTU.
            prepare(saved, Place{sockets_.at(saved.id.netns), found_.at(saved.id)});
        } else {
            lacking_ports.insert(saved.master);
        }
    }
    const auto for_each_ready = [&](auto work) {
        for (const SavedLink& saved : snapshot_.links) {
            if (ready.contains(saved.id)) {
                std::invoke(work, this, saved,
                            Place{sockets_.at(saved.id.netns), found_.at(saved.id)});
            }
        }
    };
    for_each_ready(&Restorer::join_master);
    for_each_ready(&Restorer::start);
    for_each_ready(&Restorer::add_addresses);
    for (const SavedNamespace& saved : snapshot_.namespaces) {
        add_routes(saved, ready);
    }
}

std::vector<std::string> Restorer::problems() const {
    std::vector<std::string> all;
    for (const SavedLink& saved : snapshot_.links) {
        if (saved.is_lost && !found_.contains(saved.id) && sockets_.contains(saved.id.netns)) {
            all.push_back(text_of(saved) + " did not come back.");
        }
    }
    for (const auto& [step, error] : failures_) {
        all.push_back(fmt::format("{} could not be restored: {}.", step.second, errno_text(error)));
    }
    return all;
}

}  // namespace mcg::net
