// SPDX-License-Identifier: GPL-2.0-only
#include "host/qp_owners.hpp"

#include <fmt/format.h>
#include <linux/netlink.h>
#include <rdma/rdma_netlink.h>

#include "host/sysfs.hpp"

namespace mcg {
namespace {

NetlinkRequest rdma_request(int command, int flags) {
    return {RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, command), flags};
}

std::optional<std::uint32_t> rdma_device_index(NetlinkSocket& socket, const std::string& name) {
    std::optional<std::uint32_t> index;
    socket.ask(rdma_request(RDMA_NLDEV_CMD_GET, NLM_F_DUMP), [&](const NetlinkMessage& message) {
        const Attributes device(message.payload);
        if (device.text(RDMA_NLDEV_ATTR_DEV_NAME) == name) {
            index = device.u32(RDMA_NLDEV_ATTR_DEV_INDEX);
        }
    });
    return index;
}

void name_processes(QpOwners& owners) {
    std::unordered_map<std::uint32_t, std::optional<std::string>> names;
    for (auto& entry : owners) {
        QpOwner& owner = entry.second;
        if (owner.pid) {
            const auto [name, is_new] = names.try_emplace(*owner.pid);
            if (is_new) {
                name->second = Sysfs().text(fmt::format("/proc/{}/comm", *owner.pid));
            }
            owner.process = name->second;
        }
    }
}

}  // namespace

std::string QpOwner::text() const {
    const std::string name = pid      ? fmt::format("{}[{}]", process.value_or("?"), *pid)
                             : kernel ? "[" + *kernel + "]"
                                      : "";
    if (vf) {
        return fmt::format("VF {}{}{}", *vf, name.empty() ? "" : " ", name);
    }
    return name.empty() ? "unknown owner" : name;
}

void parse_qp_owners(const Attributes& attributes, QpOwners& owners) {
    // A dump has a table of QPs. The answer for one QP has its attributes at the top.
    std::vector<Attributes> qps = attributes.entries(RDMA_NLDEV_ATTR_RES_QP);
    qps.push_back(attributes);
    for (const Attributes& qp : qps) {
        if (const auto number = qp.u32(RDMA_NLDEV_ATTR_RES_LQPN)) {
            owners[*number] = {qp.u32(RDMA_NLDEV_ATTR_RES_PID), std::nullopt,
                               qp.text(RDMA_NLDEV_ATTR_RES_KERN_NAME)};
        }
    }
}

QpOwners read_qp_owners(const std::string& verbs_name, std::optional<std::uint32_t> qpn) {
    QpOwners owners;
    if (verbs_name.empty()) {
        return owners;
    }
    NetlinkSocket socket(NETLINK_RDMA);
    const auto index = rdma_device_index(socket, verbs_name);
    const auto collect = [&owners](const NetlinkMessage& message) {
        parse_qp_owners(Attributes(message.payload), owners);
    };
    if (index && !qpn) {
        socket.ask(rdma_request(RDMA_NLDEV_CMD_RES_QP_GET, NLM_F_DUMP)
                       .with(RDMA_NLDEV_ATTR_DEV_INDEX, *index),
                   collect);
    }
    // The kernel answers for one QP only if it is told that QP's port.
    constexpr std::uint32_t kMlx4Ports = 2;
    for (std::uint32_t port = 1; index && qpn && port <= kMlx4Ports && owners.empty(); ++port) {
        socket.ask(rdma_request(RDMA_NLDEV_CMD_RES_QP_GET, 0)
                       .with(RDMA_NLDEV_ATTR_DEV_INDEX, *index)
                       .with(RDMA_NLDEV_ATTR_PORT_INDEX, port)
                       .with(RDMA_NLDEV_ATTR_RES_LQPN, *qpn),
                   collect);
    }
    name_processes(owners);
    return owners;
}

}  // namespace mcg
