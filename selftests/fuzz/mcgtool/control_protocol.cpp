// SPDX-License-Identifier: GPL-2.0-only
// Everything that a server works out from a client's bytes before it touches the device.
#include <algorithm>
#include <cstdlib>

#include "mcgtool/peer/messages.hpp"
#include "mcgtool/peer/session.hpp"
#include "mcgtool/peer/terms.hpp"
#include "mcgtool/scale/run.hpp"

namespace mcg::peer {
namespace {

void require(bool condition) {
    if (!condition) {
        std::abort();
    }
}

void plan_test(const TestRequest& request, const PortDescription& client) {
    const PortDescription server{
        {.mtu = IBV_MTU_4096, .reads = 16}, 16351, 4194303, 128, 32, 1U << 30, 248};
    check_request_fits(request, server, client);
    const QueueDepth depth = choose_depth(request, client, server);
    require(depth.value >= 1 && depth.value <= server.queue_depth);
    if (request.test == TestKind::scale) {
        const auto window = scale::RoundWindow::first(request, depth.value);
        require(window.size() >= 1 && (!request.shared_qp || window.size() <= depth.value));
        return;
    }
    const uint64_t receives = choose_receive_depth(request, depth, server);
    require(receives >= 1 && receives <= server.queue_depth);
    require(!request.inspects() || (receives + 1) * request.size <= memory_needed(request));
}

void read_stream(std::span<const uint8_t> input) {
    std::optional<TestRequest> admitted;
    std::vector<uint8_t> again;
    while (const std::optional<Decoded> frame = decode(input)) {
        // A message has one encoding.
        encode(frame->message, again);
        require(again.size() == frame->bytes &&
                std::equal(again.begin(), again.end(), input.begin()));
        input = input.subspan(frame->bytes);

        if (const auto* request = std::get_if<TestRequest>(&frame->message)) {
            check_request(*request);
            admit(*request, {1 << 30, 16384, 600});
            admitted = *request;
        } else if (const auto* description = std::get_if<PortDescription>(&frame->message);
                   description && admitted) {
            plan_test(*admitted, *description);
        } else if (const auto* report = std::get_if<EndReport>(&frame->message);
                   report && admitted) {
            const Verdict verdict = judge(*admitted, {*report, *report});
            require(report->faults.none() || verdict.status() == ExitStatus::does_not_hold);
        }
    }
    require(input.size() < kFrameHeaderBytes + kLargestBody);
}

}  // namespace
}  // namespace mcg::peer

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    try {
        mcg::peer::read_stream({data, size});
    } catch (const mcg::Error&) {
        // A refusal is the right answer to most input.
    }
    return 0;
}
