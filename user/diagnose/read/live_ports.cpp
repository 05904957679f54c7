// SPDX-License-Identifier: GPL-2.0-only
// The ports of each card and the interfaces on them, as sysfs shows them.
#include <fmt/format.h>
#include <net/if.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/regex.hpp"
#include "base/strings.hpp"
#include "diagnose/read/live.hpp"
#include "host/card_users.hpp"
#include "net/bridge_ledger.hpp"
#include "net/ethtool.hpp"
#include "net/uplinks.hpp"

namespace mcg {
namespace {

std::string net_file(const std::string& interface, const std::string& file) {
    return "/sys/class/net/" + interface + "/" + file;
}

std::uint64_t hexadecimal_in(const std::string& file, const Sysfs& root) {
    const std::string text = root.text(file).value_or("");
    return parse_unsigned(std::string_view(text).substr(text.starts_with("0x") ? 2 : 0), 16)
        .value_or(0);
}

// A bond or a VLAN passes what is registered on it down to its ports.
BridgedAddresses addresses_behind(const std::string& interface) {
    const net::Network network = net::read_network({net::Namespace::own()});
    const net::Link* own = network.find_named(interface);
    net::RouteSocket socket;
    const auto entries = net::with_own_addresses(net::read_fdb(socket), network);
    BridgedAddresses addresses{.any_registered = net::is_bridge_service_running()};
    std::set<net::Mac> missing;
    for (const net::Uplink& uplink : net::find_uplinks(network)) {
        if (!includes(uplink.hardware, own)) {
            continue;
        }
        std::set<net::Mac> registered;
        for (const net::FdbEntry& entry : entries) {
            if (entry.kind == net::FdbEntry::Kind::registered &&
                (entry.port == own->id.index || entry.port == uplink.target->id.index)) {
                registered.insert(entry.mac);
            }
        }
        addresses.any_registered |= !registered.empty();
        for (const net::FdbEntry& entry : entries) {
            if (uplink.needs(entry) && !registered.contains(entry.mac)) {
                missing.insert(entry.mac);
            }
        }
    }
    const auto refused = net::read_bridge_ledger().refused;
    for (const net::Mac& mac : missing) {
        const auto cause = refused.find(mac);
        (cause == refused.end()                 ? addresses.unregistered
         : cause->second == net::Unfit::no_room ? addresses.without_room
                                                : addresses.foreign)
            .push_back(net::to_string(mac));
    }
    return addresses;
}

bool is_in_partition(const std::string& port, std::uint64_t pkey, const Sysfs& root) {
    constexpr std::uint64_t kPartition = 0x7fff;
    const std::string table = port + "/pkeys/";
    return std::ranges::any_of(root.names_in(table), [&](const std::string& index) {
        return (hexadecimal_in(table + index, root) & kPartition) == (pkey & kPartition);
    });
}

LiveInterface read_interface(const std::string& name, const Card& card, const Sysfs& root) {
    const std::uint64_t flags = hexadecimal_in(net_file(name, "flags"), root);
    LiveInterface interface {
        .name = name, .up = (flags & IFF_UP) != 0,
        .carrier = root.number(net_file(name, "carrier")) == 1U,
        .master = root.link_name(net_file(name, "master")),
        .promiscuous = (flags & IFF_PROMISC) != 0
    };
    const auto has_address = [&name](const auto& each) {
        return each.name == name && !each.addresses.empty();
    };
    interface.in_use =
        interface.carrier || root.number(net_file(name, "carrier_up_count")) > 0U ||
        std::ranges::any_of(root.names_in(net_file(name, "")),
                            [](const std::string& link) { return link.starts_with("upper_"); }) ||
        (interface.up && std::ranges::any_of(interfaces_in_use(card.device, root), has_address));
    if (interface.promiscuous && root.is_host() && (card.virtual_function || card.vfs != 0)) {
        interface.bridged = addresses_behind(name);
    }
    return interface;
}

// modprobe's option, or the line of the card in the file that RHEL's rdma-core reads.
std::optional<std::pair<PortType, Evidence>> configured_type(const HostFacts& host,
                                                             const Card& card, unsigned port,
                                                             const Sysfs& root) {
    const std::string file = "/etc/rdma/mlx4.conf";
    const std::string conf = root.text(file).value_or("");
    const auto line = conf.empty() ? std::nullopt
                                   : Regex("(?m)^" + Regex::quote(card.device.pci_address) +
                                           R"([ \t]+(\w+)(?:[ \t]+(\w+))?)")
                                         .find(conf);
    std::string_view word;
    Evidence evidence;
    if (line) {
        word = line->at(port);
        evidence = {file, 0, std::string(line->at(0))};
    } else if (const Assignment* option =
                   last_assignment(host.options.assignments, "port_type_array");
               option != nullptr && option->argument.value) {
        const auto types = split(*option->argument.value, ",");
        word = port <= types.size() ? types[port - 1] : "";
        evidence = {option->source, option->line, option->argument.text()};
    }
    if (card.virtual_function || !(word == "1" || word == "ib" || word == "2" || word == "eth")) {
        return std::nullopt;
    }
    return std::pair(word == "1" || word == "ib" ? PortType::infiniband : PortType::ethernet,
                     evidence);
}

// A port keeps its manager's LID when that ends. Only of this host's own ports does sysfs tell
// whether they still have one.
bool has_lid_of_dead_manager(const std::string& port, const Sysfs& root) {
    constexpr std::uint64_t kIsManager = 1 << 1;
    const auto subnet = [&root](const std::string& each) {
        return root.text(each + "/gids/0").value_or("").substr(0, 19);
    };
    const std::uint64_t manager = hexadecimal_in(port + "/sm_lid", root);
    bool has_ended = false;
    for (const std::string& device : root.names_in("/sys/class/infiniband")) {
        const std::string ports = "/sys/class/infiniband/" + device + "/ports/";
        for (const std::string& number : root.names_in(ports)) {
            const std::string each = ports + number;
            if (manager == 0 || hexadecimal_in(each + "/lid", root) != manager ||
                hexadecimal_in(each + "/sm_lid", root) != manager || subnet(each) != subnet(port)) {
                continue;
            }
            if ((hexadecimal_in(each + "/cap_mask", root) & kIsManager) != 0) {
                return false;
            }
            has_ended = true;
        }
    }
    return has_ended;
}

std::optional<LivePort> read_port(const HostFacts& host, const Card& card, unsigned number,
                                  const Sysfs& root) {
    const std::string function = "/sys/bus/pci/devices/" + card.device.pci_address;
    const std::string verbs =
        fmt::format("/sys/class/infiniband/{}/ports/{}", card.device.verbs_name, number);
    const auto type = root.text(fmt::format("{}/mlx4_port{}", function, number));
    if (!type) {
        return std::nullopt;
    }
    LivePort port{.number = number,
                  .type = contains(*type, "eth") ? PortType::ethernet : PortType::infiniband,
                  .configured = configured_type(host, card, number, root)};
    const bool is_infiniband = port.type == PortType::infiniband;
    const std::string state = root.text(verbs + "/state").value_or("");
    if (!state.empty()) {
        port.state = state.starts_with('1')   ? PortState::down
                     : state.starts_with('2') ? PortState::initializing
                                              : PortState::up;
    }
    if (is_infiniband && !card.virtual_function) {
        port.disabled = port.state == PortState::down &&
                        root.text(verbs + "/phys_state").value_or("").starts_with('3');
        port.manager_died = port.state == PortState::up && has_lid_of_dead_manager(verbs, root);
    }
    for (const std::string& name : root.names_in(function + "/net")) {
        if (root.number(net_file(name, "dev_port")).value_or(0) + 1 != number) {
            continue;
        }
        LiveInterface& interface = port.interfaces.emplace_back(read_interface(name, card, root));
        if (is_infiniband && port.state == PortState::up && interface.up && !interface.carrier &&
            !is_in_partition(verbs, hexadecimal_in(net_file(name, "pkey"), root), root)) {
            interface.missing_pkey = root.text(net_file(name, "pkey"));
        }
    }
    return port;
}

std::uint64_t drops_of(const std::string& interface, const LiveReading& how, const Sysfs& root) {
    const auto counter = [&](const char* name) {
        return root.number(net_file(interface, "statistics/") + name).value_or(0);
    };
    return counter("rx_missed_errors") + counter("rx_fifo_errors") + how.driver_drops(interface);
}

void watch_drops(const std::vector<LiveInterface*>& interfaces, const LiveReading& how,
                 const Sysfs& root) {
    std::vector<std::pair<LiveInterface*, std::uint64_t>> watched;
    for (LiveInterface* interface : interfaces) {
        const std::uint64_t drops = interface->carrier ? drops_of(interface->name, how, root) : 0;
        if (drops != 0) {
            watched.emplace_back(interface, drops);
        }
    }
    if (!watched.empty()) {
        how.pause();
    }
    for (const auto& [interface, before] : watched) {
        interface->drops = std::max(drops_of(interface->name, how, root), before) - before;
    }
}

}  // namespace

// The rx_dropped of sysfs adds the frames of protocols that nobody listens to, which are no loss.
std::uint64_t LiveReading::ask_driver_for_drops(const std::string& interface) {
    return net::driver_counter(interface, "rx_dropped").value_or(0);
}

void read_live_ports(HostFacts& host, const LiveReading& how, const Sysfs& root) {
    std::vector<LiveInterface*> interfaces;
    for (auto& [address, facts] : host.cards) {
        if (!facts.live) {
            continue;
        }
        LiveCard& live = *facts.live;
        for (const unsigned number : {1, 2}) {
            if (auto port = read_port(host, live.card, number, root)) {
                live.ports.push_back(std::move(*port));
            }
        }
        for (LivePort& port : live.ports) {
            for (LiveInterface& interface : port.interfaces) {
                interfaces.push_back(&interface);
            }
        }
    }
    watch_drops(interfaces, how, root);
}

}  // namespace mcg
