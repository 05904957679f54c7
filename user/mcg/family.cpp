// SPDX-License-Identifier: GPL-2.0-only
#include "mcg/family.hpp"

#include <linux/genetlink.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <tuple>

#include "base/error.hpp"
#include "mlx4_mcg_netlink.h"

namespace mcg {
namespace {

// A pass that was interrupted may have a group twice, and each waiting QP comes by itself.
void merge_repeats(std::vector<GroupEntry>& groups) {
    // The two ports share an InfiniBand group's entry, and an Ethernet entry has its port in the
    // GID. Any other rule is one port's.
    const auto identity = [](const GroupEntry& group) {
        return std::tuple<const Gid&, bool, const std::optional<FlowMatch>&, std::uint32_t,
                          std::optional<GroupState>, std::optional<Cause>>(
            group.key.gid, group.key.ethernet, group.key.match,
            group.key.match ? group.key.port.value_or(0) : 0, group.state, group.cause);
    };
    std::ranges::sort(groups, {}, identity);
    GroupEntry* first = nullptr;
    for (GroupEntry& group : groups) {
        if (first == nullptr || identity(*first) != identity(group)) {
            first = &group;
            continue;
        }
        if (group.state != GroupState::in_table) {
            first->member_count = first->member_count.value_or(0) + 1;
            if (first->members && group.members) {
                first->members->insert(first->members->end(), group.members->begin(),
                                       group.members->end());
                first->functions.insert(first->functions.end(), group.functions.begin(),
                                        group.functions.end());
            }
        }
        group.state.reset();
    }
    std::erase_if(groups, [](const GroupEntry& group) { return !group.state; });
}

EthernetPort parse_ethernet_port(const Attributes& port) {
    const auto u32 = [&port](int type) { return port.u32(type).value_or(0); };
    return {u32(MLX4_MCG_A_PORT),
            u32(MLX4_MCG_A_MACS),
            u32(MLX4_MCG_A_MACS_MAX),
            u32(MLX4_MCG_A_VLANS),
            u32(MLX4_MCG_A_VLANS_MAX),
            port.u32(MLX4_MCG_A_MULTICAST_LISTENERS),
            port.u32(MLX4_MCG_A_UNICAST_LISTENERS),
            port.flag(MLX4_MCG_A_FILTER_BYPASSED)};
}

template <typename Number>
std::vector<Number> array_of(const Attributes& attributes, int type) {
    const std::string_view packed = attributes.bytes(type).value_or("");
    std::vector<Number> numbers(packed.size() / sizeof(Number));
    packed.copy(reinterpret_cast<char*>(numbers.data()), numbers.size() * sizeof(Number));
    return numbers;
}

void add_dump(NetlinkSocket& socket, int family, std::uint8_t command,
              const std::string& pci_address, GroupDump& dump) {
    const NetlinkEnding ending = socket.ask(
        NetlinkRequest::generic(family, command, NLM_F_DUMP).with(MLX4_MCG_A_DEVICE, pci_address),
        [&dump](const NetlinkMessage& message) {
            if (auto group = parse_group(message.generic_attributes())) {
                dump.groups.push_back(std::move(*group));
            }
        });
    if (ending.error != 0) {
        throw call_failed(ErrorKind::unavailable, "reading the groups of " + pci_address,
                          ending.error,
                          ending.error == EAGAIN ? "The card is down: try again once it is up."
                                                 : "See the kernel log for the reason.");
    }
    dump.interrupted |= ending.interrupted;
}

}  // namespace

std::string_view to_string(GroupState state) {
    constexpr std::string_view kNames[] = {"in-table", "spilled", "deaf", "promiscuous",
                                           "not-granted"};
    return kNames[static_cast<int>(state)];
}

std::string_view to_string(Cause cause) {
    constexpr std::string_view kNames[] = {"group-full",   "table-full",     "firmware",
                                           "corrupt",      "vf-groups",      "vf-qps",
                                           "host-reserve", "foreign-address"};
    return kNames[static_cast<int>(cause)];
}

std::optional<Cause> parse_cause(const Attributes& attributes) {
    const auto cause = attributes.u32(MLX4_MCG_A_CAUSE);
    return cause && *cause <= MLX4_MCG_CAUSE_FOREIGN_ADDRESS
               ? std::optional(static_cast<Cause>(*cause))
               : std::nullopt;
}

std::optional<std::uint32_t> vf_of_function(std::optional<std::uint32_t> function) {
    const std::uint32_t number = function.value_or(0);
    return number == 0 || number == MLX4_MCG_FUNCTION_UNKNOWN ? std::nullopt
                                                              : std::optional(number - 1);
}

Function parse_function(const Attributes& attributes) {
    const auto u32 = [&attributes](int type) { return attributes.u32(type).value_or(0); };
    return {vf_of_function(attributes.u32(MLX4_MCG_A_FUNCTION)),
            u32(MLX4_MCG_A_PORTS),
            u32(MLX4_MCG_A_GROUPS),
            u32(MLX4_MCG_A_MEMBERSHIPS),
            attributes.u64(MLX4_MCG_A_REFUSED).value_or(0),
            u32(MLX4_MCG_A_PROMISC_DENIED)};
}

std::optional<Refusal> parse_refusal(const Attributes& attributes) {
    const auto group = parse_group_key(attributes);
    const auto cause = parse_cause(attributes);
    if (!group || !cause) {
        return std::nullopt;
    }
    const std::chrono::nanoseconds time(attributes.u64(MLX4_MCG_A_TIME).value_or(0));
    return Refusal{std::chrono::system_clock::time_point(time),
                   attributes.u64(MLX4_MCG_A_REFUSED).value_or(1),
                   *group,
                   *cause,
                   attributes.flag(MLX4_MCG_A_INFERRED),
                   attributes.u32(MLX4_MCG_A_QPN),
                   {.pid = attributes.u32(MLX4_MCG_A_PID),
                    .process = attributes.text(MLX4_MCG_A_COMM),
                    .vf = vf_of_function(attributes.u32(MLX4_MCG_A_FUNCTION))},
                   parse_state(attributes),
                   attributes.u32(MLX4_MCG_A_CAPACITY)};
}

std::optional<WaitingJoins> parse_waiting(const Attributes& attributes) {
    const auto spilled = attributes.u32(MLX4_MCG_A_SPILLED);
    const auto deaf = attributes.u32(MLX4_MCG_A_DEAF);
    return spilled && deaf ? std::optional(WaitingJoins{*spilled, *deaf}) : std::nullopt;
}

std::optional<GroupState> parse_state(const Attributes& attributes) {
    const auto state = attributes.u32(MLX4_MCG_A_STATE);
    return state && *state <= MLX4_MCG_STATE_DEAF ? std::optional(static_cast<GroupState>(*state))
                                                  : std::nullopt;
}

void parse_summary(const Attributes& attributes, Card& card) {
    const auto u32 = [&attributes](int type) { return attributes.u32(type).value_or(0); };
    const auto u64 = [&attributes](int type) { return attributes.u64(type).value_or(0); };
    card.unanswered = false;
    card.asked_log_size = attributes.u32(MLX4_MCG_A_ASKED_LOG_SIZE);
    card.asked_log_num = attributes.u32(MLX4_MCG_A_ASKED_LOG_NUM);
    card.limited_by = u32(MLX4_MCG_A_LIMITED_BY);
    card.resets = attributes.u64(MLX4_MCG_A_RESETS);
    if (const auto time = attributes.u64(MLX4_MCG_A_UP_SINCE)) {
        card.up_since.emplace(std::chrono::nanoseconds(*time));
    }
    card.waiting = parse_waiting(attributes);
    for (const Attributes& port : attributes.nests(MLX4_MCG_A_ETHERNET_PORT)) {
        card.ethernet_ports.push_back(parse_ethernet_port(port));
    }
    card.vfs = attributes.u32(MLX4_MCG_A_VFS).value_or(card.vfs);
    if (attributes.u32(MLX4_MCG_A_HOST_RESERVE)) {
        card.vf_limits = {u32(MLX4_MCG_A_VF_GROUPS), u32(MLX4_MCG_A_VF_QPS),
                          u32(MLX4_MCG_A_HOST_RESERVE), u64(MLX4_MCG_A_REFUSED_VF_GROUPS),
                          u64(MLX4_MCG_A_REFUSED_VF_QPS)};
    }
    card.refused_host_reserve = attributes.u64(MLX4_MCG_A_REFUSED_HOST_RESERVE);
    card.refused_foreign_address = attributes.u64(MLX4_MCG_A_REFUSED_FOREIGN_ADDRESS);
    const auto is_on = [&attributes](int type) {
        const auto value = attributes.u32(type);
        return value ? std::optional(*value != 0) : std::nullopt;
    };
    card.spills = is_on(MLX4_MCG_A_SPILL);
    card.isolates_vfs = is_on(MLX4_MCG_A_VF_ISOLATION);
    const auto rules = attributes.u32(MLX4_MCG_A_MEMBERSHIPS);
    if (attributes.u32(MLX4_MCG_A_HEADS) || rules) {
        card.occupancy = {
            .heads = u32(MLX4_MCG_A_HEADS),
            .heads_used = u32(MLX4_MCG_A_HEADS_USED),
            .overflow = u32(MLX4_MCG_A_OVERFLOW),
            .overflow_used = u32(MLX4_MCG_A_OVERFLOW_USED),
            .fullest = u32(MLX4_MCG_A_FULLEST),
            .fullest_peak = u32(MLX4_MCG_A_FULLEST_PEAK),
            .attaches = u64(MLX4_MCG_A_ATTACHES),
            .detaches = u64(MLX4_MCG_A_DETACHES),
            .refused_group_full = u64(MLX4_MCG_A_REFUSED_GROUP_FULL),
            .refused_table_full = u64(MLX4_MCG_A_REFUSED_TABLE_FULL),
            .refused_firmware = u64(MLX4_MCG_A_REFUSED_FIRMWARE),
            .refused_corrupt = u64(MLX4_MCG_A_REFUSED_CORRUPT),
            .cache_state = u32(MLX4_MCG_A_CACHE_STATE),
            .cache_hits = u64(MLX4_MCG_A_CACHE_HITS),
            .cache_misses = u64(MLX4_MCG_A_CACHE_MISSES),
            .cache_mismatches = u64(MLX4_MCG_A_CACHE_MISMATCHES),
            .flows = rules ? std::optional(
                                 FlowRules{u32(MLX4_MCG_A_GROUPS), *rules, u32(MLX4_MCG_A_MISSED)})
                           : std::nullopt,
            .groups_peak = u32(MLX4_MCG_A_GROUPS_PEAK),
        };
    }
}

std::optional<GroupKey> parse_group_key(const Attributes& attributes) {
    const auto raw = attributes.plain<decltype(Gid::raw)>(MLX4_MCG_A_GID);
    if (!raw) {
        return std::nullopt;
    }
    const auto match = attributes.bytes(MLX4_MCG_A_MATCH);
    return GroupKey{Gid{*raw},
                    attributes.u32(MLX4_MCG_A_PROTOCOL) == std::uint32_t{MLX4_MCG_PROTOCOL_ETH},
                    attributes.flag(MLX4_MCG_A_UNICAST), attributes.u32(MLX4_MCG_A_PORT),
                    match ? std::optional(FlowMatch(std::string(*match))) : std::nullopt};
}

std::optional<GroupEntry> parse_group(const Attributes& attributes) {
    const auto key = parse_group_key(attributes);
    if (!key) {
        return std::nullopt;
    }
    GroupEntry group{*key, attributes.u32(MLX4_MCG_A_INDEX),
                     attributes.u32(MLX4_MCG_A_MEMBER_COUNT)};
    group.state = parse_state(attributes).value_or(GroupState::in_table);
    if (group.state != GroupState::in_table) {
        group.member_count = 1;
        group.cause = parse_cause(attributes);
    }
    if (const auto qpn = attributes.u32(MLX4_MCG_A_QPN)) {
        group.members = std::vector{*qpn};
    }
    if (attributes.flag(MLX4_MCG_A_MEMBERS)) {
        group.members = array_of<std::uint32_t>(attributes, MLX4_MCG_A_MEMBERS);
    }
    group.functions = array_of<std::uint8_t>(attributes, MLX4_MCG_A_MEMBER_FUNCTIONS);
    if (const auto function = attributes.u32(MLX4_MCG_A_FUNCTION)) {
        group.functions = {static_cast<std::uint8_t>(*function)};
    }
    group.priorities = array_of<std::uint16_t>(attributes, MLX4_MCG_A_MEMBER_PRIORITIES);
    return group;
}

std::optional<GenericFamily> find_family(NetlinkSocket& socket, const std::string& name,
                                         const std::string& group) {
    // Asking by name would make the kernel try to load a module.
    std::optional<GenericFamily> found;
    socket.ask(NetlinkRequest::generic(GENL_ID_CTRL, CTRL_CMD_GETFAMILY, NLM_F_DUMP),
               [&](const NetlinkMessage& message) {
                   const Attributes family = message.generic_attributes();
                   const auto id = family.plain<std::uint16_t>(CTRL_ATTR_FAMILY_ID);
                   if (!id || family.text(CTRL_ATTR_FAMILY_NAME) != name) {
                       return;
                   }
                   found = {*id};
                   for (const Attributes& each : family.entries(CTRL_ATTR_MCAST_GROUPS)) {
                       if (each.text(CTRL_ATTR_MCAST_GRP_NAME) == group) {
                           found->group = each.u32(CTRL_ATTR_MCAST_GRP_ID);
                       }
                   }
               });
    return found;
}

void read_summary(Card& card) {
    card.unanswered = true;
    NetlinkSocket socket(NETLINK_GENERIC);
    const auto family = find_family(socket, MLX4_MCG_GENL_NAME, "");
    if (!family) {
        return;
    }
    const auto ask = [&](std::uint8_t command, int flags, auto take) {
        socket.ask(NetlinkRequest::generic(family->id, command, flags)
                       .with(MLX4_MCG_A_DEVICE, card.device.pci_address),
                   [&take](const NetlinkMessage& message) { take(message.generic_attributes()); });
    };
    ask(MLX4_MCG_CMD_GET_TABLE, 0,
        [&card](const Attributes& summary) { parse_summary(summary, card); });
    ask(MLX4_MCG_CMD_GET_FUNCTIONS, NLM_F_DUMP,
        [&card](const Attributes& each) { card.functions.push_back(parse_function(each)); });
    ask(MLX4_MCG_CMD_GET_REFUSALS, NLM_F_DUMP, [&card](const Attributes& each) {
        if (auto refusal = parse_refusal(each)) {
            card.last_refusals.push_back(std::move(*refusal));
        }
    });
}

GroupDump read_groups(const Card& card) {
    NetlinkSocket socket(NETLINK_GENERIC);
    const auto family = find_family(socket, MLX4_MCG_GENL_NAME, "");
    if (!family) {
        throw Error::unavailable(
            "the mlx4_mcg netlink family is not there. Run this in the host's network namespace, "
            "with the mlx4-mcg driver loaded.");
    }
    // A table that takes long to read will not hold still for another pass either.
    constexpr int kPasses = 3;
    const auto last_start = std::chrono::steady_clock::now() + std::chrono::seconds(1);
    for (int pass = 1;; ++pass) {
        GroupDump dump;
        add_dump(socket, family->id, MLX4_MCG_CMD_GET_GROUPS, card.device.pci_address, dump);
        if (card.waiting) {
            add_dump(socket, family->id, MLX4_MCG_CMD_GET_WAITING, card.device.pci_address, dump);
        }
        if (!dump.interrupted || pass == kPasses || std::chrono::steady_clock::now() > last_start) {
            merge_repeats(dump.groups);
            return dump;
        }
    }
}

}  // namespace mcg
