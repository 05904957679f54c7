// SPDX-License-Identifier: GPL-2.0-only
#include "mcgtool/apply/change.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/strings.hpp"
#include "mcg/devlink.hpp"
#include "mcg/parameters.hpp"
#include "mcg/sources.hpp"
#include "mcg/table_use.hpp"
#include "mlx4_mcg_netlink.h"
#include "net/listeners.hpp"

namespace mcg {
namespace {

// The size was asked for, and a limit that no reload lifts has kept it out.
bool is_beyond_limit(const CardSize& size, const Card& card) {
    const std::uint32_t limits =
        MLX4_MCG_LIMITED_BY_KDUMP | (size.name == kSizeParameter ? MLX4_MCG_LIMITED_BY_MAX_QPS
                                                                 : MLX4_MCG_LIMITED_BY_MAX_GROUPS);
    return size.asked == size.configured && (card.limited_by & limits) != 0;
}

std::optional<std::string> why_not_in_force(const Card& card, const std::vector<CardSize>& sizes) {
    const std::string name = card.device.name();
    if (!card.up) {
        return name + " is down. Run 'mcgtool doctor'.";
    }
    const auto size = std::ranges::find_if_not(sizes, is_in_force);
    if (size == sizes.end()) {
        return std::nullopt;
    }
    const std::string state =
        fmt::format("{} has {} and not {}", name, size->setting(size->in_force), size->configured);
    if (!size->devlink_can_set()) {
        return state + ", which devlink cannot set.";
    }
    return card.limited_by == 0
               ? state + ". Run 'mcgtool doctor'."
               : fmt::format("{}, because it is limited by {}. Run 'mcgtool doctor'.", state,
                             join(card.limit_causes(), ", "));
}

// Another driver has no devlink sizes, so there this can only check what a load has done.
std::optional<std::string> why_stock_differs(const Card& card, const DriverConfig& config) {
    for (const auto& [name, in_force] :
         {std::pair(kSizeParameter, card.log_size()), {kEntriesParameter, card.log_num()}}) {
        const unsigned wanted = size_under(config.assignments, card.device.pci_address, name);
        if (in_force && in_force != wanted) {
            return fmt::format(
                "{} has {} {} and not {}. It runs the stock driver, which takes one size for all "
                "cards, and only when it is loaded.",
                card.device.name(), name, *in_force, wanted);
        }
    }
    return std::nullopt;
}

// A socket's memberships end with the interface, and so outlive a reload on a bridge that stays.
void add_listeners(CardUsers& users, const net::Network& network, const net::Snapshot& outline) {
    const net::Listeners listeners = net::read_listeners(network);
    for (const auto& [group, membership] : listeners.memberships) {
        const auto saved = std::ranges::find(outline.links, membership.link, &net::SavedLink::id);
        if (saved == outline.links.end() || !saved->is_lost) {
            continue;
        }
        for (const std::size_t socket : membership.sockets) {
            for (const net::Process& holder : listeners.sockets[socket].holders) {
                if (std::ranges::count(users.programs, std::optional(holder.pid), &QpOwner::pid) ==
                    0) {
                    users.programs.push_back({holder.pid, holder.name});
                }
            }
        }
    }
}

// With the VFs' interfaces, and those in other namespaces.
CardUsers users_of(const Card& card, const net::Network& network) {
    CardUsers users = find_card_users(card.device);
    std::vector<std::string> devices =
        transformed(users.virtual_functions, &CardUsers::VirtualFunction::pci_address);
    devices.push_back(card.device.pci_address);
    const net::Snapshot outline = net::outline_snapshot(network, devices);
    for (const net::SavedLink& saved : outline.links) {
        const net::Link& link = network.links.at(saved.id);
        CardUsers::Interface interface { network.text_of(link) };
        for (const net::Prefix& each : link.addresses) {
            if (!each.address.text().starts_with("fe80:")) {
                interface.addresses.push_back(
                    fmt::format("{}/{}", each.address.text(), each.length));
            }
        }
        if ((link.is_up() || !interface.addresses.empty()) &&
            std::ranges::count(users.interfaces, interface.name, &CardUsers::Interface::name) ==
                0) {
            users.interfaces.push_back(std::move(interface));
        }
    }
    add_listeners(users, network, outline);
    return users;
}

void look_at_users(CardChange& change, const ReloadJob* unfinished) {
    const net::Network network = net::read_network();
    change.users = users_of(change.card, network);
    if (change.users.empty() && change.card.occupancy) {
        change.unseen_groups = change.card.occupancy->groups();
    }
    change.job = prepare_reload(change.card, change.users, network, unfinished);
    change.was_agreed_to = unfinished != nullptr && was_agreed_to(change.job, *unfinished);
}

}  // namespace

bool CardChange::resets_machines() const {
    return needs_reload && !was_agreed_to &&
           std::ranges::any_of(job.functions, &FunctionUse::is_held);
}

CardChange plan_change(const Card& card, const DriverConfig& config, const Journal& journal) {
    if (card.up && card.unanswered) {
        throw Error::unavailable(
            "the driver answers only in the host's network namespace. Run this there.");
    }
    const std::string& address = card.device.pci_address;
    const ReloadJob* unfinished = journal.find(address);
    CardChange change{card,
                      sizes_of(card, config.assignments),
                      {size_under(config.assignments, address, kSizeParameter),
                       size_under(config.assignments, address, kEntriesParameter)}};
    change.is_unfinished = unfinished != nullptr;
    change.needs_reload =
        (change.is_unfinished && !card.up) ||
        std::ranges::any_of(change.sizes, [&card](const CardSize& size) {
            return !is_in_force(size) && size.devlink_can_set() && !is_beyond_limit(size, card);
        });
    if (!change.has_work()) {
        change.failure = card.up && card.driver == Driver::stock
                             ? why_stock_differs(card, config)
                             : why_not_in_force(card, change.sizes);
        return change;
    }
    look_at_users(change, unfinished);
    if (!change.job.failure.empty()) {
        change.needs_reload = shape_of(card) != change.job.before;
    } else if (change.needs_reload) {
        change.too_small = why_too_small(card, change.wanted.log_size, change.wanted.log_num);
    }
    return change;
}

void look_again(CardChange& change, const Journal& journal) {
    if (change.has_work()) {
        look_at_users(change, journal.find(change.card.device.pci_address));
    }
}

// A value that waits in devlink is replaced even with no reload, lest a later one apply it.
void carry_out_change(CardChange& change, const DriverConfig& config, Journal& journal) {
    const std::string address = change.card.device.pci_address;
    for (const CardSize& size : change.sizes) {
        if (!change.needs_reload && size.next_reload != size.configured && size.devlink_can_set()) {
            set_devlink_value(address, size.name, size.configured);
        }
    }
    if (!change.has_work()) {
        return;
    }
    change.result = run_reload(address, change.job, change.wanted, change.needs_reload, journal);
    change.card = read_card(find_device("pci/" + address));
    const auto sizes = sizes_of(change.card, config.assignments);
    if (change.result.failure) {
        change.failure = change.result.failure;
    } else if (change.card.driver == Driver::stock) {
        change.failure = why_stock_differs(change.card, config);
    } else if (sizes.empty() && change.card.up) {
        change.failure =
            change.card.device.name() + " does not tell its size. Run 'mcgtool doctor'.";
    } else {
        change.failure = why_not_in_force(change.card, sizes);
    }
}

}  // namespace mcg
