// SPDX-License-Identifier: GPL-2.0-only
// Ports, their links, and the interfaces on them.
#include <fmt/format.h>

#include <algorithm>

#include "base/strings.hpp"
#include "diagnose/judge/case.hpp"

namespace mcg {
namespace {

constexpr std::uint64_t kLossesOfAFlap = 3;

bool has_interface_up(const LivePort& port) {
    return std::ranges::any_of(port.interfaces, &LiveInterface::up);
}

// Network managers bring up every interface, cabled or not, so that alone is no use.
const LiveInterface* user_of(const LivePort& port) {
    const auto found = std::ranges::find_if(
        port.interfaces, [](const LiveInterface& each) { return each.up && each.in_use; });
    return found != port.interfaces.end() ? &*found : nullptr;
}

Particulars about_port(const Card& card, const LivePort& port, const std::string& text,
                       Blanks blanks = {}) {
    return {.card = card.device.pci_address,
            .subject = fmt::format("port {}", port.number),
            .blanks = std::move(blanks),
            .evidence = shown_by(card, fmt::format("port {} {}", port.number, text))};
}

void judge_carriers(const Case& c, const LiveCard& live) {
    const Card& card = live.card;
    bool is_reported = false;
    for (const LivePort& port : live.ports) {
        const LiveInterface* user = user_of(port);
        if (port.disabled && (port.number == 1 || user != nullptr)) {
            is_reported = true;
            c.report(Trouble::port_disabled, about_port(card, port, "is disabled",
                                                        {{"DEVICE", card.device.name()},
                                                         {"PORT", std::to_string(port.number)}}));
        } else if (user != nullptr && !port.has_link()) {
            is_reported = true;
            c.report(Trouble::no_link,
                     about_port(card, port, "has no link, and " + user->name + " is up"));
        }
    }
    // An Ethernet port seeks a link only while its interface is up, and a VF's is its host's
    // affair.
    const auto seeks_link = [&card](const LivePort& port) {
        return has_interface_up(port) || (port.type == PortType::infiniband &&
                                          port.state == PortState::down && !card.virtual_function);
    };
    if (!is_reported && std::ranges::none_of(live.ports, &LivePort::has_link) &&
        std::ranges::any_of(live.ports, seeks_link)) {
        c.report(Trouble::no_port_has_link, {.card = card.device.pci_address,
                                             .evidence = shown_by(card, "every port is down")});
    }
}

void judge_manager(const Case& c, const LiveCard& live) {
    const auto orphan = std::ranges::find_if(live.ports, &LivePort::manager_died);
    if (orphan != live.ports.end()) {
        c.report(Trouble::manager_died,
                 about_port(live.card, *orphan, "has the LID of a manager that no longer runs"));
    }
    for (const LivePort& port : live.ports) {
        if (port.state == PortState::initializing) {
            // A port that is cabled and not meant to be used looks the same.
            Particulars about = about_port(live.card, port, "is in state INIT");
            about.severity = has_interface_up(port) ? Severity::error : Severity::info;
            c.report(Trouble::port_awaits_manager, std::move(about));
        }
    }
}

void judge_type(const Case& c, const CardFacts& facts, const LiveCard& live, const LivePort& port) {
    const Card& card = live.card;
    const bool is_ethernet = port.type == PortType::ethernet;
    if (port.configured && port.configured->first != port.type &&
        !facts.complained(Trouble::port_type_unsupported).seen()) {
        const char* type = is_ethernet ? "Ethernet" : "InfiniBand";
        Particulars about =
            about_port(card, port, fmt::format("is {}", type),
                       {{"TYPE", type},
                        {"WANTED", is_ethernet ? "InfiniBand" : "Ethernet"},
                        {"WORD", is_ethernet ? "ib" : "eth"},
                        {"FILE", fmt::format("/sys/bus/pci/devices/{}/mlx4_port{}",
                                             card.device.pci_address, port.number)}});
        about.evidence.push_back(port.configured->second);
        c.report(Trouble::port_type_differs, std::move(about));
    }
    // One module serves both ports.
    const bool is_first = port.number == 1 || live.ports.front().type != port.type;
    const std::string module = is_ethernet ? "mlx4_en" : "mlx4_ib";
    const bool is_loaded = c.host.live && includes(c.host.live->modules, module);
    const bool is_served =
        is_ethernet ? live.has_interfaces && is_loaded : !card.device.verbs_name.empty();
    if (is_first && !is_served) {
        const std::string thing = is_ethernet ? "interface" : "verbs device";
        c.report(is_loaded ? Trouble::module_failed : Trouble::module_missing,
                 about_port(card, port, "has no " + thing, {{"THING", thing}, {"MODULE", module}}));
    }
}

void judge_interface(const Case& c, const Card& card, const LiveInterface& interface) {
    const auto about = [&](const std::string& text, Blanks blanks = {}) {
        blanks.emplace_back("INTERFACE", interface.name);
        return Particulars{.card = card.device.pci_address,
                           .subject = interface.name,
                           .blanks = std::move(blanks),
                           .evidence = {{interface.name, 0, text}}};
    };
    if (interface.missing_pkey) {
        c.report(Trouble::missing_pkey,
                 about("up, and without a carrier", {{"PKEY", *interface.missing_pkey}}));
    }
    if (interface.drops != 0) {
        c.report(Trouble::rx_drops,
                 about(count_text(interface.drops, "packet") + " dropped in half a second"));
    }
    // In DMFS the host itself may be promiscuous.
    const bool is_denied = card.virtual_function || (card.vfs != 0 && !card.is_dmfs());
    const std::vector<std::string>& missing = interface.bridged.unregistered;
    for (const auto& [trouble, refused] :
         {std::pair(Trouble::bridge_no_room, &interface.bridged.without_room),
          {Trouble::bridge_foreign_address, &interface.bridged.foreign}}) {
        if (!refused->empty()) {
            c.report(trouble,
                     about("not registered: " + join(*refused, ", "), {{"MAC", refused->front()}}));
        }
    }
    if (!is_denied || !interface.promiscuous || (interface.master.empty() && missing.empty())) {
        return;
    }
    if (!missing.empty()) {
        c.report(Trouble::promisc_not_granted,
                 about(fmt::format("{} behind {} not registered",
                                   count_text(missing.size(), "address", "addresses"),
                                   interface.master.empty() ? "a bridge" : interface.master),
                       {{"MAC", missing.front()}}));
    } else if (!interface.bridged.any_registered) {
        c.report(Trouble::promisc_not_granted,
                 about("promiscuous, as a port of " + interface.master));
    }
}

void judge_registrations(const Case& c, const Card& card) {
    for (const EthernetPort& port : card.ethernet_ports) {
        const auto about = [&](const std::string& text) {
            return about_port(card, {.number = port.number}, text);
        };
        if (port.macs >= port.macs_max) {
            c.report(
                Trouble::mac_table_full,
                about(fmt::format("has {} of {} MACs{}", port.macs, port.macs_max,
                                  port.fell_back_to_promiscuous() ? ", and is promiscuous" : "")));
        }
        if (port.vlans >= port.vlans_max) {
            c.report(Trouble::vlan_table_full,
                     about(fmt::format("has {} of {} VLANs", port.vlans, port.vlans_max)));
        }
    }
    for (const Function& function : card.functions) {
        if (function.vf && function.promisc_denied != 0) {
            const std::string vf = fmt::format("VF {}", function.vf.value_or(0));
            c.report(
                Trouble::promisc_not_granted,
                {.card = card.device.pci_address,
                 .subject = vf,
                 .evidence = shown_by(card, vf + " asks for promiscuous mode"),
                 .severity = Severity::info,
                 .remark = "Only doctor beside the VF's interface sees whether it misses any."});
        }
    }
}

// A link has settled once it has stayed up for much longer than it did while it flapped.
bool is_flapping(const Case& c, const LinkBurst& burst) {
    const double patience = std::clamp(5 * burst.longest_gap, 10.0, double{kFreshSeconds});
    return burst.losses.count >= kLossesOfAFlap &&
           c.is_within(static_cast<std::time_t>(patience), burst.losses.time);
}

void judge_logged_interface(const Case& c, const std::string& name, const LoggedInterface& logged) {
    Particulars about{.card = logged.card, .subject = name, .blanks = {{"INTERFACE", name}}};
    if (!c.host.live && c.host.has_sriov && logged.steers_in_b0 &&
        !c.host.complained(Trouble::promisc_not_granted).seen()) {
        c.report(Trouble::promisc_not_granted, {.evidence = logged.promiscuous}, about);
    }
    if (is_flapping(c, logged.last_burst)) {
        c.report(Trouble::link_flapping, logged.last_burst.losses, about);
    } else if (logged.worst_burst.losses.count >= kLossesOfAFlap) {
        if (c.host.live) {
            about.severity = Severity::info;
            about.remark = "This has passed: the link has settled.";
        }
        c.report(Trouble::link_flapping, logged.worst_burst.losses, about);
    }
}

void judge_listed_ports(const Case& c, const ListedDevice& device) {
    std::vector<Evidence> down;
    for (const auto& [number, port] : device.ports) {
        if (port.state == PortState::down) {
            down.push_back(port.evidence);
        } else if (port.state == PortState::initializing) {
            c.report(Trouble::port_awaits_manager,
                     {.card = device.name.value_or(""), .evidence = {port.evidence}});
        }
    }
    if (!down.empty() && down.size() == device.ports.size()) {
        c.report(Trouble::no_port_has_link, {.card = device.name.value_or(""), .evidence = down});
    }
}

}  // namespace

const LiveInterface* find_interface(const HostFacts& host, const std::string& name) {
    for (const auto& [address, card] : host.cards) {
        for (std::size_t i = 0; card.live && i < card.live->ports.size(); ++i) {
            const auto& interfaces = card.live->ports[i].interfaces;
            if (const auto found = std::ranges::find(interfaces, name, &LiveInterface::name);
                found != interfaces.end()) {
                return &*found;
            }
        }
    }
    return nullptr;
}

void judge_links(const Case& c) {
    for (const auto& [address, facts] : c.host.cards) {
        if (!facts.live || !facts.live->card.up) {
            continue;
        }
        const LiveCard& live = *facts.live;
        judge_carriers(c, live);
        judge_manager(c, live);
        for (const LivePort& port : live.ports) {
            judge_type(c, facts, live, port);
            for (const LiveInterface& interface : port.interfaces) {
                judge_interface(c, live.card, interface);
            }
        }
        judge_registrations(c, live.card);
    }
    for (const auto& [name, logged] : c.host.interfaces) {
        judge_logged_interface(c, name, logged);
    }
    for (const ListedDevice& device : c.host.listed) {
        if (device.is_mlx4() != false) {
            judge_listed_ports(c, device);
        }
    }
}

}  // namespace mcg
