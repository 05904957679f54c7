// SPDX-License-Identifier: GPL-2.0-only
#include "mcg/card_sizes.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/regex.hpp"
#include "base/strings.hpp"
#include "mcg/devlink.hpp"
#include "mcg/parameters.hpp"
#include "mlx4_mcg_size.h"

namespace mcg {
namespace {

std::vector<Assignment> loaded_size_options(const Sysfs& root) {
    std::vector<Assignment> options;
    for (const std::string name :
         {kSizeParameter, kEntriesParameter, kStockSizeParameter, kPerCardParameter}) {
        if (const auto value = root.text("/sys/module/mlx4_core/parameters/" + name)) {
            options.push_back({{name, value}});
        }
    }
    return options;
}

}  // namespace

std::string CardSetting::text() const {
    return fmt::format("{}/{}={}", address, name, value);
}

std::vector<std::string> per_card_items(const std::vector<Assignment>& assignments) {
    const Assignment* last = last_assignment(assignments, kPerCardParameter);
    const std::string list = last != nullptr ? last->argument.value.value_or("") : "";
    const auto items = split(list, ",");
    return {items.begin(), items.end()};
}

std::optional<CardSetting> parse_card_setting(const std::string& item) {
    static const Regex form(R"(^([^/]+)/((log_mcg_size|log_num_mcg)=(.*))$)");
    constexpr std::size_t kLongestSetting = 31;  // as in kernel/params.c
    const auto parts = form.find(item);
    if (!parts || pci_address_in(parts->at(1)) != parts->at(1) ||
        parts->at(2).size() > kLongestSetting ||
        !find_parameter(parts->at(3))->accepts(std::string(parts->at(4)))) {
        return std::nullopt;
    }
    return CardSetting{std::string(parts->at(1)), std::string(parts->at(3)),
                       static_cast<unsigned>(kernel_integer(parts->at(4)).value_or(0))};
}

std::vector<CardSetting> card_settings(const std::vector<Assignment>& assignments) {
    std::vector<CardSetting> settings;
    for (const std::string& item : per_card_items(assignments)) {
        if (const auto setting = parse_card_setting(item)) {
            std::erase_if(settings, [&setting](const CardSetting& earlier) {
                return earlier.address == setting->address && earlier.name == setting->name;
            });
            settings.push_back(*setting);
        }
    }
    return settings;
}

bool CardSize::devlink_can_set() const {
    return find_parameter(name)->accepts(std::to_string(configured));
}

std::string CardSize::setting(unsigned value) const {
    return name == kSizeParameter ? size_setting(value) : fmt::format("{}={}", name, value);
}

unsigned size_under(const std::vector<Assignment>& options, const std::string& address,
                    const std::string& name) {
    for (const CardSetting& own : card_settings(options)) {
        if (own.address == address && own.name == name) {
            return own.value;
        }
    }
    if (const int common = effective_number(options, name).value_or(0); common > 0) {
        return common;
    }
    // A card that is asked for DMFS and cannot do it has the stock size.
    return name == kEntriesParameter
               ? MLX4_MCG_STOCK_LOG_NUM
               : requested_log_size(std::nullopt, effective_number(options, kStockSizeParameter))
                     .value_or(MLX4_MCG_STOCK_LOG_SIZE);
}

std::vector<CardSize> sizes_of(const Card& card, const std::vector<Assignment>& configured,
                               const Sysfs& root) {
    std::vector<CardSize> sizes;
    if (card.driver != Driver::ours || !card.is_tunable() || !card.up || card.unanswered) {
        return sizes;
    }
    const std::string& address = card.device.pci_address;
    const std::vector<Assignment> loaded = loaded_size_options(root);
    const auto add = [&](const std::string& name, std::optional<unsigned> request,
                         std::optional<unsigned> in_force) {
        if (!in_force) {
            return;
        }
        const unsigned at_load = size_under(loaded, address, name);
        const unsigned asked = request.value_or(at_load);
        const auto next = root.is_host() ? devlink_value(address, name) : std::nullopt;
        sizes.push_back({card.device, name, size_under(configured, address, name), at_load, asked,
                         *in_force, next.value_or(asked)});
    };
    add(kSizeParameter, card.asked_log_size, card.log_size());
    add(kEntriesParameter, card.asked_log_num, card.log_num());
    return sizes;
}

std::vector<CardSize> sizes_of(const std::vector<Card>& cards,
                               const std::vector<Assignment>& configured, const Sysfs& root) {
    std::vector<CardSize> all;
    for (const Card& card : cards) {
        std::ranges::move(sizes_of(card, configured, root), std::back_inserter(all));
    }
    return all;
}

}  // namespace mcg
