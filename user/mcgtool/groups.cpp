// SPDX-License-Identifier: GPL-2.0-only
#include <fmt/format.h>

#include <algorithm>
#include <memory>

#include "base/strings.hpp"
#include "mcg/host_groups.hpp"
#include "mcg/sources.hpp"
#include "mcgtool/commands.hpp"
#include "mcgtool/output/group_record.hpp"
#include "mcgtool/output/units.hpp"
#include "net/path.hpp"

namespace mcg {
namespace {

struct FunctionChoice {
    std::optional<std::uint32_t> vf;  // absent for the host
};

struct GroupsOptions {
    std::optional<std::string> device;
    std::optional<GroupFilter> group;
    std::optional<std::uint32_t> pid;
    std::optional<std::string> process;
    std::optional<std::string> interface;
    std::optional<std::string> netns;
    std::optional<FunctionChoice> function;
    std::size_t top = SIZE_MAX;
};

// The rows are made as they are printed, so the report shares this.
struct GroupListing {
    GroupNamer namer;
    std::vector<GroupList> lists;
    std::vector<std::string> headings;  // of the lists before --top cut them
};

bool lacks_members(const GroupList& list) {
    return !std::ranges::all_of(list.groups, [](auto& group) { return group.members.has_value(); });
}

void require_members(const char* option, const Card& card, const GroupList& list) {
    if (!list.complete || lacks_members(list)) {
        throw Error::unavailable("{} needs the members of the groups of {}. {}", option,
                                 list.device,
                                 list.complete ? "Run this as root." : card.why_opaque());
    }
}

bool is_wanted_socket(const SocketOwner& socket, const GroupsOptions& options) {
    const auto is_wanted = [&options](const net::Process& process) {
        return options.pid.value_or(process.pid) == process.pid &&
               options.process.value_or(process.name) == process.name;
    };
    return std::ranges::any_of(socket.processes, is_wanted) &&
           options.interface.value_or(socket.interface) == socket.interface &&
           (!options.netns || options.netns == socket.netns ||
            parse_unsigned(*options.netns) == socket.netns_id);
}

// A QP has a process too, but neither an interface nor a namespace.
void keep_groups_by_owner(const GroupsOptions& options, const Card& card, GroupList& list) {
    const bool of_sockets = options.interface || options.netns;
    bool has_sockets = false;
    for (GroupEntry& group : list.groups) {
        std::erase_if(group.sockets,
                      [&](auto& socket) { return !is_wanted_socket(socket, options); });
        has_sockets |= !group.sockets.empty();
    }
    if (!of_sockets && !has_sockets) {
        require_members(options.pid ? "--pid" : "--process", card, list);
    }
    const auto is_wanted = [&](const QpOwner& owner) {
        return !of_sockets && (!options.pid || owner.pid == options.pid) &&
               (!options.process || owner.process == options.process);
    };
    std::erase_if(list.groups, [&](const GroupEntry& group) {
        return group.sockets.empty() &&
               std::ranges::none_of(list.members(group), is_wanted, &GroupMember::owner);
    });
}

// The devices and ports that DEV names. A bond or a bridge may stand on several.
struct Selection {
    std::vector<HostDevice> devices;
    std::optional<std::uint16_t> partition;
};

Selection select_ports(const std::optional<std::string>& name, const net::Network& network) {
    const net::Link* link = name ? network.find_named(*name) : nullptr;
    Selection selection{.partition = link != nullptr ? link->pkey() : std::nullopt};
    for (const net::Link* hardware :
         link != nullptr ? net::hardware_below(network, *link) : std::vector<const net::Link*>()) {
        const net::DevicePort port = hardware->device.value_or(net::DevicePort{});
        const auto known =
            std::ranges::find(selection.devices, port.address, &HostDevice::pci_address);
        if (known != selection.devices.end()) {
            known->port = known->port == port.number ? known->port : std::nullopt;
        } else if (port.is_mlx4()) {
            selection.devices.push_back(find_device("pci/" + port.address));
            selection.devices.back().port = port.number;
        }
    }
    if (selection.devices.empty()) {
        selection.devices = select_devices(name);
    }
    return selection;
}

bool is_outside(const GroupKey& key, const HostDevice& device,
                std::optional<std::uint16_t> partition) {
    constexpr std::uint16_t kPartitionBits = 0x7fff;
    if (device.port && key.port && *key.port != *device.port) {
        return true;
    }
    return partition &&
           ((GroupNamer().name(key).pkey.value_or(*partition) ^ *partition) & kPartitionBits) != 0;
}

FunctionChoice parse_function_choice(const std::string& word) {
    constexpr std::uint64_t kLastVf = 125;
    const auto number = parse_unsigned(word);
    if (word != "host" && (!number || *number > kLastVf)) {
        throw Error::bad_input("--vf takes a number from 0 to {} or 'host', not '{}'.", kLastVf,
                               word);
    }
    return {number ? std::optional(static_cast<std::uint32_t>(*number)) : std::nullopt};
}

void keep_groups_of(FunctionChoice function, const Card& card, GroupList& list) {
    if (function.vf >= card.vfs) {
        throw Error::bad_input("{} has no VF {}: it has {}.", list.device, function.vf.value_or(0),
                               count(card.vfs, "VF").text());
    }
    require_members("--vf", card, list);
    std::erase_if(list.groups, [&](const GroupEntry& group) {
        return std::ranges::none_of(list.members(group), [&function](const GroupMember& member) {
            return member.owner.vf == function.vf;
        });
    });
}

std::optional<std::string> caveat_for(const Card& card, const GroupList& list) {
    if (!list.complete) {
        return fmt::format(
            "Only the groups of {}'s network interfaces are listed: not those of verbs programs, "
            "and no members. {}",
            list.device, card.why_opaque());
    }
    if (list.missed != 0) {
        return fmt::format("The driver had no memory to record {} of {}, so this is incomplete.",
                           count(list.missed, "rule").text(), list.device);
    }
    if (list.interrupted) {
        return fmt::format("The table of {} kept changing, so a group may be missing.",
                           list.device);
    }
    if (lacks_members(list)) {
        return "Members are shown only with CAP_NET_ADMIN. Run this as root to see them.";
    }
    return std::nullopt;
}

// "mlx4_0: 400 groups, 155 spilled"
std::string list_heading(const GroupList& list, std::size_t top) {
    std::string heading =
        fmt::format("{}: {}", list.device, count(list.groups.size(), "group").text());
    for (const GroupState state : {GroupState::spilled, GroupState::deaf, GroupState::promiscuous,
                                   GroupState::not_granted}) {
        if (const auto number = std::ranges::count(list.groups, state, &GroupEntry::state)) {
            heading += fmt::format(", {} {}", number, to_string(state));
        }
    }
    return top < list.groups.size() ? fmt::format("{} (the fullest {} shown)", heading, top)
                                    : heading;
}

Record groups_report(const std::shared_ptr<const GroupListing>& listing) {
    const std::vector<GroupList>& lists = listing->lists;
    std::vector<std::pair<const GroupList*, const GroupEntry*>> all;
    std::vector<Record> sections;
    for (const GroupList& list : lists) {
        const auto row = [listing, &list](std::size_t i) {
            return group_row(list, list.groups[i], listing->namer, true);
        };
        const std::string& heading = listing->headings[sections.size()];
        sections.emplace_back().note(heading);
        sections.back().add_text("", Value::table(list.groups.size(), row));
        for (const GroupEntry& group : list.groups) {
            all.emplace_back(&list, &group);
        }
    }
    const auto row = [listing, all](std::size_t i) {
        return group_row(*all[i].first, *all[i].second, listing->namer, true);
    };
    return Record()
        .add_text("", Value::sections(sections))
        .add_json("groups", Value::table(all.size(), row))
        .add_json("complete", std::ranges::all_of(lists,
                                                  [](const GroupList& list) {
                                                      return list.complete && list.missed == 0;
                                                  }))
        .add_json("interrupted", std::ranges::any_of(lists, &GroupList::interrupted));
}

Outcome groups_main(const GroupsOptions& options, Console&) {
    const net::Network network = net::read_network();
    const Selection selection = select_ports(options.device, network);
    std::vector<HostDevice> devices = selection.devices;
    if ((options.pid || options.process) && std::ranges::any_of(devices, &HostDevice::is_mlx4)) {
        std::erase_if(devices, std::not_fn(&HostDevice::is_mlx4));
    }

    // Only a host knows whose a member is, and a card without VFs has no VF to ask for.
    if (options.function && !options.device) {
        const auto lacks = [&options](const HostDevice& device) {
            const Card card = read_card(device);
            return !device.is_mlx4() || card.virtual_function || options.function->vf >= card.vfs;
        };
        if (!std::ranges::all_of(devices, lacks)) {
            std::erase_if(devices, lacks);
        }
    }

    const auto listing = std::make_shared<GroupListing>();
    const net::Listeners listeners = net::read_listeners(network);
    listing->namer =
        GroupNamer(transformed(listeners.memberships, [](auto& each) { return each.first; }));
    std::vector<std::string> notes;
    if (const auto caveat = listeners.caveat()) {
        notes.push_back(*caveat);
    }
    for (const HostDevice& device : devices) {
        const Card card = read_card(device);
        GroupList& list = listing->lists.emplace_back(read_group_list(card, true));
        if (const auto caveat = caveat_for(card, list)) {
            remember(notes, *caveat, SIZE_MAX);
        }
        add_host_groups(list, card, network, listeners);
        std::erase_if(list.groups, [&](const GroupEntry& each) {
            return is_outside(each.key, device, selection.partition);
        });
        if (options.group) {
            std::erase_if(list.groups, [&](const GroupEntry& each) {
                return !options.group->matches(each.key);
            });
        }
        if (options.pid || options.process || options.interface || options.netns) {
            keep_groups_by_owner(options, card, list);
        }
        if (options.function) {
            keep_groups_of(*options.function, card, list);
        }
        listing->headings.push_back(list_heading(list, options.top));
        list.groups.resize(std::min(list.groups.size(), options.top));
    }
    return {ExitStatus::holds, groups_report(listing).notes(notes)};
}

}  // namespace

cli::Command groups_command() {
    cli::Command command(
        "groups", "list the groups, fullest first, and who is in them",
        "Lists each group with its fill, each member's QP with its process or kernel "
        "owner, and the sockets behind an interface's QP. Members need the mlx4-mcg driver and "
        "CAP_NET_ADMIN. On other drivers it lists "
        "only the groups of the device's network interfaces.");
    GroupsOptions& options = command.runs(groups_main);
    command.device(options.device);
    command.value(
        "--group", "ADDR", [&options](const std::string& word) { options.group.emplace(word); },
        "Only this MGID, IP multicast address or MAC.");
    command.integer("--pid", "PID", options.pid, 1, INT32_MAX,
                    "Only groups in which this process has a QP or a socket.");
    command.text("--process", "NAME", options.process, "The same for every process of this name.");
    command.text("--interface", "NAME", options.interface,
                 "Only groups that a socket has joined on this interface.");
    command.text("--netns", "NAME", options.netns,
                 "Only groups that a socket has joined in this network namespace.");
    command.value(
        "--vf", "N|host",
        [&options](const std::string& word) { options.function = parse_function_choice(word); },
        "Only groups in which this VF, or the host, has a QP.");
    command.integer("--top", "N", options.top, 1, INT32_MAX,
                    "Only the N fullest groups of each device.");
    command.examples = {
        {"groups --top 3", "See who fills the fullest groups."},
        {"groups --group 239.1.2.3", "See who has joined one group."},
        {"groups mlx4_0/1 --pid 4711", "See what a process has joined on one port."}};
    return command;
}

}  // namespace mcg
