// SPDX-License-Identifier: GPL-2.0-only
#include "mcgtool/doctor/lasting.hpp"

#include <fmt/format.h>

#include "mcg/driver_config.hpp"
#include "mcg/parameters.hpp"
#include "mcgtool/doctor/advice.hpp"

namespace mcg {
namespace {

std::string keep_command(const CardSize& size, unsigned value) {
    const bool per_card = find_parameter(size.name)->accepts(std::to_string(value));
    return fmt::format("'mcgtool config set {}{}'", per_card ? size.device.name() + " " : "",
                       size.setting(value));
}

std::optional<Finding> why_size_changes(const CardSize& size, bool is_configured) {
    const std::string apply = fmt::format("'{} {}'", kApplyCommand, size.device.name());
    if (size.awaits_reload() && size.next_reload != size.configured) {
        return Finding{
            "devlink-pending", Severity::warning,
            fmt::format("devlink holds {} for the card's next reload. It is not in force, and no "
                        "boot will have it.",
                        size.setting(size.next_reload)),
            fmt::format("To keep it, run {}. Then {} brings what is configured into force.",
                        keep_command(size, size.next_reload), apply)};
    }
    if (!size.differs()) {
        return std::nullopt;
    }
    if (size.asked != size.at_load) {
        return Finding{
            "devlink-not-lasting", Severity::warning,
            fmt::format("The card has {} only through devlink. The next boot will give it {}.",
                        size.setting(size.asked), size.configured),
            fmt::format("To keep it, run {}. To have the configured size now, run {}.",
                        keep_command(size, size.asked), apply)};
    }
    // An option given by hand is a choice. One in a file that is not in force is a fault.
    return Finding{
        "reload-needed", is_configured ? Severity::warning : Severity::info,
        fmt::format("The card has another {} than the next boot will give it.", size.name),
        is_configured ? fmt::format("Run {}. {}", apply, kReloadEffects)
                      : fmt::format("To keep it, run {}.", keep_command(size, size.asked))};
}

bool is_set_for(const CardSize& size, const std::vector<Assignment>& assignments) {
    for (const CardSetting& own : card_settings(assignments)) {
        if (own.address == size.device.pci_address && own.name == size.name) {
            return true;
        }
    }
    return last_assignment(assignments, size.name) != nullptr ||
           (size.name == kSizeParameter &&
            last_assignment(assignments, kStockSizeParameter) != nullptr);
}

}  // namespace

void check_sizes_last(const std::vector<CardSize>& sizes,
                      const std::vector<Assignment>& assignments, Findings& findings) {
    for (const CardSize& size : sizes) {
        // What only a load of the module can change has a finding of its own.
        auto finding = why_size_changes(size, is_set_for(size, assignments));
        if (!finding || (finding->id == "reload-needed" && !size.devlink_can_set())) {
            continue;
        }
        finding->topic = size.device.pci_address + size.name;
        findings.add(
            std::move(*finding)
                .seen_in({size.device.name(), 0,
                          fmt::format("{} is {} in force, {} in devlink and {} at boot", size.name,
                                      size.in_force, size.next_reload, size.configured)})
                .on(size.device.pci_address));
    }
}

void check_card_settings(const std::vector<Assignment>& assignments, Findings& findings) {
    for (const std::string& item : per_card_items(assignments)) {
        if (!parse_card_setting(item)) {
            Evidence evidence = evidence_of(*last_assignment(assignments, kPerCardParameter));
            evidence.text = item;
            findings.add(Finding{"bad-card-setting", Severity::warning,
                                 "The driver ignores this item of mcg_per_card.",
                                 "An item is a full PCI address in lower case, a slash, and then "
                                 "log_mcg_size=8..11 or log_num_mcg=8..17. 'mcgtool config set DEV "
                                 "NAME=VALUE' writes one."}
                             .seen_in(std::move(evidence)));
        }
    }
}

std::vector<CardSetting> stray_card_settings(const std::vector<Assignment>& assignments,
                                             const Sysfs& root) {
    std::vector<CardSetting> settings = card_settings(assignments);
    std::erase_if(settings, [&root](const CardSetting& setting) {
        return is_mlx4_function(setting.address, root);
    });
    return settings;
}

Finding no_such_card(const CardSetting& setting) {
    return Finding{"no-such-card", Severity::warning,
                   "A size is set for an address that has no card. A card that was moved, or "
                   "renumbered by a change of hardware, has lost its size.",
                   fmt::format("Set it for the card as it is now, and run "
                               "'mcgtool config unset pci/{}'.",
                               setting.address),
                   setting.address}
        .seen_in({kPerCardParameter, 0, setting.text()});
}

}  // namespace mcg
