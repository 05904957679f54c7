// SPDX-License-Identifier: GPL-2.0-only
// What the kernel, modprobe and the drivers log while the modules load and probe a card.
#include <utility>

#include "base/strings.hpp"
#include "diagnose/read/log_message.hpp"
#include "mcg/parameters.hpp"

namespace mcg {
namespace {

bool ignored_option(LogMessage& message) {
    message.complain(Trouble::unknown_option,
                     {{"MODULE", std::string(message.speaker ? message.speaker->module : "")},
                      {"OPTION", with_underscores(message.match[1])}});
    return true;
}

bool refuses_value(LogMessage& message, const std::string& name, const std::string& value) {
    if (find_parameter(name) == nullptr) {
        return false;
    }
    message.complain(Trouble::option_out_of_range, {{"OPTION", name}, {"VALUE", value}});
    return true;
}

bool bad_value(LogMessage& message) {
    return refuses_value(message, message.match[1] == "num_mac" ? "log_num_mac" : message.field(1),
                         message.field(2));
}

bool unreadable_value(LogMessage& message) {
    return refuses_value(message, with_underscores(message.match[2]), message.field(1));
}

bool bad_stock_size(LogMessage& message) {
    return refuses_value(message, kStockSizeParameter, message.field(1));
}

bool reset_value(LogMessage& message) {
    const auto range = ethernet_parameter_range(message.match[1]);
    if (range) {
        message.complain(Trouble::option_reset, {{"OPTION", message.field(1)},
                                                 {"LOWEST", std::to_string(range->first)},
                                                 {"HIGHEST", std::to_string(range->second)}});
    }
    return range.has_value();
}

bool ignored_item(LogMessage& message) {
    message.complain(Trouble::bad_card_setting, {{"ITEM", message.field(1)}});
    return true;
}

template <Trouble kTrouble>
bool firmware_limit(LogMessage& message) {
    message.complain(kTrouble, {{"LIMIT", message.field(1)}});
    return true;
}

// The errors of this probe so far are those of the first attempt.
bool fell_back(LogMessage& message) {
    const std::string_view why = message.match[1];
    message.card().errors = {};
    message.complain(contains(why, "memory") || contains(why, "mapped") ? Trouble::table_did_not_fit
                                                                        : Trouble::table_refused);
    return true;
}

// Only the options that the kernel ignored in this load come before its banner.
void forget_earlier_load(LogMessage& message) {
    for (auto& [address, card] : message.host.cards) {
        auto complaints = std::move(card.complaints);
        std::erase_if(complaints, [&message](const auto& each) {
            return each.first.trouble != Trouble::unknown_option ||
                   each.second.place < message.story.last_probe;
        });
        card = {.complaints = std::move(complaints), .live = std::move(card.live)};
    }
    message.host.interfaces.clear();
    message.host.provoked = 0;
    message.host.has_test_refusals = message.host.vf_was_removed = false;
}

bool banner(LogMessage& message) {
    if (message.match[1] == "core") {
        if (message.origin.boot_time) {
            forget_earlier_load(message);
        }
        message.story = {.last_probe = message.place};
    }
    std::string_view version = message.match[2];
    version.remove_suffix(version.ends_with('.') ? 1 : 0);  // the end of a sentence
    if (driver_of_version(version) == Driver::vendor || contains(version, "ofed") ||
        contains(version, "mlnx")) {
        message.speaker.reset();
        message.card_address.clear();
        message.complain(Trouble::vendor_driver);
    }
    return true;
}

// What went wrong before is not the cause of this probe's failure.
bool probe_begins(LogMessage& message) {
    message.card_address = message.field(1);
    CardFacts& card = message.card();
    if (card.live) {
        card = {.live = std::move(card.live)};
    } else if (card.errors.seen()) {
        message.complaints(Trouble::driver_error).add(std::exchange(card.errors, {}));
    }
    std::erase(message.story.resetting, message.card_address);
    message.story.links.clear();
    return true;
}

// The card's first errors give the cause.
bool probe_failed(LogMessage& message) {
    message.card_address = message.match[1].empty() ? message.card_address : message.field(1);
    std::vector<Evidence> cause = std::exchange(message.card().errors, {}).evidence;
    Sightings& lines =
        message.complaints(cause.empty() ? Trouble::probe_failed : Trouble::probe_failed_for_cause);
    cause.resize(std::min(cause.size(), kMostEvidence - 1));
    lines.evidence = together(std::move(lines.evidence), cause);
    message.add_to(lines);
    return true;
}

bool disabled_hardware(LogMessage& message) {
    message.card_address = message.field(1);
    return complaint_of<Trouble::card_disabled>(message);
}

bool rejected_module(LogMessage& message) {
    message.story.rejected_module = message.counts() ? message.evidence() : std::vector<Evidence>();
    message.complain(Trouble::some_unsigned_module);
    return true;
}

// The loader names the module that the kernel has just rejected, and often gives the reason.
bool uninserted_module(LogMessage& message) {
    const auto rejection = std::exchange(message.story.rejected_module, {});
    const std::string_view reason = message.match[2];
    if (!rejection.empty()) {
        message.card().complaints.erase({Trouble::some_unsigned_module});
    }
    if (!message.match[1].starts_with("mlx4")) {
        return true;
    }
    if (!rejection.empty() || reason.starts_with("Key") || reason.starts_with("Required")) {
        Sightings& lines = message.complaints(Trouble::unsigned_module);
        lines.evidence = together(std::move(lines.evidence), rejection);
        message.add_to(lines);
    } else if (!reason.empty()) {
        message.complain(Trouble::symbol_mismatch);
    }
    return true;
}

// That the first attempt failed is then no error, since the host has a driver.
bool loader_chose_stock(LogMessage& message) {
    for (const Trouble attempt : {Trouble::unsigned_module, Trouble::some_unsigned_module}) {
        message.card().complaints.erase({attempt});
    }
    return complaint_of<Trouble::stock_instead_of_ours>(message);
}

using enum LogRule::From;

constexpr LogRule kLoadingRules[] = {
    {R"([Uu]nknown parameter ['`"]? ?([\w#-]+))", mlx4, ignored_option},
    {R"(bad (\w+): ([\w-]+))", mlx4, bad_value},
    {R"(([^`' ]*)'? invalid for parameter \W*([\w-]+))", mlx4, unreadable_value},
    {R"(mlx4_log_num_mgm_entry_size \((-?\d+)\) not in legal range)", anyone, bad_stock_size},
    {R"(illegal module parameter (\w+))", mlx4, reset_value},
    {R"(ignoring mcg_per_card item '([^']*)')", mlx4, ignored_item},

    {R"(exceeds? the firmware.s (max_\w+) \d+; using)", anyone,
     firmware_limit<Trouble::size_stepped_down>},
    {R"(exceed the firmware.s (max_\w+) \d+; keep)", anyone,
     firmware_limit<Trouble::default_above_limit>},
    {R"(MCG table of \d+ bytes \([^)]*\) ([^;]*); falling back)", anyone, fell_back},
    {"log_num_mcg are ignored in DMFS", anyone, complaint_of<Trouble::dmfs_ignores_size>},
    {"Failed to map MCG context memory", not_another_driver, complaint_of<Trouble::icm_memory>},
    {R"(Failed to map \w+ context memory|Profile requires \w+ bytes; won.t fit)", mlx4,
     complaint_of<Trouble::icm_memory>},

    {R"(Mellanox ConnectX (core|InfiniBand|HCA Ethernet) driver v([\w.-]+))", anyone, banner},
    {R"(Initializing ([[:xdigit:]x]{4,8}:\w\w:\w\w\.\w))", mlx4, probe_begins},
    {R"(probe (?:of (\S+)|with driver mlx4_core) failed with error)", mlx4, probe_failed},
    {R"(Disabled Hardware is detected: mlx4_core(?:\S* @ (\S+))?)", anyone, disabled_hardware},

    {"disagrees about version of symbol mlx4_", anyone, complaint_of<Trouble::symbol_mismatch>},
    {"disagrees about version of symbol|Unknown symbol|no symbol version for|version magic", mlx4,
     complaint_of<Trouble::symbol_mismatch>},
    {R"(Loading of [\w ]+ is rejected)", anyone, rejected_module},
    {"unsigned module loading is restricted", anyone, rejected_module},
    {"mlx4-mcg: loaded the stock mlx4_core instead:", anyone, loader_chose_stock},
    {R"((?:Failed|could|Error) (?:to |not )?insert(?:ing)? (?:module )?)"
     R"(\W*(?:\S*/)?([\w-]+)[\w.]*(?:\W* \(\S+\))?\W*)"
     R"((Key was rejected|Required key not|Exec format error|Invalid module format|Unknown symbol)?)",
     anyone, uninserted_module},
};

}  // namespace

std::span<const LogRule> rules_for_loading() {
    return kLoadingRules;
}

}  // namespace mcg
