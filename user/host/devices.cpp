// SPDX-License-Identifier: GPL-2.0-only
#include "host/devices.hpp"

#include <net/if_arp.h>

#include <algorithm>
#include <cctype>
#include <set>

#include "base/error.hpp"
#include "base/regex.hpp"
#include "base/strings.hpp"
#include "host/kernel_arguments.hpp"

namespace mcg {
namespace {

using Devices = std::vector<HostDevice>;

std::string verbs_directory(const std::string& name) {
    return "/sys/class/infiniband/" + name;
}

std::string names_of(const Devices& devices) {
    return join(transformed(devices, &HostDevice::name), ", ");
}

Error no_driver_for(const Devices& cards, const Sysfs& sysfs) {
    return {ErrorKind::unavailable,
            fmt::format("no driver runs {}. {}", names_of(cards),
                        sysfs.exists("/sys/module/mlx4_core")
                            ? "mlx4_core is loaded, but failed on it or was unbound: run "
                              "'mcgtool doctor'."
                            : "mlx4_core is not loaded: run 'modprobe mlx4_ib', and "
                              "'mcgtool doctor' if that fails.")};
}

Devices at_least_one_device(const Sysfs& sysfs) {
    Devices devices = list_devices(sysfs);
    if (devices.empty()) {
        const Devices unbound = unbound_cards(sysfs);
        throw unbound.empty() ? Error::unavailable(
                                    "no RDMA device and no mlx4 card found. For another kind "
                                    "of device, load its driver.")
                              : no_driver_for(unbound, sysfs);
    }
    return devices;
}

std::optional<HostDevice> device_with(const Devices& devices, std::string HostDevice::*member,
                                      const std::string& value) {
    const auto found = std::ranges::find(devices, value, member);
    return value.empty() || found == devices.end() ? std::nullopt : std::optional(*found);
}

std::optional<HostDevice> device_at(const Devices& devices, std::string_view address) {
    return device_with(devices, &HostDevice::pci_address, pci_address_in(address).value_or(""));
}

std::optional<HostDevice> device_under_netdev(const Devices& devices, const std::string& netdev,
                                              const Sysfs& sysfs, int depth = 0) {
    const std::string directory = "/sys/class/net/" + netdev;
    const std::string parent = sysfs.link_name(directory + "/device");
    if (auto device = device_with(devices, &HostDevice::pci_address, parent)) {
        device->port = sysfs.number(directory + "/dev_port").value_or(0) + 1;
        return device;
    }
    for (HostDevice device : devices) {
        if (sysfs.text(verbs_directory(device.verbs_name) + "/ports/1/gid_attrs/ndevs/0") ==
            netdev) {
            device.port = 1;
            return device;
        }
    }
    // A VLAN has one lower device. A bond has several, and so names no one port.
    std::vector<std::string> lower = sysfs.names_in(directory);
    std::erase_if(lower, [](const std::string& name) { return !name.starts_with("lower_"); });
    if (lower.size() == 1 && depth < 8) {
        return device_under_netdev(devices, lower[0].substr(lower[0].find('_') + 1), sysfs,
                                   depth + 1);
    }
    // An IPoIB partition knows its parent only by index.
    if (sysfs.number(directory + "/type") == ARPHRD_INFINIBAND && depth == 0) {
        const auto parent_index = sysfs.number(directory + "/iflink");
        for (const std::string& name : sysfs.names_in("/sys/class/net")) {
            if (sysfs.number("/sys/class/net/" + name + "/ifindex") == parent_index) {
                return device_under_netdev(devices, name, sysfs, depth + 1);
            }
        }
    }
    return std::nullopt;
}

std::uint8_t checked_port(const HostDevice& device, const std::string& text, const Sysfs& sysfs) {
    const auto port = parse_unsigned(text);
    std::vector<std::string> ports = {"1", "2"};  // all that an mlx4 card can have
    if (!device.verbs_name.empty()) {
        ports = sysfs.names_in(verbs_directory(device.verbs_name) + "/ports");
    }
    if (!port || !includes(ports, std::to_string(*port))) {
        throw Error::bad_input("{} has no port '{}'. Its ports are: {}.", device.name(), text,
                               join(ports, ", "));
    }
    return static_cast<std::uint8_t>(*port);
}

}  // namespace

bool is_mlx4_part(std::uint64_t id) {
    return (id >= 0x1002 && id <= 0x1010) || (id >= 0x6340 && id <= 0x676e);
}

bool is_mlx4_function(const std::string& pci_address, const Sysfs& sysfs) {
    const std::string function = "/sys/bus/pci/devices/" + pci_address;
    return sysfs.text(function + "/vendor") == "0x15b3" &&
           is_mlx4_part(kernel_integer(sysfs.text(function + "/device").value_or("")).value_or(0));
}

std::optional<std::string> pci_address_in(std::string_view text) {
    // lspci leaves out the domain.
    static const Regex form(
        "^(?:pci/)?([[:xdigit:]]{4,8}:)?([[:xdigit:]]{2}:[01][[:xdigit:]][.][0-7])$");
    const auto parts = form.find(text);
    if (!parts) {
        return std::nullopt;
    }
    std::string address =
        fmt::format("{}{}", parts->at(1).empty() ? "0000:" : parts->at(1), parts->at(2));
    for (char& c : address) {
        c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    }
    return address;
}

std::vector<HostDevice> unbound_cards(const Sysfs& sysfs) {
    Devices cards;
    for (const std::string& address : sysfs.names_in("/sys/bus/pci/devices")) {
        const std::string function = "/sys/bus/pci/devices/" + address;
        if (is_mlx4_function(address, sysfs) && !sysfs.exists(function + "/driver") &&
            !sysfs.exists(function + "/physfn") &&
            sysfs.text(function + "/driver_override").value_or("(null)") == "(null)") {
            cards.push_back({"", address});
        }
    }
    return cards;
}

std::vector<std::string> interfaces_on(const HostDevice& card, const Sysfs& sysfs) {
    std::vector<std::string> names = sysfs.names_in("/sys/class/net");
    std::erase_if(
        names, [&](const std::string& name) { return !device_under_netdev({card}, name, sysfs); });
    std::set<std::string> seen(names.begin(), names.end());
    constexpr std::string_view kUpper = "upper_";
    for (std::size_t i = 0; i < names.size(); ++i) {
        for (const std::string& link : sysfs.names_in("/sys/class/net/" + names[i])) {
            if (link.starts_with(kUpper) && seen.insert(link.substr(kUpper.size())).second) {
                names.push_back(link.substr(kUpper.size()));
            }
        }
    }
    return names;
}

std::vector<HostDevice> list_devices(const Sysfs& sysfs) {
    Devices devices;
    for (const std::string& name : sysfs.names_in(verbs_directory(""))) {
        const std::string parent = sysfs.link_name(verbs_directory(name) + "/device");
        const std::string function = "/sys/bus/pci/devices/" + parent;
        if (!parent.empty() && sysfs.exists(function)) {
            devices.push_back({name, parent, sysfs.link_name(function + "/driver")});
        } else {
            devices.push_back({name});
        }
    }
    for (const std::string& name : sysfs.names_in("/sys/bus/pci/drivers/mlx4_core")) {
        if (contains(name, ":") && !device_with(devices, &HostDevice::pci_address, name)) {
            devices.push_back({"", name, "mlx4_core"});
        }
    }
    return devices;
}

HostDevice find_device(const std::optional<std::string>& name, const Sysfs& sysfs) {
    const Devices devices = at_least_one_device(sysfs);
    if (!name) {
        if (devices.size() > 1) {
            throw Error::bad_input("there are several devices. Name one: {}.", names_of(devices));
        }
        return devices.front();
    }
    const bool by_address = name->starts_with("pci/");
    const std::string rest = name->substr(by_address ? 4 : 0);
    const std::size_t slash = rest.find('/');
    const std::string base = rest.substr(0, slash);

    auto device = device_at(devices, base);
    if (!device && !by_address) {
        device = device_with(devices, &HostDevice::verbs_name, base);
    }
    if (!device && !by_address && !base.empty()) {
        device = device_under_netdev(devices, base, sysfs);
    }
    if (!device) {
        if (const auto unbound = device_at(unbound_cards(sysfs), base)) {
            throw no_driver_for({*unbound}, sysfs);
        }
        throw Error::unavailable("no RDMA device matches '{}'. This host has: {}.", *name,
                                 names_of(devices));
    }
    if (slash != std::string::npos) {
        device->port = checked_port(*device, rest.substr(slash + 1), sysfs);
    }
    return *device;
}

HostDevice find_verbs_device(const std::optional<std::string>& name, const Sysfs& sysfs) {
    HostDevice device = find_device(name, sysfs);
    if (device.verbs_name.empty()) {
        throw Error::unavailable("{} has no verbs device. Load its driver: modprobe mlx4_ib",
                                 device.name());
    }
    return device;
}

std::vector<HostDevice> select_devices(const std::optional<std::string>& name, const Sysfs& sysfs) {
    return name ? Devices{find_device(name, sysfs)} : at_least_one_device(sysfs);
}

VerbsContext open_verbs_device(const std::string& name) {
    int count = 0;
    const std::unique_ptr<ibv_device*, void (*)(ibv_device**)> list(ibv_get_device_list(&count),
                                                                    ibv_free_device_list);
    if (!list) {
        throw call_failed(ErrorKind::unavailable, "ibv_get_device_list", errno,
                          "Load the kernel's verbs interface: modprobe ib_uverbs");
    }
    for (int i = 0; i < count; ++i) {
        if (ibv_get_device_name(list.get()[i]) != name) {
            continue;
        }
        VerbsContext context(ibv_open_device(list.get()[i]), ibv_close_device);
        if (!context) {
            throw call_failed(ErrorKind::unavailable, fmt::format("ibv_open_device({})", name),
                              errno, "Check that you may read and write /dev/infiniband/uverbs*.");
        }
        return context;
    }
    throw Error::unavailable(
        "ibv_get_device_list does not list {}. Load ib_uverbs, install the package "
        "ibverbs-providers, and check that /dev/infiniband is there.",
        name);
}

std::vector<HostDevice> select_even_unbound(const std::optional<std::string>& name,
                                            const Sysfs& sysfs) {
    const Devices unbound = unbound_cards(sysfs);
    if (const auto named = device_at(unbound, name.value_or(""))) {
        return {*named};
    }
    if (name || unbound.empty()) {
        return select_devices(name, sysfs);
    }
    Devices devices = list_devices(sysfs);
    devices.insert(devices.end(), unbound.begin(), unbound.end());
    return devices;
}

}  // namespace mcg
