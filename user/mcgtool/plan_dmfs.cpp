// SPDX-License-Identifier: GPL-2.0-only
#include <fmt/format.h>

#include <algorithm>

#include "base/strings.hpp"
#include "mcg/parameters.hpp"
#include "mcgtool/output/group_record.hpp"
#include "mcgtool/output/units.hpp"
#include "mcgtool/plan.hpp"
#include "mlx4_mcg_size.h"

namespace mcg {
namespace {

constexpr const char* kWhatNeedsDmfs =
    "Without DMFS there are no flow rules. That ends 'ethtool -N', accelerated RFS, VXLAN "
    "offload, and programs that call ibv_create_flow, such as those on libvma or DPDK.";

void add_gain(Record& record, const Need& need, const Card& card) {
    const Plan plan = make_plan(need, {without_dmfs(card)});
    const unsigned qps = mlx4_mcg_qps_per_group(plan.log_size);
    const unsigned groups = mlx4_mcg_guaranteed_groups(plan.entries);
    const auto against = [](Value planned, std::optional<std::uint64_t> now) {
        const std::string text = fmt::format("{}, against {}", planned.text(), Value(now).text());
        return std::move(planned).shown_as(text);
    };
    std::vector<std::string> settings = plan.settings;
    if (plan.log_size <= MLX4_MCG_LOG_SIZE_MAX) {
        // Any size in the stock parameter withdraws the request for DMFS.
        settings.push_back(fmt::format("{}={}", kStockSizeParameter, plan.log_size));
    }
    const std::string command = "mcgtool config set " + join(settings, " ");
    record
        .add("holds", "holds the need",
             Value(plan.holds()).toned(plan.holds() ? Tone::good : Tone::bad))
        .add("num_qp_per_mcg", "a group holds", against(count(qps, "QP"), card.num_qp_per_mcg))
        .add("groups_guaranteed", "table holds",
             against(count(groups, "group"), card.room_for_addresses()))
        .add("icm_bytes", "memory", bytes(std::uint64_t{plan.entries} << plan.log_size))
        .add_json("command", plan.holds() ? command : Value::null());
    if (plan.holds()) {
        record.add_text("", Value::lines({command}));
    } else {
        record.note(shortfall(need, plan));
    }
}

void add_losses(Record& record, const GroupList& list) {
    constexpr std::size_t kInText = 20;
    const GroupNamer namer;
    std::vector<Record> rows;
    for (const GroupEntry& group : list.groups) {
        if (!list.needs_dmfs(group)) {
            continue;
        }
        std::vector<std::string> owners =
            transformed(list.members(group), std::mem_fn(&GroupMember::text));
        std::ranges::sort(owners);
        owners.erase(std::unique(owners.begin(), owners.end()), owners.end());
        Record& row = rows.emplace_back();
        add_group_name(row, "RULE", group.key, namer);
        row.add("port", "PORT", group.key.port)
            .add("owners", "OWNER", Value::list({owners.begin(), owners.end()}));
    }
    const bool seen = list.complete && (list.groups.empty() || list.groups.front().members);
    record.note(kWhatNeedsDmfs).add_json("lost_rules", seen ? Value::table(rows) : Value::null());
    if (!seen) {
        record.note("To see which of them this host has, run this as root on the mlx4-mcg driver.");
    } else if (rows.empty()) {
        record.note("This card has no such rule just now.");
    } else {
        record.note(
            fmt::format("On this card, {} would stop working{}:", count(rows.size(), "rule").text(),
                        rows.size() > kInText ? ", among them" : ""),
            Tone::warning);
        rows.resize(std::min(rows.size(), kInText));
        record.add_text("", Value::table(rows));
    }
}

}  // namespace

Record report_leaving_dmfs(const Need& need, const Card& card, const GroupList& rules) {
    Record record(card.device.name() + " without DMFS");
    record.add_json("device", card.device.name());
    add_gain(record, need, card);
    add_losses(record, rules);
    return record;
}

}  // namespace mcg
