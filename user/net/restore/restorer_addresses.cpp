// SPDX-License-Identifier: GPL-2.0-only
// The Restorer's steps that put addresses, static neighbours and routes back.
#include <linux/neighbour.h>

#include <algorithm>
#include <thread>

#include "base/clock.hpp"
#include "net/restore/managers.hpp"
#include "net/restore/requests.hpp"
#include "net/restore/restorer.hpp"

namespace mcg::net {

bool Restorer::has_tentative_address() {
    return std::ranges::any_of(found_, [this](const auto& each) {
        RouteSocket* socket = socket_in(each.first.netns);
        const auto is_tentative = [&each](const Message& address) {
            const auto header = address.header<ifaddrmsg>();
            return header.ifa_index == each.second && header.ifa_scope != RT_SCOPE_LINK &&
                   (header.ifa_flags & (IFA_F_TENTATIVE | IFA_F_DADFAILED)) == IFA_F_TENTATIVE;
        };
        const Message request = Message::of(ifaddrmsg{.ifa_family = AF_INET6});
        return socket && !dump_messages(*socket, RTM_GETADDR, request, is_tentative).empty();
    });
}

// Up to a second after a link is set up, the kernel announces that it has no carrier yet, and
// forgets its proxy entries.
void Restorer::renew_proxy_entries() {
    std::set<const void*> entries;
    for (const SavedLink& saved : snapshot_.links) {
        for (const Message& neighbour : saved.neighbours) {
            if ((neighbour.header<ndmsg>().ndm_flags & NTF_PROXY) != 0) {
                entries.insert(&neighbour);
            }
        }
    }
    if (std::erase_if(done_,
                      [&entries](const Step& step) { return entries.contains(step.first); }) != 0) {
        std::this_thread::sleep_for(std::chrono::seconds(2));
        pass(Hardware::complete);
    }
}

bool Restorer::is_managed(const LinkId& now) const {
    return network_.namespaces.at(now.netns).is_own && has_manager(now.index);
}

void Restorer::add_addresses(const SavedLink& saved, const Place& place) {
    const std::string of = " of " + text_of(saved);
    for (const Message& address : saved.addresses) {
        attempt(&address, "The address " + address_text(address) + of, [&] {
            const auto request =
                address_request(address, place.index, boot_seconds() - snapshot_.time);
            if (!request || (is_leased(address) && is_managed({saved.id.netns, place.index}))) {
                return 0;
            }
            return unless_it_exists(
                send(place.socket, RTM_NEWADDR, NLM_F_CREATE | NLM_F_EXCL, *request));
        });
    }
    for (const Message& neighbour : saved.neighbours) {
        attempt(&neighbour, "The static entry for " + neighbour_text(neighbour) + of, [&] {
            // A registration that is made twice is counted twice, while a neighbour that was
            // learned meanwhile must give way.
            const bool is_registration = (neighbour.header<ndmsg>().ndm_flags & NTF_SELF) != 0;
            return unless_it_exists(
                send(place.socket, RTM_NEWNEIGH,
                     NLM_F_CREATE | (is_registration ? NLM_F_EXCL : NLM_F_REPLACE),
                     neighbour_request(neighbour, place.index)));
        });
    }
}

void Restorer::add_routes(const SavedNamespace& saved, const std::set<LinkId>& ready) {
    RouteSocket* socket = socket_in(saved.id);
    const Renumber renumber = [&](std::uint32_t index) {
        const auto now = found_.find({saved.id, index});
        return now != found_.end() ? now->second : index;
    };
    const auto is_missing = [&](std::uint32_t index) {
        const LinkId id{saved.id, index};
        return !ready.contains(id) && std::ranges::count(snapshot_.links, id, &SavedLink::id) != 0;
    };
    for (const Message& route : saved.routes) {
        const std::vector<std::uint32_t> interfaces = interfaces_of(route);
        if (socket == nullptr || std::ranges::any_of(interfaces, is_missing)) {
            continue;
        }
        attempt(&route, "The route " + route_text(route), [&] {
            const auto header = route.header<rtmsg>();
            const auto request = route_request(route, renumber, boot_seconds() - snapshot_.time);
            if (!request || (header.rtm_protocol == RTPROT_DHCP && !interfaces.empty() &&
                             is_managed({saved.id, renumber(interfaces.front())}))) {
                return 0;
            }
            // IPv6 keeps the hops that are left, and would refuse to add those again.
            const bool replaces = header.rtm_family == AF_INET6 && interfaces.size() > 1;
            return unless_it_exists(send(*socket, RTM_NEWROUTE,
                                         NLM_F_CREATE | (replaces ? NLM_F_REPLACE : NLM_F_APPEND),
                                         *request));
        });
    }
}

}  // namespace mcg::net
