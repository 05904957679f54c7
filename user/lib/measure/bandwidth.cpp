// SPDX-License-Identifier: GPL-2.0-only
#include <algorithm>

#include "lib/measure/link.hpp"

namespace mcg {
namespace {

// After this long, the messages or their credits are taken for lost.
constexpr auto kCreditTimeout = std::chrono::seconds(1);

// A credit covers all before it, so a few in flight are enough.
uint32_t credit_depth(const VerbsEnd& end) {
    constexpr uint32_t kMostCredits = 64;
    return Link::is_paced(end.request) ? std::min(4 * end.result.depth.value, kMostCredits) : 0;
}

// One doorbell and one completion serve a whole chain. Two chains or more stay in the pipeline,
// and a chain of large messages is short, so that the window closes near its deadline.
uint32_t chain_length(uint32_t depth, uint32_t size) {
    constexpr uint32_t kChainBytes = 2 << 20;
    return std::max(std::min(depth / 2, kChainBytes / size), 1U);
}

void drive_pipeline(VerbsEnd& end) {
    const uint32_t depth = choose_backlog(end.request, end.ours, end.theirs);
    const uint32_t chain = chain_length(depth, end.request.size);
    const uint32_t window = choose_receive_depth(end.request, end.result.depth, end.theirs);
    Link link(end,
              {.send_depth = depth, .receive_depth = credit_depth(end), .longest_chain = chain});
    end.meet();

    Meter meter(end);
    Patience patience_for_credit(kCreditTimeout);
    while (meter.wants_more(link.started()) || link.in_flight() != 0) {
        while (meter.wants_more(link.started())) {
            const uint64_t messages =
                std::min<uint64_t>(chain, end.request.most_messages() - link.started());
            if (link.in_flight() + messages > depth || link.uncredited() + messages > window) {
                break;
            }
            link.start(static_cast<uint32_t>(messages), true);
        }
        const Link::Harvest harvest = link.harvest();
        if (harvest.sent != 0) {
            meter.count(harvest.sent, harvest.completions);
        }
        if (harvest.failed) {
            break;
        }
        if (harvest.completions != 0) {
            patience_for_credit.renew();
        } else if (link.in_flight() != 0) {
            if (!meter.await("completion")) {
                break;
            }
        } else if (!patience_for_credit.wait()) {
            link.write_off();
        }
    }
    meter.finish();
}

void drain_pipeline(VerbsEnd& end) {
    const bool receives = Link::uses_receives(end.request);
    Link link(end,
              {.send_depth = credit_depth(end),
               .receive_depth =
                   receives ? choose_receive_depth(end.request, end.result.depth, end.ours) : 0});
    end.meet();

    Meter meter(end);
    if (!receives) {
        meter.stand_by();
    }
    while (receives) {
        const Link::Harvest harvest = link.harvest();
        if (harvest.received != 0) {
            meter.count(harvest.received, harvest.completions);
        }
        if (harvest.failed || (harvest.received == 0 && !meter.serve_on())) {
            break;
        }
    }
    meter.finish();
}

}  // namespace

void run_bandwidth(VerbsEnd& end) {
    if (end.is_client()) {
        drive_pipeline(end);
    } else {
        drain_pipeline(end);
    }
}

}  // namespace mcg
