// SPDX-License-Identifier: GPL-2.0-only
#include "host/card_users.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <linux/netlink.h>
#include <linux/rtnetlink.h>
#include <net/if.h>
#include <netlink/msg.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "base/error.hpp"
#include "base/strings.hpp"
#include "host/kernel_arguments.hpp"

namespace mcg {
namespace {

// By their open files, since a subnet manager has no QP of its own.
std::vector<QpOwner> processes_using(const std::string& function, const Sysfs& sysfs) {
    std::set<std::string> nodes;
    for (const char* kind : {"/infiniband_verbs", "/infiniband_mad"}) {
        const auto names = sysfs.names_in(function + kind);
        nodes.insert(names.begin(), names.end());
    }
    std::vector<QpOwner> processes;
    for (const std::string& name : sysfs.names_in("/proc")) {
        const auto pid = parse_unsigned(name);
        if (!pid || (sysfs.is_host() && name == sysfs.link_name("/proc/self"))) {
            continue;
        }
        const std::string files = "/proc/" + name + "/fd/";
        if (std::ranges::any_of(sysfs.names_in(files), [&](const std::string& fd) {
                return nodes.contains(sysfs.link_name(files + fd));
            })) {
            processes.push_back(
                {static_cast<std::uint32_t>(*pid), sysfs.text("/proc/" + name + "/comm")});
        }
    }
    return processes;
}

// The stack's own QPs come back by themselves, and IPoIB's are listed as interfaces.
std::set<std::string> modules_using(const HostDevice& card) {
    std::set<std::string> modules;
    for (const auto& [qpn, owner] : read_qp_owners(card.verbs_name)) {
        if (owner.kernel) {
            modules.insert(*owner.kernel);
        }
    }
    for (const char* own : {"ib_core", "ib_ipoib", "mlx4_ib"}) {
        modules.erase(own);
    }
    return modules;
}

using AddressesByIndex = std::map<std::uint64_t, std::vector<std::string>>;

AddressesByIndex interface_addresses() {
    AddressesByIndex all;
    const auto collect = [&all](const NetlinkMessage& message) {
        ifaddrmsg header{};
        const auto size = message.payload.copy(reinterpret_cast<char*>(&header), sizeof header);
        const Attributes attributes(message.payload.substr(size));
        const auto address = attributes.bytes(attributes.flag(IFA_LOCAL) ? IFA_LOCAL : IFA_ADDRESS);
        std::array<char, INET6_ADDRSTRLEN> text{};
        if (address && header.ifa_scope != RT_SCOPE_LINK &&
            inet_ntop(header.ifa_family, address->data(), text.data(), text.size()) != nullptr) {
            all[header.ifa_index].push_back(
                fmt::format("{}/{}", text.data(), header.ifa_prefixlen));
        }
    };
    const NetlinkRequest request(RTM_GETADDR, NLM_F_DUMP);
    ifaddrmsg every{};
    nlmsg_append(request.get(), &every, sizeof every, NLMSG_ALIGNTO);
    if (const int error = NetlinkSocket(NETLINK_ROUTE).ask(request, collect).error) {
        throw call_failed(ErrorKind::unavailable, "listing the IP addresses", error, "Try again.");
    }
    return all;
}

}  // namespace

std::vector<CardUsers::Interface> interfaces_in_use(const HostDevice& card, const Sysfs& sysfs) {
    std::vector<CardUsers::Interface> interfaces;
    AddressesByIndex addresses = sysfs.is_host() ? interface_addresses() : AddressesByIndex();
    for (const std::string& name : interfaces_on(card, sysfs)) {
        const std::string directory = "/sys/class/net/" + name;
        const auto& own = addresses[sysfs.number(directory + "/ifindex").value_or(0)];
        const int flags = kernel_integer(sysfs.text(directory + "/flags").value_or("")).value_or(0);
        if ((flags & IFF_UP) != 0 || !own.empty()) {
            interfaces.push_back({name, own});
        }
    }
    return interfaces;
}

CardUsers find_card_users(const HostDevice& card, const Sysfs& sysfs) {
    const std::string function = "/sys/bus/pci/devices/" + card.pci_address;
    CardUsers users{processes_using(function, sysfs), interfaces_in_use(card, sysfs)};
    if (sysfs.is_host()) {
        for (const std::string& module : modules_using(card)) {
            users.programs.push_back({.kernel = module});
        }
    }
    for (unsigned number = 0;; ++number) {
        const std::string link = fmt::format("{}/virtfn{}", function, number);
        if (!sysfs.exists(link)) {
            return users;
        }
        users.virtual_functions.push_back(
            {number, sysfs.link_name(link), sysfs.link_name(link + "/driver")});
    }
}

}  // namespace mcg
