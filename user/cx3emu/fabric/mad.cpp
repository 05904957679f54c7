// SPDX-License-Identifier: GPL-2.0-only
#include "cx3emu/fabric/mad.hpp"

#include <algorithm>

#include "cx3emu/fabric/port_info.hpp"

namespace cx3 {

bool is_query(const Mad& request) {
    const uint8_t management_class = mad::kClass.get(request);
    const uint8_t method = mad::kMethod.get(request);
    return (management_class == mad::kLidRouted || management_class == mad::kDirectedRoute) &&
           (method == mad::kGet || method == mad::kSet);
}

Mad respond_with(const Mad& request, const std::function<mad::Status(const Query&)>& agent) {
    Mad response = request;
    const size_t given_size = mad::kMethod.get(request) == mad::kSet ? mad::kDataSize : 0;
    const Query query{mad::kAttribute.get(request), mad::kModifier.get(request),
                      ConstBytes(request).subspan(mad::kData, given_size),
                      Bytes(response).subspan(mad::kData, mad::kDataSize)};
    std::fill(query.answer.begin(), query.answer.end(), 0);
    mad::kMethod.set(response, mad::kGetResponse);
    mad::kStatus.set(response, is_query(request) ? agent(query) : mad::kUnsupported);
    return response;
}

mad::Status NodeInfo::describe(const Query& query) const {
    constexpr uint32_t kMellanox = 0x0002c9;
    const Bytes data = query.answer;
    Byte(0).set(data, 1);  // base version
    Byte(1).set(data, 1);  // class version
    Byte(2).set(data, type);
    Byte(3).set(data, ports);
    Be64(4).set(data, system_guid);
    Be64(12).set(data, node_guid);
    Be64(20).set(data, port_guid);
    Be16(28).set(data, PortInfo::kPkeys);
    Be16(30).set(data, device);
    Be32(32).set(data, 1);  // revision
    Byte(36).set(data, arrival_port);
    Be32(36).bits(23, 0).set(data, kMellanox);
    return query.sets() ? mad::kUnsupported : mad::kOk;
}

}  // namespace cx3
