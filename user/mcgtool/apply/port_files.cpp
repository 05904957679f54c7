// SPDX-License-Identifier: GPL-2.0-only
#include "mcgtool/apply/port_files.hpp"

#include <fmt/format.h>

#include "base/strings.hpp"
#include "host/kernel_file.hpp"

namespace mcg {
namespace {

// The verbs device may have another name after a reload.
std::string port_file_path(const std::string& address, const std::string& name,
                           const Sysfs& sysfs) {
    const std::string function = "/sys/bus/pci/devices/" + address;
    const auto verbs = name.starts_with("iov/") ? sysfs.names_in(function + "/infiniband")
                                                : std::vector<std::string>();
    return verbs.empty() ? function + "/" + name
                         : fmt::format("{}/infiniband/{}/{}", function, verbs.front(), name);
}

// A port that senses its type reads "auto (ib)".
std::optional<std::string> first_word(const std::string& path, const Sysfs& sysfs) {
    const auto text = sysfs.text(path);
    return text ? std::optional(text->substr(0, text->find(' '))) : std::nullopt;
}

}  // namespace

std::vector<PortFile> read_port_files(const std::string& address, const CardUsers& users,
                                      const Sysfs& sysfs) {
    std::vector<PortFile> files;
    const auto save = [&](const std::string& name, std::optional<unsigned> restricts = {}) {
        const auto value = first_word(port_file_path(address, name, sysfs), sysfs);
        // A VF starts with its first P_Key and no other.
        if (value && (value != "none" || name.ends_with("/0"))) {
            files.push_back({name, *value, restricts});
        }
    };
    std::vector<unsigned> infiniband_ports;
    for (const unsigned port : {1, 2}) {
        const std::string name = fmt::format("mlx4_port{}", port);
        save(name);
        if (contains(sysfs.text(port_file_path(address, name, sysfs)).value_or(""), "ib")) {
            infiniband_ports.push_back(port);
        }
    }
    for (const unsigned port : infiniband_ports) {
        save(fmt::format("mlx4_port{}_mtu", port));
    }
    for (const CardUsers::VirtualFunction& vf : users.virtual_functions) {
        for (const unsigned port : infiniband_ports) {
            // mlx4_ib makes this name up. It is the VF's address only on most hosts.
            const std::string own = fmt::format("iov/{:.8}{:02}.{}/ports/{}/", address,
                                                (vf.number + 1) / 8, (vf.number + 1) % 8, port);
            const std::string keys = own + "pkey_idx/";
            for (const std::string& index : sysfs.names_in(port_file_path(address, keys, sysfs))) {
                save(keys + index, vf.number);
            }
            save(own + "enable_smi_admin", vf.number);
            if (const auto gid = sysfs.number(port_file_path(address, own + "gid_idx/0", sysfs))) {
                save(fmt::format("iov/ports/{}/admin_guids/{}", port, *gid));
            }
        }
    }
    return files;
}

int restore_port_file(const std::string& address, const PortFile& file, const Sysfs& sysfs) {
    const std::string path = port_file_path(address, file.name, sysfs);
    return first_word(path, sysfs) == file.value ? 0
                                                 : write_kernel_file(sysfs.path(path), file.value);
}

}  // namespace mcg
