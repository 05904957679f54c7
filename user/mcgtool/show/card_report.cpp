// SPDX-License-Identifier: GPL-2.0-only
#include <fmt/format.h>

#include <algorithm>

#include "base/strings.hpp"
#include "mcg/parameters.hpp"
#include "mcgtool/output/group_record.hpp"
#include "mcgtool/output/units.hpp"
#include "mcgtool/show/show.hpp"
#include "mlx4_mcg_netlink.h"
#include "mlx4_mcg_size.h"

namespace mcg {
namespace {

std::string asked_text(const Card& card) {
    if (card.unanswered) {
        return "unknown";
    }
    std::vector<std::string> asked;
    if (const auto size = card.asked_log_size) {
        asked.push_back(fmt::format("{}={}", kSizeParameter, *size));
    }
    if (const auto num = card.asked_log_num) {
        asked.push_back(fmt::format("{}={}", kEntriesParameter, *num));
    }
    const int stock = card.stock_parameter.value_or(MLX4_MCG_STOCK_LOG_SIZE);
    if (stock <= 0 || (stock != MLX4_MCG_STOCK_LOG_SIZE && !card.asked_log_size)) {
        asked.push_back(fmt::format("{}={}", kStockSizeParameter, stock));
    }
    return asked.empty() ? "the default" : join(asked, " ");
}

void add_settings(Record& record, const Card& card) {
    const auto size = card.log_size();
    const auto num = card.log_num();
    const std::vector<std::string> causes = card.limit_causes();
    record.add_json("asked_log_mcg_size", card.requested_size())
        .add_json("asked_log_num_mcg", card.asked_log_num)
        .add_json("log_mcg_size", size)
        .add_json("log_num_mcg", num)
        .add_json("mcg_entry_size", card.mcg_entry_size)
        .add_json("num_entries", card.num_entries)
        .add_json("limited_by", Value::lines(causes));
    if (card.stock_parameter) {
        record.add_text("asked for", asked_text(card));
    }
    if (size) {
        record.add_text(
            "in force",
            Value(fmt::format("size {}: {} of {} bytes{}", *size,
                              num ? fmt::format("2^{} entries", *num) : "entries", 1U << *size,
                              causes.empty() ? "" : ", limited by " + join(causes, ", ")))
                .toned(causes.empty() ? Tone::plain : Tone::warning));
    }
}

void add_limits(Record& record, const Card& card) {
    const auto or_unknown = [](const Value& figure, const char* of_what) {
        return figure.text() == "unknown" ? fmt::format("unknown {}", of_what) : figure.text();
    };
    record.add("num_qp_per_mcg", "a group holds", count(card.num_qp_per_mcg, "QP"))
        .add_json("groups_advertised", card.advertised_groups)
        .add_json("groups_guaranteed", card.guaranteed_groups())
        .add_json("max_qp_per_mcg", card.max_qp_per_mcg)
        .add_json("max_mcgs", card.max_mcgs);
    std::string groups = count(card.advertised_groups, "group").text();
    groups += card.advertised_groups ? " advertised" : "";
    if (const auto guaranteed = card.guaranteed_groups()) {
        groups += fmt::format(", {} guaranteed", *guaranteed);
    }
    record.add_text("table holds", groups);
    if (card.driver == Driver::other) {
        record.add_json("icm_bytes", Value::null());
        return;
    }
    record.add("icm_bytes", "memory (ICM)", bytes(card.icm_bytes));
    record.add_text(
        "firmware allows",
        card.max_qp_per_mcg || card.max_mcgs
            ? Value(or_unknown(count(card.max_qp_per_mcg, "QP"), "QPs") + " in a group, " +
                    or_unknown(count(card.max_mcgs, "group"), "groups"))
            : Value::null());
}

Value gauge(std::uint64_t used, std::uint64_t total, const std::string& unit) {
    const Value cells = bar(static_cast<double>(used), static_cast<double>(total));
    return Value(used)
        .shown_as(fmt::format("{} {} of {} {}", cells.text(), used, total, unit))
        .toned(cells.tone() == Tone::good ? Tone::plain : cells.tone());
}

void add_refusal_counts(Record& record, const Card& card) {
    constexpr const char* kWords[] = {"a full group",       "a full table",     "the firmware",
                                      "a corrupt entry",    "mcg_vf_groups",    "mcg_vf_qps",
                                      "the host's reserve", "a foreign address"};
    Record counts;
    std::vector<std::string> seen;
    for (const auto& [cause, number] : card.refusal_counts()) {
        counts.add_json(cause_key(cause), number);
        if (number != 0) {
            seen.push_back(fmt::format("{} by {}", number, kWords[static_cast<int>(cause)]));
        }
    }
    const std::string text = join(seen, ", ") + (card.is_dmfs() ? " (inferred)" : "");
    record.add_json("refusals", std::move(counts))
        .add_text("refused joins", seen.empty() ? "none" : Value(text).toned(Tone::bad));
}

Record port_record(const EthernetPort& port) {
    const auto registrations = [](std::uint32_t used, std::uint32_t most) {
        return Value(used)
            .shown_as(fmt::format("{}/{}", used, most))
            .toned(used >= most ? Tone::bad : Tone::plain);
    };
    const bool fell_back = port.fell_back_to_promiscuous();
    return Record()
        .add("port", "PORT", port.number)
        .add("macs", "MACS", registrations(port.macs, port.macs_max))
        .add_json("macs_max", port.macs_max)
        .add("vlans", "VLANS", registrations(port.vlans, port.vlans_max))
        .add_json("vlans_max", port.vlans_max)
        .add("multicast_listeners", "ALLMULTI", port.multicast_listeners)
        .add("unicast_listeners", "PROMISC", port.unicast_listeners)
        .add_json("filter_bypassed", port.filter_bypassed)
        .add("unicast_fallback", "",
             Value(fell_back)
                 .shown_as(fell_back ? "promiscuous for want of MACs" : "")
                 .toned(Tone::warning));
}

void add_chains(Record& record, const Occupancy& use) {
    record.add("groups", "in use", count(use.groups(), "group"))
        .add_json("heads", use.heads)
        .add("heads_used", "hash heads",
             gauge(use.heads_used, use.heads, "entries").toned(Tone::plain))
        .add_json("overflow", use.overflow)
        .add("overflow_used", "overflow", gauge(use.overflow_used, use.overflow, "entries"));
}

void add_flows(Record& record, const FlowRules& flows, const Card& card) {
    const std::string missed =
        flows.missed == 0 ? "" : fmt::format(", and {} that are not recorded", flows.missed);
    record
        .add("rules", "in use",
             count(flows.rules, "rule").shown_as(count(flows.rules, "rule").text() + missed))
        .add_json("rules_missed", flows.missed)
        .add("groups", "table", gauge(flows.groups, card.num_entries.value_or(0), "entries"));
    for (const char* key : {"heads", "heads_used", "overflow", "overflow_used"}) {
        record.add_json(key, Value::null());
    }
}

Record occupancy_record(const Occupancy& use, const Card& card) {
    const char* cache = use.cache_state == MLX4_MCG_CACHE_ON           ? "on"
                        : use.cache_state == MLX4_MCG_CACHE_DISTRUSTED ? "distrusted"
                                                                       : "off";
    Record record;
    if (use.flows) {
        add_flows(record, *use.flows, card);
    } else {
        add_chains(record, use);
    }
    record
        .add("fullest", "fullest group",
             gauge(use.fullest, card.num_qp_per_mcg.value_or(0),
                   fmt::format("QPs, peak {}", use.fullest_peak)))
        .add_json("fullest_peak", use.fullest_peak)
        .add_json("attaches", use.attaches)
        .add_json("detaches", use.detaches);
    add_refusal_counts(record, card);
    add_waiting(record, "Ethernet joins", card.waiting);
    return record.add("cache", "table cache", use.flows ? Value::absent() : cache);
}

Value vf_limits_value(const std::optional<VfLimits>& limits) {
    if (!limits) {
        return Value::absent();
    }
    const auto limit = [](std::uint32_t most, const char* unit, const char* none) {
        return most != 0 ? count(most, unit) : Value::null(none);
    };
    return Record()
        .add("mcg_vf_groups", "a VF may join",
             limit(limits->groups, "group", "any number of groups"))
        .add("mcg_vf_qps", "  with, in each", limit(limits->qps, "QP", "any number of QPs"))
        .add("host_reserve", "kept for host",
             Value(limits->host_reserve)
                 .shown_as(fmt::format("{} overflow entries", limits->host_reserve)));
}

Value port_list(std::uint32_t bits) {
    std::vector<Value> ports;
    for (const unsigned port : {1, 2}) {
        if ((bits >> (port - 1) & 1) != 0) {
            ports.emplace_back(port);
        }
    }
    return Value::list(std::move(ports));
}

Record function_row(const Function& function) {
    return Record()
        .add("vf", "VF", function.vf ? Value(function.vf) : Value::null("host"))
        .add("ports", "PORTS", port_list(function.ports))
        .add("groups", "GROUPS", function.groups)
        .add("memberships", "JOINS", function.memberships)
        .add("refused", "REFUSED",
             Value(function.refused).toned(function.refused != 0 ? Tone::bad : Tone::plain))
        .add_json("promisc_denied_ports", port_list(function.promisc_denied))
        .add_text("", Value(function.promisc_denied != 0 ? "promiscuous mode not granted" : "")
                          .toned(Tone::warning));
}

Record refusal_row(const Refusal& refusal, const GroupNamer& namer) {
    Record row;
    row.add("time", "REFUSED", moment(refusal.time))
        .add("cause", "CAUSE", to_string(refusal.cause))
        .add_json("inferred", refusal.inferred)
        .add_json("count", refusal.count);
    add_group_name(row, "GROUP", refusal.group, namer);
    row.add_json("port", refusal.group.port).add_json("qpn", refusal.qpn);
    add_owner(row, refusal.asker);
    return row.add_text("WHO", refusal.asker == QpOwner{} ? "" : refusal.asker.text())
        .add_json("state", refusal.state ? Value(to_string(*refusal.state)) : Value::null());
}

// The text has only the last few, among which a spill never takes the place of a loss.
void add_last_refusals(Record& record, const Card& card, const GroupNamer& namer) {
    constexpr std::size_t kInText = 3;
    const auto row = [&namer](const Refusal& each) { return refusal_row(each, namer); };
    std::vector<Refusal> shown = card.last_refusals;
    std::stable_partition(shown.begin(), shown.end(),
                          [](const Refusal& each) { return each.state != GroupState::spilled; });
    shown.resize(std::min(shown.size(), kInText));
    record.add_json("last_refusals", Value::table(transformed(card.last_refusals, row)))
        .add_text("", Value::table(transformed(shown, row)));
}

}  // namespace

std::string cause_key(Cause cause) {
    std::string key(to_string(cause));
    std::ranges::replace(key, '-', '_');
    return key;
}

Record card_report(const Card& card, const std::optional<GroupList>& fullest,
                   const GroupNamer& namer) {
    const HostDevice& device = card.device;
    const bool two_names = !device.verbs_name.empty() && !device.pci_address.empty();
    Record record(device.name() + (two_names ? " (pci/" + device.pci_address + ")" : ""));
    const std::string driver(to_string(card.driver));
    record.add_json("device", device.name())
        .add_json("pci", device.pci_address.empty() ? Value::null() : device.pci_address)
        .add("driver", "driver",
             Value(driver).shown_as(device.is_mlx4()        ? driver
                                    : device.is_unbound()   ? "none"
                                    : device.driver.empty() ? "not mlx4"
                                                            : device.driver))
        .add_json("virtual_function", card.virtual_function)
        .add_json("up", card.up)
        .add_text("state", card.up ? Value::absent() : Value("down").toned(Tone::bad))
        .add("steering_mode", "steering",
             device.is_mlx4() ? Value(card.steering_mode) : Value::absent());
    add_settings(record, card);
    add_limits(record, card);
    // Both are on by default, and only a departure from that is worth a line.
    const auto if_off = [](std::optional<bool> on) {
        return on == false ? Value("off").toned(Tone::warning) : Value::absent();
    };
    record.add_json("mcg_spill", card.spills)
        .add_text("spilling", if_off(card.spills))
        .add_json("mcg_vf_isolation", card.isolates_vfs)
        .add_text("VF isolation", if_off(card.isolates_vfs))
        .add("vf_limits", "", vf_limits_value(card.vf_limits));
    const auto row = [&](const GroupEntry& group) {
        return group_row(*fullest, group, namer, false);
    };
    record
        .add("occupancy", "",
             card.occupancy ? occupancy_record(*card.occupancy, card) : Value::absent())
        .add("ethernet_ports", "", Value::table(transformed(card.ethernet_ports, port_record)))
        .add("functions", "", Value::table(transformed(card.functions, function_row)))
        .add("fullest_groups", "",
             fullest ? Value::table(transformed(fullest->groups, row)) : Value::absent());
    add_last_refusals(record, card, namer);
    return card.occupancy ? record.notes({})
                          : record.notes({"Occupancy is unknown. " + card.why_opaque()});
}

}  // namespace mcg
