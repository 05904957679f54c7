// SPDX-License-Identifier: GPL-2.0-only
#include "model/scenario.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <random>

namespace model {
namespace {

constexpr size_t kVf0 = 1;
constexpr size_t kVf1 = 2;
constexpr size_t kMacAt = 10;

class Builder {
public:
    Builder(std::string name, const driver_setup& card)
        : made_{.name = std::move(name), .card = card}, everyone_(group(Cast::multicast, 0)) {
        made_.groups[everyone_].name = "broadcast";
        std::fill_n(&made_.groups[everyone_].gid[kMacAt], 6, 0xff);
    }

    size_t group(Cast cast, uint32_t head) {
        const auto number = static_cast<uint8_t>(made_.groups.size());
        Gid gid{0xff, 0x0e};
        if (cast != Cast::infiniband) {
            gid = {0, 0, 0, 0, 0, 1, 0, static_cast<uint8_t>(cast == Cast::unicast ? 2 : 0)};
            gid[kMacAt] = cast == Cast::unicast ? 2 : 1;
        }
        gid.back() = number;
        const std::array<const char*, 3> kinds{"address", "multicast", "MGID"};
        head %= made_.card.heads;
        made_.groups.push_back(
            {fmt::format("{} {} (head {})", kinds.at(static_cast<size_t>(cast)), number, head),
             cast, gid, head});
        return number;
    }

    // Returns the group of its first address.
    size_t interface(size_t function, uint32_t head) {
        const size_t address = group(Cast::unicast, head);
        made_.interfaces.at(function).addresses[0] = add(Kind::address, function, address, 0);
        made_.interfaces.at(function).broadcast = add(Kind::broadcast, function, everyone_, 0);
        if (function == kHost) {
            made_.card.host_mac = made_.groups[address].mac();
        }
        allow(Verb::link, function);
        return address;
    }

    void other_address(size_t function, size_t address) {
        made_.interfaces.at(function).addresses[1] = add(Kind::address, function, address, 0);
        allow(Verb::address, function);
    }

    void assignable(size_t function, size_t address) {
        made_.interfaces.at(function).assignable = address;
        allow(Verb::assignment, function);
    }

    // A function's QPs other than its interface's are numbered from 1.
    void join(Kind kind, size_t function, size_t joined, uint32_t qp = 1) {
        allow(Verb::join, add(kind, function, joined, kind <= Kind::multicast ? 0 : qp));
    }

    void caps(uint32_t groups, uint32_t qps) {
        made_.cap_on_groups = groups;
        made_.cap_on_qps = qps;
        allow(Verb::caps, kHost);
    }

    void allow(Verb verb, size_t subject) { made_.actions.push_back({verb, subject}); }
    size_t everyone() const { return everyone_; }

    Scenario finish() {
        allow(Verb::reset_card, kHost);
        return made_;
    }

private:
    size_t add(Kind kind, size_t function, size_t joined, uint32_t qp) {
        const Group& named = made_.groups[joined];
        driver_join call{.qpn = kind == Kind::firmware ? qp : interface_qp(function) + qp,
                         .function = static_cast<uint8_t>(function),
                         .ethernet = named.cast != Cast::infiniband,
                         .raw = kind == Kind::raw,
                         .firmware = kind == Kind::firmware};
        std::ranges::copy(named.gid, call.gid);
        made_.joins.push_back({kind, function, joined, call});
        return made_.joins.size() - 1;
    }

    Scenario made_;
    size_t everyone_;
};

std::string named(const char* topic, const driver_setup& card) {
    return fmt::format("{}-{}{}{}", card.dmfs ? "dmfs" : "b0", topic, card.cache ? "-cache" : "",
                       card.spill ? "" : "-no-spill");
}

Scenario host_alone(driver_setup card) {
    card.heads = card.overflow = 2;
    card.capacity = 3;
    Builder builder(named("host", card), card);
    builder.interface(kHost, 0);
    builder.other_address(kHost, builder.group(Cast::unicast, 1));
    builder.join(Kind::secondary, kHost, builder.group(Cast::unicast, 0));
    const size_t shared = builder.group(Cast::multicast, 0);
    builder.join(Kind::multicast, kHost, shared);
    builder.join(card.dmfs ? Kind::raw : Kind::firmware, kHost, shared);
    builder.join(Kind::multicast, kHost, builder.group(Cast::multicast, 1));
    for (const uint32_t head : {0, 0, 1}) {
        builder.join(Kind::verbs, kHost, builder.group(Cast::infiniband, head));
    }
    builder.allow(Verb::all_multicast, kHost);
    builder.allow(Verb::promiscuous, kHost);
    return builder.finish();
}

Scenario full_table(driver_setup card) {
    card.sriov = true;
    card.heads = 3;
    card.overflow = 2;
    card.reserve = card.dmfs ? 0 : 1;
    card.capacity = 3;
    Builder builder(named("vfs", card), card);
    builder.interface(kHost, 0);
    builder.interface(kVf0, 1);
    builder.interface(kVf1, 2);
    const size_t shared = builder.group(Cast::multicast, 1);
    builder.join(Kind::multicast, kHost, shared);
    builder.join(Kind::multicast, kVf0, shared);
    builder.join(Kind::multicast, kHost, builder.group(Cast::multicast, 2));
    builder.join(Kind::verbs, kHost, builder.group(Cast::infiniband, 1));
    builder.join(Kind::verbs, kVf0, builder.group(Cast::infiniband, 0));
    builder.join(Kind::secondary, kVf1, builder.group(Cast::unicast, 2));
    builder.allow(card.dmfs ? Verb::promiscuous : Verb::all_multicast, card.dmfs ? kHost : kVf1);
    builder.allow(Verb::reset_vf, kVf0);
    return builder.finish();
}

Scenario full_entries(driver_setup card) {
    card.sriov = true;
    card.heads = 4;
    card.overflow = 1;
    card.capacity = 2;
    Builder builder(named("slots", card), card);
    const size_t shared = builder.group(Cast::multicast, 0);
    for (size_t function = 0; function < kFunctions; ++function) {
        builder.interface(function, static_cast<uint32_t>(1 + function));
        builder.join(Kind::multicast, function, shared);
    }
    builder.join(Kind::raw, kVf0, builder.everyone());
    builder.join(Kind::raw, kVf0, shared);
    builder.join(Kind::verbs, kHost, builder.group(Cast::infiniband, 0));
    builder.allow(Verb::all_multicast, kHost);
    return builder.finish();
}

Scenario isolation(driver_setup card) {
    card.sriov = true;
    card.heads = 4;
    card.overflow = 1;
    card.capacity = 3;
    Builder builder(named("isolation", card), card);
    const size_t hosts = builder.interface(kHost, 1);
    const size_t first = builder.interface(kVf0, 2);
    const size_t second = builder.interface(kVf1, 3);
    const size_t spare = builder.group(Cast::unicast, 1);
    builder.other_address(kHost, spare);
    builder.other_address(kVf1, first);
    builder.assignable(kVf0, first);
    builder.assignable(kVf1, second);
    builder.join(Kind::secondary, kVf0, hosts);
    builder.join(Kind::secondary, kVf0, second);
    builder.join(Kind::raw, kVf1, spare);
    builder.allow(Verb::reset_vf, kVf0);
    return builder.finish();
}

Scenario limits(driver_setup card) {
    card.sriov = true;
    card.heads = card.overflow = 2;
    card.reserve = 1;
    card.capacity = 3;
    Builder builder(named("caps", card), card);
    builder.interface(kHost, 0);
    builder.interface(kVf0, 1);
    const size_t shared = builder.group(Cast::multicast, 0);
    builder.join(Kind::multicast, kVf0, shared);
    builder.join(Kind::raw, kVf0, shared);
    builder.join(Kind::multicast, kVf0, builder.group(Cast::multicast, 1));
    builder.join(Kind::secondary, kVf0, builder.group(Cast::unicast, 0));
    builder.join(Kind::verbs, kVf0, builder.group(Cast::infiniband, 0));
    builder.caps(3, 1);
    builder.allow(Verb::reset_vf, kVf0);
    return builder.finish();
}

}  // namespace

uint64_t Group::mac() const {
    uint64_t number = 0;
    for (size_t at = kMacAt; at < gid.size(); ++at) {
        number = number << 8 | gid[at];
    }
    return number;
}

std::vector<Scenario> tiny_scenarios() {
    std::vector<Scenario> all;
    for (const bool dmfs : {false, true}) {
        for (const auto make : {host_alone, full_table, full_entries, isolation}) {
            all.push_back(make({.dmfs = dmfs, .spill = true}));
        }
        all.push_back(full_table({.dmfs = dmfs}));
    }
    all.push_back(limits({.spill = true}));
    all.push_back(limits({.spill = true, .cache = true}));
    return all;
}

Scenario large_scenario(uint64_t seed) {
    std::mt19937_64 random(seed);
    const auto below = [&](size_t limit) { return static_cast<uint32_t>(random() % limit); };
    driver_setup card{.dmfs = seed % 3 == 0,
                      .sriov = below(4) != 0,
                      .spill = below(8) != 0,
                      .cache = below(2) != 0,
                      .heads = 1 + below(12),
                      .overflow = 4 + below(16),
                      .capacity = 2 + below(4)};
    card.reserve = card.sriov && !card.dmfs ? below(4) : 0;
    Builder builder(named(fmt::format("seed-{}", seed).c_str(), card), card);
    const size_t functions = card.sriov ? kFunctions : 1;

    std::vector<size_t> addresses;
    for (size_t function = 0; function < functions; ++function) {
        addresses.push_back(builder.interface(function, below(99)));
        builder.other_address(function, builder.group(Cast::unicast, below(99)));
        if (function == kHost || !card.dmfs) {
            builder.allow(Verb::all_multicast, function);
        }
        if (function != kHost) {
            builder.assignable(function, addresses.back());
            builder.allow(Verb::reset_vf, function);
            builder.join(Kind::secondary, function, addresses[below(function)]);
            builder.join(Kind::raw, function, builder.everyone());
        }
    }
    if (card.dmfs || !card.sriov) {
        builder.allow(Verb::promiscuous, kHost);
    } else {
        builder.caps(4 + below(12), 1);
    }

    const std::array casts{Cast::multicast, Cast::multicast, Cast::infiniband, Cast::unicast};
    for (uint32_t count = 2 * (card.heads + card.overflow) + below(16); count > 0; --count) {
        const Cast cast = casts.at(below(casts.size()));
        const size_t joined = builder.group(cast, below(99));
        const Kind kind = cast == Cast::multicast ? Kind::multicast
                          : cast == Cast::unicast ? Kind::secondary
                                                  : Kind::verbs;
        for (size_t function = 0; function < functions; ++function) {
            if (below(functions + 1) < 2) {
                builder.join(kind, function, joined);
            }
            if (below(8) == 0) {
                builder.join(kind == Kind::verbs ? kind : Kind::raw, function, joined, 2);
            }
        }
        if (cast != Cast::infiniband && !card.dmfs && below(12) == 0) {
            builder.join(Kind::firmware, kHost, joined);
        }
    }
    return builder.finish();
}

}  // namespace model
