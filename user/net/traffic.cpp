// SPDX-License-Identifier: GPL-2.0-only
#include "net/traffic.hpp"

#include <poll.h>

#include <cmath>
#include <future>
#include <thread>

#include "base/clock.hpp"
#include "net/tap.hpp"

namespace mcg::net {
namespace {

// So a tap is read for at most 50,000 packets a second. The kernel counts the rest without copying
// them, and a fast feed is not slowed.
constexpr std::chrono::milliseconds kPause{10};
constexpr std::size_t kPacketsPerTurn = 500;
// For a packet to get from the port to the socket.
constexpr std::chrono::milliseconds kGrace{150};
constexpr std::size_t kMostFlows = 1 << 18;

struct Sampler {
    NamespaceId netns;
    Tap tap;
    std::map<std::pair<LinkId, Place>, Flows> seen;
    std::size_t flows = 0;
    std::uint64_t counted = 0;
    std::uint32_t missed = 0;

    void read(std::uint64_t weight) {
        counted += weight * tap.read(kPacketsPerTurn,
                                     [&](std::uint32_t index, Place place, const Flow& flow) {
                                         Flows& here = seen[{{netns, index}, place}];
                                         if (flows < kMostFlows || here.contains(flow)) {
                                             flows += here.contains(flow) ? 0 : 1;
                                             here[flow] += weight;
                                         }
                                     });
    }
};

std::vector<Sampler> open_samplers(const Network& network, const Watch& watch, Traffic& traffic) {
    std::vector<Sampler> samplers;
    for (const auto& wanted : watch.protocols) {
        const NamespaceId id = wanted.first;
        network.namespaces.at(id).enter([&] {
            std::vector<std::optional<Tap>> taps;
            taps.push_back(Tap::on_interfaces(watch.groups));
            for (const std::uint8_t protocol : wanted.second) {
                taps.push_back(Tap::on_delivery(watch.groups, protocol));
            }
            if (std::ranges::all_of(taps, &std::optional<Tap>::has_value)) {
                traffic.watched.insert(id);
                for (std::optional<Tap>& tap : taps) {
                    samplers.push_back({id, std::move(*tap)});  // NOLINT(*-optional-access)
                }
            }
        });
    }
    return samplers;
}

void read_ready(std::vector<Sampler>& samplers, std::uint64_t weight) {
    std::vector<pollfd> taps;
    taps.reserve(samplers.size());
    for (const Sampler& sampler : samplers) {
        taps.push_back({sampler.tap.fd(), POLLIN, 0});
    }
    poll(taps.data(), taps.size(), 0);
    for (std::size_t i = 0; i < taps.size(); ++i) {
        if (taps[i].revents != 0) {
            samplers[i].read(weight);
        }
    }
}

// Of a sample, a flow that it has only a few times may well be missing from the next layer's.
void add_counts(Traffic& traffic, const Sampler& sampler) {
    constexpr std::uint64_t kFewestInSample = 16;
    const double factor = 1 + sampler.missed / std::max(1.0, static_cast<double>(sampler.counted));
    for (const auto& [where, flows] : sampler.seen) {
        for (const auto& [flow, count] : flows) {
            traffic.seen[where][flow] = traffic.is_estimated && count < kFewestInSample
                                            ? 0
                                            : std::llround(static_cast<double>(count) * factor);
        }
    }
}

}  // namespace

Flows Traffic::at(const Link& link, Place place, const Ip& group) const {
    Flows flows;
    if (const auto found = seen.find({link.id, place}); found != seen.end()) {
        for (auto each = found->second.lower_bound({group, {}, 0});
             each != found->second.end() && each->first.group == group; ++each) {
            flows.insert(*each);
        }
    }
    return flows;
}

Traffic count_traffic(const Network& network, const Watch& watch,
                      const std::function<void()>& meanwhile) {
    Traffic traffic;
    std::vector<Sampler> samplers = open_samplers(network, watch, traffic);
    read_ready(samplers, 0);
    for (Sampler& sampler : samplers) {
        sampler.missed = sampler.tap.missed();
    }
    std::future<void> work = std::async(std::launch::async, meanwhile);
    for (bool is_done = false; !is_done;) {
        is_done = work.wait_for(kPause) == std::future_status::ready;
        read_ready(samplers, 1);
    }
    work.get();
    for (Sampler& sampler : samplers) {
        sampler.missed = sampler.tap.missed() - sampler.missed;
        traffic.is_estimated |= sampler.missed != 0;
    }
    for (const auto end = Clock::now() + kGrace; !samplers.empty() && Clock::now() < end;) {
        std::this_thread::sleep_for(kPause);
        read_ready(samplers, 0);
    }
    // Closing a tap waits for every CPU, so they are all closed at once.
    std::vector<std::jthread> closers;
    for (Sampler& sampler : samplers) {
        add_counts(traffic, sampler);
        closers.emplace_back([tap = std::move(sampler.tap)] {});
    }
    return traffic;
}

}  // namespace mcg::net
