// SPDX-License-Identifier: GPL-2.0-only
// What the drivers, opensm and programs log about joins and flow rules.
#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "base/error.hpp"
#include "base/strings.hpp"
#include "diagnose/read/log_message.hpp"

namespace mcg {
namespace {

int status_in(const LogMessage& message, std::size_t group) {
    return kernel_integer(message.match[group]).value_or(0);
}

Blanks error_blank(int error) {
    return {{"ERROR", error < 0 && error > -4096 ? fmt::format("{} ({})", error, errno_text(-error))
                                                 : std::to_string(error)}};
}

bool names_a_test_group(std::string_view text) {
    static const Regex group("group ([[:xdigit:]:]+)");
    const auto found = group.find(text);
    return found && is_test_group(Gid::parse(found->at(1)).value_or(Gid{}));
}

bool refused_join(LogMessage& message) {
    LoggedRefusal refusal = refusal_in(message.from_match()).value_or(LoggedRefusal{});
    if (refusal.names_group && names_a_test_group(message.from_match())) {
        message.host.has_test_refusals |= message.counts();
        message.complain(Trouble::self_test);
        return true;
    }
    CardFacts& card = message.card();
    // Only an earlier size line counts: a later one may be the cure.
    if (!refusal.names_group && refusal.cause != LoggedRefusal::Cause::dmfs_full) {
        refusal.capacity = refusal.is_of_group() ? card.qps_per_group : card.entries;
    }
    message.add_to(message.budget.find(card.refusals, refusal, LoggedRefusal{refusal.cause}));
    return true;
}

bool new_table(LogMessage& message) {
    CardFacts& card = message.card();
    card.qps_per_group = parse_unsigned(message.match[1]);
    card.entries = parse_unsigned(message.match[2]);
    message.host.sizes_a_table = true;
    if (card.live) {
        card.live->table_made = message.time;
        card.refusals.clear();
        for (auto& [address, each] : message.host.cards) {
            std::erase_if(each.complaints, [](const auto& complaint) {
                return complaint.first.trouble == Trouble::attach_refused;
            });
        }
    }
    return true;
}

// It claims the newest of the card's refusals that name no group.
bool test_owns_up(LogMessage& message) {
    if (!message.counts()) {
        return true;
    }
    message.card_address = message.field(1);
    std::vector<Sightings*> newest_first;
    for (auto& [refusal, lines] : message.card().refusals) {
        if (!refusal.names_group) {
            newest_first.push_back(&lines);
        }
    }
    std::ranges::sort(newest_first, std::greater(), &Sightings::place);
    std::uint64_t left = parse_unsigned(message.match[2]).value_or(0);
    message.host.provoked += left;
    Sightings& tests = message.complaints(Trouble::self_test);
    message.add_to(tests, false);
    tests.count += message.host.has_test_refusals ? 0 : left;
    for (Sightings* lines : newest_first) {
        const std::uint64_t own = std::min(left, lines->count);
        left -= own;
        lines->count -= own;
        lines->evidence.resize(std::min<std::uint64_t>(lines->evidence.size(), lines->count));
    }
    return true;
}

bool failed_attach(LogMessage& message) {
    const int error = status_in(message, 1);
    if (error == -ENOMEM || error == -EINVAL) {
        message.complain(error == -ENOMEM ? Trouble::attach_refused : Trouble::invalid_attach);
    } else {
        message.complain(Trouble::failed_attach, error_blank(error));
    }
    return true;
}

bool failed_ipoib_attach(LogMessage& message) {
    message.story.failed_attach = status_in(message, 1);
    return failed_attach(message);
}

bool unattached_qp(LogMessage& message) {
    return message.story.failed_attach.has_value();
}

// IGMP's and MLD's reports, and all routers
bool is_never_listened_to(const Gid& mgid) {
    const bool is_small = std::all_of(&mgid.raw[6], &mgid.raw[15], std::logical_not());
    return mgid.raw[3] == 0x1b && is_small && (mgid.raw[15] == 0x16 || mgid.raw[15] == 2);
}

bool failed_join(LogMessage& message) {
    const int error = status_in(message, 2);
    if (std::exchange(message.story.failed_attach, std::nullopt) == error) {
        return true;
    }
    // IPoIB and rdma_cm put the P_Key in bytes 4 and 5. Without its membership bit, 0 is none.
    const Gid group = Gid::parse(message.match[1]).value_or(Gid{});
    const unsigned pkey = group.raw[4] << 8 | group.raw[5];
    if ((group.raw[2] == 0x40 || group.raw[2] == 0x60) && (pkey & 0x7fff) == 0) {
        message.complain(Trouble::invalid_pkey, {{"PKEY", fmt::format("{:#06x}", pkey)}});
    } else if (error == -ENOMEM) {
        message.complain(Trouble::attach_refused);
    } else if (error == -EINVAL &&
               (message.before().ends_with("sendonly ") || is_never_listened_to(group))) {
        message.complain(Trouble::send_only_join);
    } else if (error == -EINVAL && message.match[1].ends_with("ffff:ffff")) {
        message.complain(Trouble::broadcast_refused);
    } else {
        const bool silent = error == -ETIMEDOUT || error == -EAGAIN;
        message.complain(silent ? Trouble::join_unanswered : Trouble::join_refused,
                         error_blank(error));
    }
    return true;
}

bool unusable_pkey(LogMessage& message) {
    message.complain(message.match[2] == "Invalid" ? Trouble::invalid_pkey : Trouble::missing_pkey,
                     {{"PKEY", message.field(1)}});
    return true;
}

// IPoIB opens an interface again when the port gets its partition.
bool link_is_ready(LogMessage& message) {
    for (auto& [address, card] : message.host.cards) {
        std::erase_if(card.complaints, [&message](const auto& each) {
            return each.first.trouble == Trouble::missing_pkey &&
                   each.first.interface == message.match[1];
        });
    }
    return true;
}

// The field is the last digit of opensm's code.
bool refused_by_opensm(LogMessage& message) {
    static const Regex first_group(R"(ff1.:(?:401b:\w+:[0:]+(ffff:ffff))?)");
    const std::string_view code = message.match[1];
    const auto group = first_group.find(message.from_match());
    const bool is_missing = code == "0" || code == "1";
    if (code == "B" || (is_missing && group && !group->at(1).empty())) {
        message.complain(Trouble::no_broadcast_group);
    } else if (is_missing || contains("23AC49", code)) {
        message.complain(is_missing    ? Trouble::send_only_join
                         : code == "4" ? Trouble::not_in_partition
                         : code == "9" ? Trouble::no_mlid_left
                                       : Trouble::group_unsuitable);
    }
    return true;
}

// A program's own words stand between the call and the errno. They must be about this call.
template <Trouble kTrouble>
bool failed_call(LogMessage& message) {
    static const Regex failure("(?i)fail|err");
    const std::string_view between = message.match[1];
    return between.size() < 48 && (between.size() < 10 || failure.occurs_in(between)) &&
           complaint_of<kTrouble>(message);
}

bool refused_to_socket(LogMessage& message) {
    return message.match[1].size() < 100 && complaint_of<Trouble::socket_limit>(message);
}

bool refused_dpdk_flow(LogMessage& message) {
    const int error = status_in(message, 1);
    return (error == EOPNOTSUPP || error == EPROTONOSUPPORT) &&
           complaint_of<Trouble::needs_dmfs>(message);
}

bool reached_vf_limit(LogMessage& message) {
    message.complain(
        Trouble::vf_limit,
        {{"OPTION", message.field(1)},
         {"THINGS", message.match[1].ends_with("qps") ? "QPs in one group" : "groups"}});
    return true;
}

bool crowded_port(LogMessage& message) {
    message.complain(Trouble::too_many_functions, {{"NUMBER", message.field(1)}});
    return true;
}

// The limit in the line includes IPoIB's header.
bool too_long_for_multicast(LogMessage& message) {
    const int limit = status_in(message, 1);
    if (limit > 4096) {
        return false;  // of a connection
    }
    message.complain(Trouble::multicast_mtu,
                     {{"BYTES", std::to_string(limit % 256 == 0 ? limit - 4 : limit)}});
    return true;
}

bool mtu_above_multicast(LogMessage& message) {
    message.complain(Trouble::multicast_mtu_risk, {{"BYTES", message.field(1)}});
    return true;
}

using enum LogRule::From;

constexpr LogRule kJoinRules[] = {
    {R"(MGM at index \w+ is full(?:: group \S+ has \d+ QPs(?:[^;]*; (?:raise|the firmware))?)?)",
     not_another_driver, refused_join},
    {R"(No AMGM entries left(?:: the table of \d+ entries(?:[^;]*; (?:raise|the firmware))?)?)",
     not_another_driver, refused_join},
    {R"(mcg table is full(?:\. Fail to register network rule)?)", not_another_driver, refused_join},
    {R"(Flow (?:match|table) is full \(inferred\)(?:: (?:group \S+ has \d+ QPs|\d+ of \d+ entries)(?:[^;]*; the firmware)?)?)",
     anyone, refused_join},
    {R"(MCG table: log_mcg_size \d+, (\d+) QPs per group, (\d+) entries)", anyone, new_table},
    {R"(mcgtool: a test of (\S+) provoked the last (\d+) refusal)", anyone, test_owns_up},
    {R"(Attach of QP \w+ to group \S+ failed[^(]*\(-6\))", anyone,
     complaint_of<Trouble::rule_not_allowed>},
    {R"(Attach of QP \w+ to group \S+ failed[^(]*\(-\d+\), not a capacity limit)", anyone,
     complaint_of<Trouble::card_failed_attach>},
    {"MCG cache disagrees with the card", anyone, complaint_of<Trouble::cache_mismatch>},
    {R"(Limit (mcg_vf_[a-z]+)=\d+ reached)", anyone, reached_vf_limit},
    {R"(Address \S+ belongs to another function|Flow rule could match another function)", mlx4,
     complaint_of<Trouble::foreign_address>},
    {R"(Port \d has (\d+) functions, but a group holds)", anyone, crowded_port},

    {R"(multicast attach op failed, err (-?\d+))", not_another_driver, failed_attach},
    {R"(failed to attach to multicast group, ret = (-?\d+))", not_another_driver,
     failed_ipoib_attach},
    {"couldn.t attach QP to multicast group", not_another_driver, unattached_qp},
    {R"(multicast join failed for ([[:xdigit:]:]+), status (-?\d+))", not_another_driver,
     failed_join},
    {R"(P_Key (0x[[:xdigit:]]{4}) is (not found|Invalid))", not_another_driver, unusable_pkey},
    {R"(NETDEV_CHANGE\): (ib\S+): link becomes ready)", anyone, link_is_ready},
    {R"(packet len \d+ \(> (\d+)\) too long to send)", not_another_driver, too_long_for_multicast},
    {R"(mtu > (\d+) will cause multicast packet drops)", not_another_driver, mtu_above_multicast},
    {"command 0x65 failed: fw status = 0x8", mlx4, part_of<Trouble::attach_refused>},
    {R"(port = \d+ prio = \w+ qp)", mlx4, no_news},
    {"Fail to attach multicast address", not_another_driver, complaint_of<Trouble::attach_refused>},
    {"Failed Attaching (?:Broadcast|Unicast)", not_another_driver,
     complaint_of<Trouble::attach_refused>},
    {R"(Failed registering MAC \S+ on port \d: -28)", not_another_driver,
     complaint_of<Trouble::mac_table_full>},

    {"ERR 1B1([[:xdigit:]]):(?:.*?ff1.:[[:xdigit:]:]+)?", anyone, refused_by_opensm},
    {"ERR 1B26:", anyone, complaint_of<Trouble::group_unsuitable>},

    {"Device managed flow steering is disabled", anyone, complaint_of<Trouble::needs_dmfs>},
    {"DMFS is not enabled", anyone, complaint_of<Trouble::needs_dmfs>},
    {"steering option is disabled", anyone, complaint_of<Trouble::needs_dmfs>},
    {R"(cannot attach flow rules \(code (\d+))", anyone, refused_dpdk_flow},
    {"Rule exceeds the dmfs_high_rate_mode", anyone, complaint_of<Trouble::rule_not_allowed>},

    {"ibv_attach_mcast(.*?)Cannot allocate memory", anyone, failed_call<Trouble::attach_refused>},
    {"ibv_(?:create_cq|create_qp|reg_mr)(.*?)Cannot allocate memory", anyone,
     failed_call<Trouble::memlock>},
    {R"(RLIMIT_MEMLOCK is \d+ bytes)", anyone, complaint_of<Trouble::memlock>},
    {R"((?:IP(?:V6)?_ADD_(?:SOURCE_)?MEMBERSHIP|(?:IPV6|MCAST)_JOIN_|[Jj]oin)(.*?)(?:No buffer space|ENOBUFS|[Ee]rrno\W+105\b))",
     anyone, refused_to_socket},
    {"IPV6_(?:ADD_MEMBERSHIP|JOIN_GROUP)(.*?)Cannot allocate memory", anyone, refused_to_socket},
};

}  // namespace

std::span<const LogRule> rules_for_joins() {
    return kJoinRules;
}

}  // namespace mcg
