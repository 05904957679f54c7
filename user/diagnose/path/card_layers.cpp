// SPDX-License-Identifier: GPL-2.0-only
// The port, and the card's table or flow rules. No packet can be seen there, so these go by state.
#include <fmt/format.h>

#include <algorithm>

#include "base/strings.hpp"
#include "diagnose/path/way.hpp"
#include "mcg/parameters.hpp"
#include "mcg/planner.hpp"

namespace mcg {
namespace {

// The part of a card that concerns one way.
struct CardView {
    const Way& way;
    const net::Link& hardware;
    const Steering& steering;
    const LiveCard& live;
    const CardTable* table;  // null if the driver does not show it

    static std::optional<CardView> of(const Way& way) {
        const Steering* steering = way.steering();
        const LiveCard* live = steering != nullptr ? way.facts.live_card(steering->card) : nullptr;
        if (live == nullptr) {
            return std::nullopt;
        }
        const auto table = way.facts.tables.find(steering->card);
        return CardView{way, way.path.first(), *steering, *live,
                        table != way.facts.tables.end() ? &table->second : nullptr};
    }

    LivePort port() const {
        const auto found = std::ranges::find(live.ports, steering.place.port, &LivePort::number);
        return found != live.ports.end() ? *found : LivePort{};
    }

    // An IPoIB interface's address begins with its QP's number.
    bool has_interface_in(const GroupEntry& group) const {
        std::uint32_t qpn = 0;
        for (const char byte : hardware.address.substr(1, 3)) {
            qpn = qpn << 8 | static_cast<std::uint8_t>(byte);
        }
        return hardware.pkey() ? !group.members || includes(*group.members, qpn)
                               : steering.place.has_member_in(group);
    }

    // The interface's own join. If it is listed both as deaf and as not, another QP is the deaf
    // one.
    const GroupEntry* entry() const {
        const GroupEntry* best = nullptr;
        if (table != nullptr) {
            const auto [first, last] = table->by_key.equal_range(
                key_for(hardware, steering.place.port, way.question.group));
            for (auto each = first; each != last; ++each) {
                const GroupEntry& group = table->list.groups[each->second];
                if (has_interface_in(group) && (best == nullptr || group.state < best->state)) {
                    best = &group;
                }
            }
        }
        return best;
    }

    Particulars about(std::string text) const {
        Particulars particulars = seen_at(way.facts, hardware, std::move(text));
        particulars.card = steering.card;
        return particulars;
    }
};

std::optional<Loss> lack_of_manager(const CardView& card, std::size_t layer, std::string evidence) {
    const LivePort port = card.port();
    if (port.state != PortState::initializing && !port.manager_died) {
        return std::nullopt;
    }
    Particulars about = card.about(std::move(evidence));
    // The last eight bytes of the interface's address are the port's GUID.
    std::string guid = "0x";
    for (const char byte : card.hardware.address.substr(12)) {
        guid += fmt::format("{:02x}", static_cast<std::uint8_t>(byte));
    }
    about.commands = {{"opensm", "--daemon", "--guid", guid}};
    return Loss{layer, port.manager_died ? Trouble::manager_died : Trouble::port_awaits_manager,
                std::move(about)};
}

std::optional<Loss> lack_of_link(const Way& way, const std::optional<CardView>& card) {
    const net::Link& hardware = way.path.first();
    if (hardware.has_carrier()) {
        return std::nullopt;
    }
    const std::string evidence = "up, and without a carrier";
    if (!card || !hardware.pkey()) {
        return Loss{Way::kPort, Trouble::no_link, seen_at(way.facts, hardware, evidence)};
    }
    if (auto loss = lack_of_manager(*card, Way::kPort, evidence)) {
        return loss;
    }
    Particulars about = card->about(evidence);
    const LivePort port = card->port();
    const auto interface = std::ranges::find(port.interfaces, hardware.name, &LiveInterface::name);
    if (interface != port.interfaces.end() && interface->missing_pkey) {
        about.blanks.emplace_back("PKEY", interface->missing_pkey.value_or(""));
        return Loss{Way::kPort, Trouble::missing_pkey, std::move(about)};
    }
    about.blanks.emplace_back("DEVICE", card->live.card.device.name());
    about.blanks.emplace_back("PORT", std::to_string(port.number));
    return Loss{Way::kPort,
                port.state == PortState::up ? Trouble::broadcast_refused
                : port.disabled             ? Trouble::port_disabled
                                            : Trouble::no_link,
                std::move(about)};
}

Loss deafness(const CardView& card, const GroupEntry& entry) {
    const Card& state = card.live.card;
    const Cause cause = entry.cause.value_or(Cause::table_full);
    Particulars about = card.about(fmt::format("its join is deaf: {}", to_string(cause)));
    const std::uint64_t deaf = state.waiting.value_or(WaitingJoins{}).deaf;
    if (cause == Cause::vf_groups || cause == Cause::vf_qps) {
        const VfLimits limits = state.vf_limits.value_or(VfLimits{});
        const std::string option(cause == Cause::vf_groups ? kVfGroupsParameter : kVfQpsParameter);
        about.blanks.emplace_back("OPTION", option);
        about.commands = {
            {"sh", "-c",
             fmt::format("echo {} > /sys/module/mlx4_core/parameters/{}",
                         (cause == Cause::vf_groups ? limits.groups : limits.qps) + deaf, option)}};
        return {Way::kTable, Trouble::deaf_by_limit, std::move(about)};
    }
    const Remedy remedy =
        cause == Cause::group_full
            ? remedy_for_full_group(state)
            : remedy_for_groups(state, state.occupancy.value_or(Occupancy{}).groups() + deaf);
    about.blanks.emplace_back("REMEDY", remedy.advice);
    // A group with no entry goes to whoever takes all multicast, which needs no reload.
    if (cause != Cause::group_full && !card.steering.place.vf) {
        about.advice = "Until then the interface can take all multicast.";
        add_command(about, card.way.facts, card.hardware,
                    {"ip", "link", "set", "dev", card.hardware.name, "allmulticast", "on"});
    }
    return {Way::kTable, Trouble::deaf_for_room, std::move(about)};
}

bool is_for_listener(const Way& way, std::optional<std::uint16_t> port) {
    const auto wanted = way.socket != nullptr ? way.socket->port : way.question.port;
    return !port || !wanted || port == wanted;
}

std::optional<Loss> dropping_rule(const CardView& card) {
    const Way& way = card.way;
    for (const net::DropRule& rule : card.steering.drop_rules) {
        if (!rule.covers(way.question.group) || !is_for_listener(way, rule.port) ||
            rule.vlan.value_or(way.path.vlan) != way.path.vlan) {
            continue;
        }
        const std::string location = std::to_string(rule.location);
        Particulars about = card.about(
            fmt::format("ethtool's rule {} drops {}{}", location, way.question.group.text(),
                        rule.source ? " from " + rule.source->text() : ""));
        add_command(about, way.facts, card.hardware,
                    {"ethtool", "-N", card.hardware.name, "delete", location});
        return Loss{Way::kTable, Trouble::rule_drops, std::move(about)};
    }
    return std::nullopt;
}

// A program's flow comes before the interface's own rule.
std::optional<Loss> taking_rule(const CardView& card) {
    if (card.table == nullptr || !card.live.card.is_dmfs()) {
        return std::nullopt;
    }
    const GroupFilter filter(card.way.question.group.text());
    for (const GroupEntry& group : card.table->list.groups) {
        const std::optional<FlowMatch>& match = group.key.match;
        if (!group.key.ethernet || group.key.port != card.steering.place.port ||
            !filter.matches(group.key) ||
            !is_for_listener(card.way, match ? match->destination_port() : std::nullopt)) {
            continue;
        }
        for (const GroupMember& member : card.table->list.members(group)) {
            if (member.source() == RuleSource::verbs) {
                Particulars about = card.about(fmt::format("{} has a rule for {}", member.text(),
                                                           GroupNamer().name(group.key).text));
                about.blanks.emplace_back("PROGRAM", member.text());
                return Loss{Way::kTable, Trouble::rule_takes, std::move(about)};
            }
        }
    }
    return std::nullopt;
}

}  // namespace

std::optional<Loss> loss_in_card(const Way& way) {
    const auto card = CardView::of(way);
    if (auto loss = way.path.first().device ? lack_of_link(way, card) : std::nullopt;
        loss || !card) {
        return loss;
    }
    const GroupEntry* entry = card->entry();
    if (card->hardware.pkey() && entry == nullptr && card->table != nullptr) {
        const std::string evidence = "it has asked for the group, and is not in the card's table";
        return lack_of_manager(*card, Way::kTable, evidence)
            .value_or(Loss{Way::kTable, Trouble::join_not_granted, card->about(evidence)});
    }
    if (entry != nullptr && entry->state == GroupState::deaf &&
        (card->steering.place.vf || entry->cause == Cause::group_full ||
         !card->hardware.takes_all_multicast())) {
        return deafness(*card, *entry);
    }
    if (auto loss = dropping_rule(*card)) {
        return loss;
    }
    return taking_rule(*card);
}

std::string table_state(const Way& way) {
    const auto card = CardView::of(way);
    if (!card || card->table == nullptr) {
        return "cannot be seen";
    }
    const GroupEntry* entry = card->entry();
    if (entry != nullptr && entry->state == GroupState::in_table) {
        return card->live.card.is_dmfs() ? "has a rule" : "has an entry";
    }
    if (card->hardware.takes_all_multicast() && !card->hardware.pkey()) {
        return "takes all multicast";
    }
    return entry != nullptr ? std::string(to_string(entry->state.value_or(GroupState::in_table)))
                            : "has no entry";
}

// The port counts multicast before the card steers it. What goes to a VF would look unclaimed.
std::optional<std::uint64_t> unclaimed_multicast(const PathFacts& facts,
                                                 const net::Link& hardware) {
    const LiveCard* live = hardware.device ? facts.live_card(hardware.device->address) : nullptr;
    const auto rise = facts.rise.find(hardware.id);
    if (live == nullptr || live->card.vfs != 0 || live->card.virtual_function || hardware.pkey() ||
        rise == facts.rise.end()) {
        return std::nullopt;
    }
    return rise->second.multicast - std::min(rise->second.multicast, rise->second.packets);
}

}  // namespace mcg
