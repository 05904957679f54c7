// SPDX-License-Identifier: GPL-2.0-only
#include "lib/measure/depth.hpp"

#include <algorithm>

namespace mcg {
namespace {

// Sends and receives may share a completion queue, and a receiver posts twice the depth.
uint32_t half_of(uint32_t limit) {
    return limit == 0 ? 0 : std::max(limit / 2, 1U);
}

Depth depth_of_queues(const Request& request, const Offer& client, const Offer& server) {
    if (request.latency && request.test != Test::mcast) {
        return {1, "latency"};
    }
    Depth depth{request.depth};
    if (request.test == Test::scale) {
        depth = {kScaleBuffers * (request.shared_qp ? request.endpoints : 1), "buffers"};
    }
    depth.limit_to(request.iterations, "iterations");
    const bool doubled = request.test == Test::mcast;
    for (const Offer* offer : {&client, &server}) {
        depth.limit_to(doubled ? half_of(offer->queue_depth) : offer->queue_depth, "max_qp_wr");
        depth.limit_to(half_of(offer->completions), "max_cqe");
    }
    if (request.inspects()) {
        depth.limit_to(slots_in_budget(request), "memory");
    }
    return depth;
}

}  // namespace

void Depth::limit_to(uint64_t limit, std::string_view name) {
    if (limit != 0 && limit < value) {
        value = static_cast<uint32_t>(limit);
        bound = name;
    }
}

Depth choose_depth(const Request& request, const Offer& client, const Offer& server) {
    Depth depth = depth_of_queues(request, client, server);
    if (request.test == Test::read) {
        depth.limit_to(client.reads_initiated, "max_qp_init_rd_atom");
        depth.limit_to(server.port.reads, "max_qp_rd_atom");
    }
    return depth;
}

uint32_t choose_backlog(const Request& request, const Offer& client, const Offer& server) {
    return depth_of_queues(request, client, server).value;
}

uint32_t slots_in_budget(const Request& request) {
    constexpr uint32_t kBudget = 16 << 20;
    return std::max(kBudget / request.size, 1U);
}

uint32_t choose_receive_depth(const Request& request, Depth depth, const Offer& server) {
    Depth receives{2 * depth.value};
    if (!request.inspects() && !request.latency) {
        receives.value = std::max(receives.value, kLeastReceives);
    }
    receives.limit_to(server.queue_depth, "");
    receives.limit_to(half_of(server.completions), "");
    return receives.value;
}

}  // namespace mcg
