// SPDX-License-Identifier: GPL-2.0-only
#include "cx3emu/transport/reports.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cx3emu/datapath/flow_table.hpp"
#include "cx3emu/transport/settings_text.hpp"

namespace cx3 {
namespace {

std::string list_line(std::string_view name, const std::vector<std::string>& items) {
    return items.empty() ? fmt::format("{} none\n", name)
                         : fmt::format("{} {}\n", name, fmt::join(items, ","));
}

std::string describe_filter(const MulticastFilter& filter) {
    std::vector<std::string> addresses;
    for (const Mac& mac : filter.addresses()) {
        addresses.push_back(fmt::format("{:02x}", fmt::join(mac, ":")));
    }
    return list_line("multicast_filter", {filter.enabled() ? "on" : "off"}) +
           list_line("multicast_addresses", addresses);
}

std::string describe_filter(const VlanFilter& filter) {
    std::vector<std::string> vlans;
    for (size_t vlan = 0; filter.listed && vlan < filter.listed->size(); ++vlan) {
        if (filter.listed->test(vlan)) {
            vlans.push_back(std::to_string(vlan));
        }
    }
    return list_line("vlan_filter", {filter.listed ? "on" : "off"}) + list_line("vlans", vlans);
}

std::vector<std::string> default_qpns(const Port& port, const Hca* hca, Cast cast) {
    std::vector<std::string> qpns;
    if (hca != nullptr) {
        for (const Member& member : hca->steering->default_members(port.number(), cast)) {
            qpns.push_back(std::to_string(member.qpn));
        }
    }
    return qpns;
}

}  // namespace

std::string describe_table(const Hca* hca) {
    if (hca == nullptr) {
        throw BadRequest("there is no table: no driver has opened the card");
    }
    const IcmTable& table = hca->profile.groups;
    std::string lines =
        fmt::format("entries {} entry_size {}\n", table.entries(), table.entry_size);
    for (const Group& group : hca->steering->groups()) {
        lines += fmt::format("{} {:016x}{:016x} {}", group.index, Be64(0).get(group.gid),
                             Be64(8).get(group.gid), static_cast<unsigned>(group.protocol));
        char separator = ' ';
        for (const Member& member : group.members) {
            lines += std::exchange(separator, ',');
            lines += std::to_string(member.qpn);
        }
        lines += '\n';
    }
    return lines;
}

std::string describe_rules(const Hca* hca) {
    const auto* table =
        hca != nullptr ? dynamic_cast<const FlowTable*>(hca->steering.get()) : nullptr;
    if (table == nullptr) {
        throw BadRequest("there are no rules: no driver has opened the card with flow steering");
    }
    std::string lines;
    for (const auto& [handle, rule] : table->rules()) {
        lines += fmt::format("{} {} {} {} {}\n", handle, rule.port, rule.priority, rule.member.qpn,
                             rule.describe());
    }
    return lines;
}

std::string describe_port(const Port& port, const Hca* hca) {
    return describe_filter(port.ethernet.multicast_filter) +
           describe_filter(port.ethernet.vlan_filter) +
           list_line("default_unicast", default_qpns(port, hca, Cast::kUnicast)) +
           list_line("default_multicast", default_qpns(port, hca, Cast::kMulticast));
}

std::string describe_controller(const Controller& controller) {
    std::string lines = fmt::format(
        "pending {}\nanswered {}\nanswer {}\n", controller.pending.size(), controller.answered,
        controller.last_answer ? std::to_string(*controller.last_answer) : "none");
    for (const auto& [qpn, frames] : controller.frames) {
        lines += fmt::format("frames.{} {}\n", qpn, frames);
    }
    return lines;
}

std::string describe_held(const Board& board, const FirmwareState& state) {
    const Hca* hca = state.hca.get();
    const bool open = hca != nullptr;
    return fmt::format(
        "firmware_pages {}\nauxiliary_pages {}\nicm_pages {}\n"
        "open {:d}\nqps {}\ncqs {}\nsrqs {}\n",
        state.firmware_pages, state.auxiliary_pages, board.icm.mapped_bytes() / Icm::kPageSize,
        open, open ? hca->qps.in_use() : 0, open ? hca->cqs.in_use() : 0,
        open ? hca->srqs.in_use() : 0);
}

}  // namespace cx3
