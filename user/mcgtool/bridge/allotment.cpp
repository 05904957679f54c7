// SPDX-License-Identifier: GPL-2.0-only
#include "mcgtool/bridge/allotment.hpp"

#include <algorithm>

namespace mcg::bridge {
namespace {

class Allotter {
public:
    explicit Allotter(const Supply& supply) : supply_(supply) {}

    Allotment allot(const std::vector<Wish>& wishes, const std::set<net::Registration>& held) && {
        std::vector<const Wish*> waiting;
        for (const Wish& wish : wishes) {
            const bool is_held = held.contains(wish.registration);
            if (is_among(&Room::assigned, wish) || (!is_held && is_among(&Room::taken, wish))) {
                refuse(wish, net::Unfit::foreign);
            } else if (is_held) {
                grant(wish);
            } else {
                waiting.push_back(&wish);
            }
        }
        for (const Wish* wish : waiting) {
            admit(*wish);
        }
        for (const Wish* wish : granted_) {
            result_.granted.insert(wish->registration);
        }
        return std::move(result_);
    }

private:
    const std::vector<std::uint32_t>& ports_of(const Wish& wish) const {
        return supply_.hardware.at(wish.registration.index);
    }

    bool is_among(std::set<net::Mac> Room::*which, const Wish& wish) const {
        return std::ranges::any_of(ports_of(wish), [&](std::uint32_t port) {
            return (supply_.rooms.at(port).*which).contains(wish.registration.mac);
        });
    }

    std::size_t& share_of(const Wish& wish) {
        return shares_[{wish.guest, ports_of(wish).front()}];
    }

    bool fits(const Wish& wish) {
        const bool is_assured = share_of(wish) < kAssuredAddresses;
        return std::ranges::all_of(ports_of(wish), [&](std::uint32_t port) {
            const std::size_t capacity = supply_.rooms.at(port).capacity;
            return used_[port].contains(wish.registration.mac) ||
                   used_[port].size() < capacity - (is_assured ? 0 : capacity / 4);
        });
    }

    // Whether its going makes room for the other.
    bool makes_room(const Wish& held, const Wish& wish) {
        return ports_of(held) == ports_of(wish) &&
               std::ranges::all_of(ports_of(held), [&](std::uint32_t port) {
                   return used_[port].at(held.registration.mac) == 1;
               });
    }

    const Wish* choose_place(const Wish& wish) {
        const bool is_first = share_of(wish) == 0;
        const Wish* chosen = nullptr;
        for (const Wish* held : granted_) {
            if (!is_first && held->guest == wish.guest && held->is_silent &&
                makes_room(*held, wish)) {
                return held;
            }
            if (is_first && share_of(*held) > 1 && makes_room(*held, wish) &&
                (chosen == nullptr || std::pair(share_of(*held), held->is_silent) >=
                                          std::pair(share_of(*chosen), chosen->is_silent))) {
                chosen = held;
            }
        }
        return chosen;
    }

    void admit(const Wish& wish) {
        if (!fits(wish)) {
            const Wish* displaced = wish.is_silent ? nullptr : choose_place(wish);
            if (displaced == nullptr) {
                refuse(wish, net::Unfit::no_room);
                return;
            }
            std::erase(granted_, displaced);
            --share_of(*displaced);
            for (const std::uint32_t port : ports_of(*displaced)) {
                used_[port].erase(displaced->registration.mac);
            }
            refuse(*displaced, net::Unfit::no_room);
        }
        grant(wish);
    }

    void grant(const Wish& wish) {
        granted_.push_back(&wish);
        ++share_of(wish);
        for (const std::uint32_t port : ports_of(wish)) {
            ++used_[port][wish.registration.mac];
        }
    }

    void refuse(const Wish& wish, net::Unfit cause) {
        if (!wish.is_silent) {
            result_.refused.emplace_back(wish, cause);
        }
    }

    const Supply& supply_;
    std::vector<const Wish*> granted_;
    std::map<std::pair<std::uint32_t, std::uint32_t>, std::size_t> shares_;
    // Several VLANs of a port may register one address, which the port then holds once.
    std::map<std::uint32_t, std::map<net::Mac, std::size_t>> used_;
    Allotment result_;
};

}  // namespace

Allotment allot(const std::vector<Wish>& oldest_first, const std::set<net::Registration>& held,
                const Supply& supply) {
    return Allotter(supply).allot(oldest_first, held);
}

}  // namespace mcg::bridge
