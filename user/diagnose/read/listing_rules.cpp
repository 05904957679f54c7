// SPDX-License-Identifier: GPL-2.0-only
// What ibv_devinfo, ibstat, ibstatus, rdma, lsmod, ip and programs print about a host.
#include <algorithm>

#include "base/strings.hpp"
#include "diagnose/read/log_message.hpp"

namespace mcg {
namespace {

// A device that is listed again, by another program or at a later time, is the same device.
ListedDevice& begin_device(LogMessage& message, const std::optional<std::string>& name) {
    std::vector<ListedDevice>& all = message.host.listed;
    if (const auto known = std::ranges::find(all, name, &ListedDevice::name);
        name && known != all.end()) {
        std::rotate(known, known + 1, all.end());
    } else if (all.empty() || message.budget.take()) {
        all.push_back({name});
    }
    message.story.lists_device = true;
    message.story.listed_port = 0;
    return all.back();
}

ListedDevice& listed_device(LogMessage& message) {
    return message.story.lists_device ? message.host.listed.back() : begin_device(message, {});
}

bool device_name(LogMessage& message) {
    begin_device(message, message.field(1));
    return true;
}

bool devinfo_name(LogMessage& message) {
    ListedDevice& device = begin_device(message, message.field(1));
    if (!device.qps_per_group) {
        device.of_limits = message.evidence().front();
    }
    return true;
}

template <std::optional<std::uint64_t> ListedDevice::*kFigure>
bool device_figure(LogMessage& message) {
    // Output that went through grep has no names, so a repeated field also starts a device.
    ListedDevice& last = listed_device(message);
    ListedDevice& device = !last.name && last.*kFigure ? begin_device(message, {}) : last;
    device.*kFigure = parse_unsigned(message.match[1]);
    if (kFigure != &ListedDevice::part_id) {
        device.of_limits = message.evidence().front();
    }
    return true;
}

// ibstat gives the PCI device ID, as in MT4099.
bool device_type(LogMessage& message) {
    listed_device(message).part_id = parse_unsigned(message.match[1]);
    return true;
}

bool port_number(LogMessage& message) {
    if (!message.speaker) {
        message.story.listed_port = parse_unsigned(message.match[1]).value_or(0);
    }
    return !message.speaker;
}

void set_state(LogMessage& message, std::string_view word) {
    const PortState state = word == "Down" || word == "DOWN"           ? PortState::down
                            : word == "Initializing" || word == "INIT" ? PortState::initializing
                                                                       : PortState::up;
    listed_device(message).ports[message.story.listed_port] = {state, message.evidence().front()};
}

// systemctl and others have such a state too.
bool ibstat_state(LogMessage& message) {
    if (message.story.listed_port != 0) {
        set_state(message, message.match[1]);
    }
    return message.story.listed_port != 0;
}

bool verbs_state(LogMessage& message) {
    set_state(message, message.match[1]);
    return true;
}

bool device_and_port(LogMessage& message) {
    begin_device(message, message.field(1));
    message.story.listed_port = parse_unsigned(message.match[2]).value_or(0);
    if (message.match.size() > 3) {
        set_state(message, message.match[3]);
    }
    return true;
}

// A later listing may show that the trouble is over.
bool core_in_lsmod(LogMessage& message) {
    message.card().complaints.erase({Trouble::core_alone});
    if (message.match[1] == "0") {
        message.complain(Trouble::core_alone);
    }
    return true;
}

using enum LogRule::From;

constexpr LogRule kListingRules[] = {
    {R"(hca_id: (\w+))", anyone, devinfo_name},
    {R"(vendor_part_id: (\d+))", anyone, device_figure<&ListedDevice::part_id>},
    {R"(max_mcast_grp: (\d+))", anyone, device_figure<&ListedDevice::groups>},
    {R"(max_mcast_qp_attach: (\d+))", anyone, device_figure<&ListedDevice::qps_per_group>},
    {R"(\bport: ([12])\b)", anyone, port_number},
    {R"(state: PORT_(DOWN|INIT|ARMED|ACTIVE))", anyone, verbs_state},

    {R"(\bCA type: MT(\d+))", anyone, device_type},
    {R"(\bCA:? '?([a-z]\w*\d\w*)\b)", anyone, device_name},
    {R"(\bPort ([12]):)", anyone, port_number},
    {R"(\bState: (Down|Initializing|Armed|Active))", anyone, ibstat_state},

    {R"(Infiniband device '(\w+)' port ([12]) status)", anyone, device_and_port},
    {R"(state: [1-4]: (DOWN|INIT|ARMED|ACTIVE))", anyone, verbs_state},
    {R"(((?:mlx|ibp|roce)\w+)/([12]):? (?:subnet_prefix [\w: ]*?)?state (DOWN|INIT|ARMED|ACTIVE) physical_state)",
     anyone, device_and_port},

    {R"(mlx4_core \d+ (\d+)\b)", anyone, core_in_lsmod},
    {R"(mlx4\S* cannot list devices, is ib_uverbs loaded)", anyone,
     complaint_of<Trouble::verbs_missing>},
    // An interface's name starts the output of ifconfig, which is not the driver speaking.
    {R"(flags=\d+<|<[A-Z_-]+[,>])", mlx4, no_news},
    {R"(Content-Transfer-Encoding: quoted-printable)", anyone,
     complaint_of<Trouble::encoded_input>},
};

}  // namespace

std::span<const LogRule> rules_for_listings() {
    return kListingRules;
}

}  // namespace mcg
