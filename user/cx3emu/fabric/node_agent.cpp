// SPDX-License-Identifier: GPL-2.0-only
#include "cx3emu/fabric/node_agent.hpp"

#include <algorithm>

namespace cx3 {
namespace {

mad::Status exchange_port_info(Port& port, const Port& arrival, const Query& query) {
    const mad::Status status = query.sets() ? port.configure(query.given) : mad::kOk;
    port.info.describe(arrival.number(), query.answer);
    return status;
}

mad::Status serve_node(Node& node, Port& port, const Query& query) {
    constexpr uint16_t kConnectX3 = 0x1003;
    switch (query.attribute) {
    case mad::kNodeDescription:
        write_bytes(query.answer, 0, node.description);
        return query.sets() ? mad::kUnsupported : mad::kOk;
    case mad::kNodeInfo:
        return NodeInfo{.type = NodeInfo::kChannelAdapter,
                        .ports = Node::kPorts,
                        .system_guid = node.guid + 3,
                        .node_guid = node.guid,
                        .port_guid = port.guid(),
                        .device = kConnectX3,
                        .arrival_port = port.number()}
            .describe(query);
    case mad::kPortInfo:
        if (query.modifier > Node::kPorts) {
            return mad::kInvalidValue;
        }
        return exchange_port_info(query.modifier == 0 ? port : node.port(query.modifier), port,
                                  query);
    default:
        return port.info.exchange_table(query);
    }
}

// The performance agent has the extended counters, of which only one moves.
Mad answer_for_counters(const Port& port, const Mad& request) {
    constexpr uint16_t kClassPortInfo = 0x01;
    constexpr uint16_t kExtendedCounters = 0x1d;
    constexpr Be16 kHasExtended = Be16(mad::kData + 2).bit(9);
    constexpr Be64 kMulticastReceived(mad::kData + 64);
    Mad response = request;
    std::fill(response.begin() + mad::kData, response.end(), 0);
    mad::kMethod.set(response, mad::kGetResponse);
    if (mad::kAttribute.get(request) == kClassPortInfo) {
        kHasExtended.set(response, 1);
    } else if (mad::kAttribute.get(request) == kExtendedCounters) {
        kMulticastReceived.set(response, port.multicast_arrivals);
    } else {
        mad::kStatus.set(response, mad::kUnsupported);
    }
    return response;
}

}  // namespace

Mad answer_mad(Node& node, Port& port, const Mad& request) {
    if (mad::kClass.get(request) == mad::kPerformance && mad::kMethod.get(request) == mad::kGet) {
        return answer_for_counters(port, request);
    }
    return respond_with(request, [&](const Query& query) { return serve_node(node, port, query); });
}

}  // namespace cx3
