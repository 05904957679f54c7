// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "net/route_message.hpp"

// An interface's sysctls and ethtool settings, in the namespace that the thread is in.
namespace mcg::net {

struct Tunables {
    std::map<std::string, std::string> sysctls;  // by names such as "ipv4/conf/rp_filter"
    std::map<std::string, Message> ethtool;      // by names such as "features"
};

Tunables read_tunables(const std::string& interface);

// Both change the setting only if it differs, and return an errno.
int restore_sysctl(const std::string& interface, const std::string& name, const std::string& value);
int restore_ethtool(const std::string& interface, const std::string& name, const Message& saved);

// Those of "ethtool -N".
std::uint32_t count_flow_rules(const std::string& interface);

}  // namespace mcg::net
