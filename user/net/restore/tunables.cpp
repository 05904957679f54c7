// SPDX-License-Identifier: GPL-2.0-only
#include "net/restore/tunables.hpp"

#include <fmt/format.h>
#include <linux/ethtool.h>

#include <algorithm>
#include <array>

#include "base/strings.hpp"
#include "host/kernel_file.hpp"
#include "host/sysfs.hpp"
#include "net/ethtool.hpp"

namespace mcg::net {
namespace {

// A secret, two older spellings of others, and one that only a multicast router sets.
constexpr std::array<std::string_view, 4> kUnsavedSysctls{"stable_secret", "base_reachable_time",
                                                          "retrans_time", "mc_forwarding"};

struct FeatureBlocks {
    std::uint32_t command;
    std::uint32_t size = 8;  // the kernel lowers it to what it has
    std::array<ethtool_get_features_block, 8> blocks{};
};

struct FeatureChanges {
    std::uint32_t command = ETHTOOL_SFEATURES;
    std::uint32_t size;
    std::array<ethtool_set_features_block, 8> blocks{};
};

// Each is a structure that starts with its command, and is set as it was read.
struct EthtoolGroup {
    std::string_view name;
    std::uint32_t get;
    std::uint32_t set;
    std::size_t size;
};

constexpr std::array<EthtoolGroup, 6> kEthtoolGroups{{
    {"features", ETHTOOL_GFEATURES, ETHTOOL_SFEATURES, sizeof(FeatureBlocks)},
    {"channels", ETHTOOL_GCHANNELS, ETHTOOL_SCHANNELS, sizeof(ethtool_channels)},
    {"rings", ETHTOOL_GRINGPARAM, ETHTOOL_SRINGPARAM, sizeof(ethtool_ringparam)},
    {"coalescing", ETHTOOL_GCOALESCE, ETHTOOL_SCOALESCE, sizeof(ethtool_coalesce)},
    {"pause", ETHTOOL_GPAUSEPARAM, ETHTOOL_SPAUSEPARAM, sizeof(ethtool_pauseparam)},
    {"private flags", ETHTOOL_GPFLAGS, ETHTOOL_SPFLAGS, sizeof(ethtool_value)},
}};

std::optional<Message> read_group(const std::string& interface, const EthtoolGroup& group) {
    Message request = group.get == ETHTOOL_GFEATURES ? Message::of(FeatureBlocks{group.get})
                                                     : Message::of(group.get);
    request.bytes.resize(group.size);
    return call_ethtool(interface, request.bytes.data()) == 0 ? std::optional(request)
                                                              : std::nullopt;
}

Message feature_changes(const FeatureBlocks& now, const FeatureBlocks& saved) {
    FeatureChanges changes{.size = now.size};
    for (std::size_t i = 0; i < changes.blocks.size(); ++i) {
        const std::uint32_t wanted = saved.blocks.at(i).requested;
        changes.blocks.at(i) = {now.blocks.at(i).available & (now.blocks.at(i).requested ^ wanted),
                                wanted};
    }
    return Message::of(changes);
}

std::string sysctl_path(const std::string& interface, std::string_view name) {
    const std::size_t last = name.rfind('/');
    return fmt::format("/proc/sys/net/{}/{}{}", name.substr(0, last), interface, name.substr(last));
}

}  // namespace

Tunables read_tunables(const std::string& interface) {
    Tunables all;
    for (const std::string group : {"ipv4/conf/", "ipv6/conf/", "ipv4/neigh/", "ipv6/neigh/"}) {
        for (const std::string& name : Sysfs().names_in(sysctl_path(interface, group))) {
            const auto value = includes(kUnsavedSysctls, name)
                                   ? std::nullopt
                                   : Sysfs().text(sysctl_path(interface, group + name));
            if (value) {
                all.sysctls[group + name] = *value;
            }
        }
    }
    for (const EthtoolGroup& group : kEthtoolGroups) {
        if (const auto settings = read_group(interface, group)) {
            all.ethtool[std::string(group.name)] = *settings;
        }
    }
    return all;
}

int restore_sysctl(const std::string& interface, const std::string& name,
                   const std::string& value) {
    const std::string path = sysctl_path(interface, name);
    return Sysfs().text(path) == value ? 0 : write_kernel_file(path, value);
}

int restore_ethtool(const std::string& interface, const std::string& name, const Message& saved) {
    const auto* group = std::ranges::find(kEthtoolGroups, name, &EthtoolGroup::name);
    const auto now = group != kEthtoolGroups.end() ? read_group(interface, *group) : std::nullopt;
    if (!now || now->bytes.size() != saved.bytes.size()) {
        return EOPNOTSUPP;
    }
    if (*now == saved) {
        return 0;
    }
    Message request = Message::of(group->set);
    request.bytes += saved.bytes.substr(sizeof group->set);
    if (group->get == ETHTOOL_GFEATURES) {
        request = feature_changes(now->header<FeatureBlocks>(), saved.header<FeatureBlocks>());
    }
    return call_ethtool(interface, request.bytes.data());
}

std::uint32_t count_flow_rules(const std::string& interface) {
    Message request = Message::of(std::uint32_t{ETHTOOL_GRXCLSRLCNT});
    request.bytes.resize(sizeof(ethtool_rxnfc));
    if (call_ethtool(interface, request.bytes.data()) != 0) {
        return 0;
    }
    return Message{request.bytes.substr(offsetof(ethtool_rxnfc, rule_cnt))}.header<std::uint32_t>();
}

}  // namespace mcg::net
