// SPDX-License-Identifier: GPL-2.0-only
#include "mcg/sources.hpp"

#include "base/error.hpp"
#include "mcg/family.hpp"
#include "mcg/parameters.hpp"
#include "mlx4_mcg_size.h"

namespace mcg {
namespace {

Card card_in_sysfs(const HostDevice& device, const Sysfs& sysfs) {
    Card card{.device = device, .up = is_up(device, sysfs)};
    if (!device.is_mlx4()) {
        return card;
    }
    const std::string function = "/sys/bus/pci/devices/" + device.pci_address;
    const auto figure = [&](const char* name) {
        const auto number = sysfs.number(function + "/mcg/" + name);
        return number == 0U ? std::nullopt : number;  // a limit that the firmware left unset
    };
    card.driver = loaded_driver(sysfs);
    if (card.driver != Driver::vendor) {
        card.stock_parameter = loaded_parameter(kStockSizeParameter, sysfs);
    }
    // In a virtual machine there is no physfn link, but the PCI ID still tells.
    const auto id = sysfs.text(function + "/device");
    card.virtual_function = sysfs.exists(function + "/physfn") || id == "0x1002" || id == "0x1004";
    card.is_pro = id == "0x1007";
    card.vfs = static_cast<std::uint32_t>(sysfs.number(function + "/sriov_numvfs").value_or(0));
    if (const auto mode = sysfs.text(function + "/mcg/steering_mode"); mode != "unknown") {
        card.steering_mode = mode;
    }
    card.mcg_entry_size = figure("mcg_entry_size");
    card.num_qp_per_mcg = figure("num_qp_per_mcg");
    card.max_qp_per_mcg = figure("max_qp_per_mcg");
    card.max_mcgs = figure("max_mcgs");
    card.num_entries = figure("num_entries");
    card.icm_bytes = figure("icm_bytes");
    return card;
}

// Absent with no verbs device, or no permission to open it.
std::optional<VerbsLimits> query_verbs_limits(const std::string& verbs_name) {
    try {
        const VerbsContext context = open_verbs_device(verbs_name);
        if (ibv_device_attr limits{}; ibv_query_device(context.get(), &limits) == 0) {
            return VerbsLimits{static_cast<std::uint64_t>(limits.max_mcast_qp_attach),
                               static_cast<std::uint64_t>(limits.max_mcast_grp)};
        }
    } catch (const Error&) {
    }
    return std::nullopt;
}

// The stock driver shows nothing but its parameter, and a request for DMFS can fall back silently.
void infer_stock_table(Card& card) {
    constexpr std::uint64_t kDmfsEntries = 1 << 17;
    const bool asked_for_dmfs = card.stock_parameter.value_or(1) <= 0;
    if (asked_for_dmfs && card.advertised_groups == kDmfsEntries) {
        card.steering_mode = "DMFS";
        return;
    }
    auto size = log_size_of_qps(card.num_qp_per_mcg.value_or(0));
    if (!card.num_qp_per_mcg && !card.virtual_function && card.stock_parameter) {
        size = requested_log_size(std::nullopt, card.stock_parameter);
    }
    if (size && !card.virtual_function) {
        card.mcg_entry_size = 1U << *size;
        card.num_qp_per_mcg = mlx4_mcg_qps_per_group(*size);
        card.num_entries = card.advertised_groups;
        if (card.num_entries) {
            card.icm_bytes = *card.num_entries << *size;
        }
    }
}

}  // namespace

bool is_up(const HostDevice& device, const Sysfs& sysfs) {
    if (!device.is_mlx4()) {
        return !device.is_unbound();
    }
    // Every build of the driver has a port's file for just as long as the card is up.
    const std::string function = "/sys/bus/pci/devices/" + device.pci_address;
    return sysfs.text(function + "/mcg/steering_mode") != "unknown" &&
           (!device.verbs_name.empty() || sysfs.exists(function + "/mlx4_port1"));
}

Driver loaded_driver(const Sysfs& sysfs) {
    if (!sysfs.exists("/sys/module/mlx4_core")) {
        return Driver::other;
    }
    if (sysfs.exists("/sys/module/mlx4_core/parameters/log_mcg_size")) {
        return Driver::ours;
    }
    return driver_of_version(sysfs.text("/sys/module/mlx4_core/version").value_or(""));
}

std::optional<int> loaded_parameter(const std::string& name, const Sysfs& sysfs) {
    const auto text = sysfs.text("/sys/module/mlx4_core/parameters/" + name);
    return text ? find_parameter(name)->number(text) : std::nullopt;
}

Card with_inferences(Card card, std::optional<VerbsLimits> verbs) {
    card.advertised_groups = verbs ? verbs->groups : card.num_entries;
    // A VF is not told the size of its host's table.
    if (card.advertised_groups == 0U && card.virtual_function) {
        card.advertised_groups.reset();
    }
    if (verbs && !card.num_qp_per_mcg) {
        card.num_qp_per_mcg = verbs->qps_per_group;
    }
    if (card.driver == Driver::stock) {
        infer_stock_table(card);
    }
    return card;
}

Card read_card(const HostDevice& device, const Sysfs& sysfs) {
    Card card = card_in_sysfs(device, sysfs);
    if (sysfs.is_host() && card.driver == Driver::ours) {
        read_summary(card);
    }
    const bool must_ask_verbs = sysfs.is_host() && !device.verbs_name.empty() &&
                                (!card.num_qp_per_mcg || !card.num_entries);
    return with_inferences(card,
                           must_ask_verbs ? query_verbs_limits(device.verbs_name) : std::nullopt);
}

std::vector<Card> read_mlx4_cards(const Sysfs& sysfs) {
    std::vector<Card> cards;
    for (const HostDevice& device : list_devices(sysfs)) {
        if (device.is_mlx4()) {
            cards.push_back(read_card(device, sysfs));
        }
    }
    return cards;
}

}  // namespace mcg
