// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>
#include <string_view>

#include "mcgtool/peer/messages.hpp"

// What a test may ask for, and what both ends settle on before it runs.
namespace mcg::peer {

constexpr uint32_t kLargestMessage = 1U << 30;
constexpr uint32_t kDeepestPipeline = 1U << 16;
constexpr uint32_t kMostEndpoints = 1U << 20;
constexpr uint32_t kMostRounds = 1U << 20;
constexpr uint32_t kMostUdpGroups = 16384;
constexpr uint32_t kMostUdpRounds = 20;
constexpr uint32_t kLongestRunSeconds = 86'400;

// What one client may make a server spend.
struct ServerCaps {
    uint64_t memory = UINT64_MAX;
    uint32_t qps = kMostEndpoints;
    uint32_t seconds = kLongestRunSeconds;
};

// Throws bad_input if the request makes no sense on any device.
void check_request(const TestRequest& request);
// Throws bad_input if one of the two ports cannot carry it.
void check_request_fits(const TestRequest& request, const PortDescription& ours,
                        const PortDescription& theirs);
// Throws unavailable if a checked request is past a cap.
void admit(const TestRequest& request, const ServerCaps& caps);

// The partition for both ends.
uint16_t agree_on_partition(const PortDescription& client, const PortDescription& server);

// A bound on the buffers and queues that one end of a checked request allocates.
uint64_t memory_needed(const TestRequest& request);

// How many requests are kept in flight, and the limit that decided it.
struct QueueDepth {
    uint32_t value = 1;
    std::string_view bound = "request";

    // A limit of zero is unknown, and limits nothing.
    void limit_to(uint64_t limit, std::string_view name);
};

// Both ends work this out from the same three messages, so neither trusts the other's result.
QueueDepth choose_depth(const TestRequest& request, const PortDescription& client,
                        const PortDescription& server);

// How many requests the client posts. That is the depth, except that reads may wait in the send
// queue behind those that the device has in flight, so that it never idles for want of one.
QueueDepth choose_backlog(const TestRequest& request, const PortDescription& client,
                          const PortDescription& server);

// A checked message needs a buffer of its own. So many fit the memory set aside for that.
uint32_t slots_in_budget(const TestRequest& request);

// A receiver that only counts keeps at least this many receives posted, where the device can.
constexpr uint32_t kLeastReceives = 2048;
uint32_t choose_receive_depth(const TestRequest& request, QueueDepth depth,
                              const PortDescription& server);

// The buffers of one endpoint of scale, in each direction.
constexpr uint32_t kScaleBuffers = 4;

}  // namespace mcg::peer
