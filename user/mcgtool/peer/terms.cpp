// SPDX-License-Identifier: GPL-2.0-only
#include "mcgtool/peer/terms.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/strings.hpp"
#include "verbs/payload.hpp"

namespace mcg::peer {
namespace {

void demand(bool condition, const std::string& complaint) {
    if (!condition) {
        throw Error(ErrorKind::bad_input, complaint);
    }
}

void demand_between(std::string_view option, uint64_t value, uint64_t least, uint64_t most) {
    demand(value >= least && value <= most,
           fmt::format("{} must be from {} to {}, not {}.", option, least, most, value));
}

uint32_t qps_needed(const TestRequest& request) {
    if (request.test == TestKind::scale) {
        return request.endpoints;  // or as many address handles
    }
    return request.test == TestKind::mcast ? request.members : 1;
}

// Sends and receives may share a completion queue, and a receiver posts twice the depth.
uint32_t half_of(uint32_t limit) {
    return limit == 0 ? 0 : std::max(limit / 2, 1U);
}

}  // namespace

void check_request(const TestRequest& request) {
    const bool scale = request.test == TestKind::scale;
    const bool has_cookie = scale || request.test == TestKind::mcast || request.verify;
    const bool udp = request.test == TestKind::udp;
    if (udp) {
        demand_between("--groups, with --udp,", request.endpoints, 1, kMostUdpGroups);
        demand_between("the number of rounds", request.rounds, 1, kMostUdpRounds);
    }
    demand_between("--size", request.size, 1, kLargestMessage);
    demand(!has_cookie || request.size >= verbs::kSmallestPayload,
           fmt::format("a message that is checked needs a --size of at least {} bytes.",
                       verbs::kSmallestPayload));
    demand(request.token != 0, "the token must not be zero.");
    demand_between("--depth", request.depth, 1, kDeepestPipeline);
    demand_between("--members", request.members, 1, kMostEndpoints);
    demand_between("--endpoints", request.endpoints, 1, kMostEndpoints);
    demand_between("--rounds", request.rounds, 1, kMostRounds);
    demand_between("--segments", request.segments, 1, std::min(verbs::kMostSegments, request.size));
    demand_between("--duration, in milliseconds,", request.milliseconds, scale || udp ? 0 : 1,
                   kLongestRunSeconds * 1000);
    demand(!request.shared_qp || !request.reliable,
           "--shared-qp needs --type ud: an RC QP has one peer.");
    demand(!request.join || request.test == TestKind::mcast, "--join is for the mcast test.");
}

void check_request_fits(const TestRequest& request, const PortDescription& ours,
                        const PortDescription& theirs) {
    for (const PortDescription* description : {&ours, &theirs}) {
        demand_between("a port's MTU code", description->port.mtu, IBV_MTU_256, IBV_MTU_4096);
        const uint32_t mtu = verbs::bytes_of_mtu(description->port.mtu);
        demand(request.transport() == verbs::Transport::rc || request.size <= mtu,
               fmt::format("a UD message is one packet, so --size can be at most the MTU, {}.",
                           bytes_text(mtu)));
        demand(description->message_bytes == 0 || request.size <= description->message_bytes,
               fmt::format("the port's largest message is {}: lower --size.",
                           bytes_text(description->message_bytes)));
        // A UD receive takes one more for the header.
        const uint32_t header = request.transport() == verbs::Transport::ud ? 1 : 0;
        demand(
            description->segments == 0 || request.segments == 1 ||
                request.segments + header <= description->segments,
            fmt::format("the device takes at most {} --segments.", description->segments - header));
    }
}

uint16_t agree_on_partition(const PortDescription& client, const PortDescription& server) {
    // Every port is in it, and an end chooses it where it is a full member.
    constexpr uint16_t kDefaultPartition = 0x7fff;
    for (const uint16_t choice : {client.partition, server.partition}) {
        if ((choice & PortDescription::kNamedByUser) != 0) {
            return choice - PortDescription::kNamedByUser;
        }
    }
    return server.partition == kDefaultPartition ? kDefaultPartition : client.partition;
}

uint64_t memory_needed(const TestRequest& request) {
    // Generous for a queue entry with its completion, and for a QP's pages and kernel state.
    const uint64_t entry = 256 + 32 * uint64_t{request.segments};
    constexpr uint64_t kPerQp = 16 * 1024;
    const uint64_t slot = uint64_t{request.size} + verbs::kGrhBytes + 64;
    switch (request.test) {
    case TestKind::scale:
        // Twice, because the last block of endpoints may be nearly empty.
        return request.endpoints * (kPerQp + 2 * 2 * kScaleBuffers * (slot + entry));
    case TestKind::mcast:
        return 2 * request.members * (kPerQp + 2 * request.depth * (slot + entry));
    default:
        break;
    }
    const uint64_t slots =
        request.inspects() ? std::min(request.depth, slots_in_budget(request)) : 1;
    const uint64_t entries = 3 * uint64_t{request.depth} + kLeastReceives;
    return kPerQp + (3 * slots + 1) * slot + entries * entry;
}

void admit(const TestRequest& request, const ServerCaps& caps) {
    const auto refusal = [](const std::string& wanted, const std::string& cap, const char* option) {
        return Error::unavailable(
            "the test needs {}, and this server allows {}. Ask for less, or raise the server's {}.",
            wanted, cap, option);
    };
    if (const uint32_t qps = qps_needed(request); qps > caps.qps) {
        throw refusal(count_text(qps, "QP"), count_text(caps.qps, "QP"), "--max-qps");
    }
    if (const uint64_t memory = memory_needed(request); memory > caps.memory) {
        throw refusal(bytes_text(memory), bytes_text(caps.memory), "--max-memory");
    }
    if (const uint32_t seconds = (request.milliseconds + 999) / 1000; seconds > caps.seconds) {
        throw refusal(count_text(seconds, "second"), count_text(caps.seconds, "second"),
                      "--max-duration");
    }
}

void QueueDepth::limit_to(uint64_t limit, std::string_view name) {
    if (limit != 0 && limit < value) {
        value = static_cast<uint32_t>(limit);
        bound = name;
    }
}

QueueDepth choose_depth(const TestRequest& request, const PortDescription& client,
                        const PortDescription& server) {
    QueueDepth depth = choose_backlog(request, client, server);
    if (request.test == TestKind::read) {
        depth.limit_to(client.reads_initiated, "max_qp_init_rd_atom");
        depth.limit_to(server.port.reads, "max_qp_rd_atom");
    }
    return depth;
}

QueueDepth choose_backlog(const TestRequest& request, const PortDescription& client,
                          const PortDescription& server) {
    if (request.latency && request.test != TestKind::mcast) {
        return {1, "latency"};
    }
    QueueDepth depth{request.depth};
    if (request.test == TestKind::scale) {
        depth = {kScaleBuffers * (request.shared_qp ? request.endpoints : 1), "buffers"};
    }
    depth.limit_to(request.iterations, "iterations");
    const bool doubled = request.test == TestKind::mcast;
    for (const PortDescription* description : {&client, &server}) {
        depth.limit_to(doubled ? half_of(description->queue_depth) : description->queue_depth,
                       "max_qp_wr");
        depth.limit_to(half_of(description->completions), "max_cqe");
    }
    if (request.inspects()) {
        depth.limit_to(slots_in_budget(request), "memory");
    }
    return depth;
}

uint32_t slots_in_budget(const TestRequest& request) {
    constexpr uint32_t kBudget = 16 << 20;
    return std::max(kBudget / request.size, 1U);
}

uint32_t choose_receive_depth(const TestRequest& request, QueueDepth depth,
                              const PortDescription& server) {
    QueueDepth receives{2 * depth.value};
    if (!request.inspects() && !request.latency) {
        receives.value = std::max(receives.value, kLeastReceives);
    }
    receives.limit_to(server.queue_depth, "");
    receives.limit_to(half_of(server.completions), "");
    return receives.value;
}

}  // namespace mcg::peer
