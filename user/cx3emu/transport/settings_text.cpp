// SPDX-License-Identifier: GPL-2.0-only
#include "cx3emu/transport/settings_text.hpp"

#include <fmt/format.h>
#include <netinet/ether.h>

#include <bit>
#include <charconv>

#include "cx3emu/firmware/firmware.hpp"

namespace cx3 {
namespace {

struct Assignment {
    std::string_view key;
    std::string_view value;

    [[noreturn]] void refuse(std::string_view expected) const {
        throw BadRequest(fmt::format("{} must be {}, not {}", key, expected, quoted(value)));
    }

    uint64_t number() const { return parse_number(key, value); }

    unsigned at_most(unsigned highest) const {
        if (number() > highest) {
            refuse(fmt::format("at most {}", highest));
        }
        return static_cast<unsigned>(number());
    }

    uint64_t power_of_two() const {
        const uint64_t limit = number();
        // The firmware reports the log, where 0 means unset.
        if ((limit != 0 && !std::has_single_bit(limit)) || limit == 1 || limit > 1 << 30) {
            refuse("0 or a power of two from 2 to 2^30");
        }
        return limit;
    }

    bool is(std::string_view yes, std::string_view no) const {
        if (value != yes && value != no) {
            refuse(fmt::format("{} or {}", yes, no));
        }
        return value == yes;
    }

    std::vector<std::string_view> parts(size_t least, size_t most, std::string_view form) const {
        auto found = split(value, ":");
        if (found.size() < least || found.size() > most) {
            refuse(form);
        }
        return found;
    }
};

uint64_t parse_hash(const Assignment& given) {
    if (given.value == "random" || given.value == "collide") {
        return given.value == "random" ? 0 : 1;
    }
    if (given.value.empty() || given.value[0] < '1' || given.value[0] > '9') {
        given.refuse("random, collide or a number of heads");
    }
    return given.number();
}

void arm_command_fault(Faults& faults, const Assignment& given) {
    const bool takes_count = given.key == "fail_cmd";
    const auto parts =
        takes_count ? given.parts(2, 3, "NAME:N[:COUNT]") : given.parts(2, 2, "NAME:N");
    const auto opcode = parts[0] == "ANY" ? Faults::kAnyCommand : opcode_named(parts[0]);
    if (!opcode) {
        throw BadRequest(fmt::format("{}: no command is named {}", given.key, quoted(parts[0])));
    }
    const uint64_t n = parse_number(given.key, parts[1]);
    CommandFaults& command = faults.commands[*opcode];
    if (takes_count) {
        command.fail = Trigger::nth(n, parts.size() > 2 ? parse_number(given.key, parts[2]) : 1);
    } else if (given.key == "fail_every") {
        command.fail_every = Trigger::every(n);
    } else {
        command.time_out = Trigger::nth(n);
    }
}

void arm_corruption(Faults& faults, const Assignment& given) {
    constexpr std::string_view kForm = "N[:payload|:header|:length]";
    const auto parts = given.parts(1, 2, kForm);
    const std::string_view how = parts.size() > 1 ? parts[1] : "payload";
    if (how != "payload" && how != "header" && how != "length") {
        given.refuse(kForm);
    }
    faults.corrupt_completion = Trigger::nth(parse_number(given.key, parts[0]));
    faults.corruption = how == "payload"  ? Corruption::kLastByte
                        : how == "header" ? Corruption::kFirstByte
                                          : Corruption::kLength;
}

void assign(Settings& settings, const Assignment& given) {
    const std::string_view key = given.key;
    Faults& faults = settings.faults;
    if (key == "max_qp_per_mcg") {
        settings.max_qp_per_mcg = given.power_of_two();
    } else if (key == "max_mcgs") {
        settings.max_mcgs = given.power_of_two();
    } else if (key == "max_icm_bytes") {
        settings.max_icm_bytes = given.number();
    } else if (key == "max_mcg_table_bytes") {
        settings.max_mcg_table_bytes = given.number();
    } else if (key == "max_flows") {
        settings.max_flows = given.number();
    } else if (key == "hash") {
        settings.hash_heads = parse_hash(given);
    } else if (key == "port_type") {
        settings.ethernet = given.is("eth", "ib");
    } else if (key == "port_state") {
        settings.ports_start_active = given.is("active", "init");
    } else if (key == "dmfs") {
        settings.dmfs = given.is("1", "0");
    } else if (key == "steering") {
        settings.a0_steering = given.is("a0", "b0");
    } else if (key == "vfs") {
        settings.vfs = given.at_most(limits::kVirtualFunctions);
    } else if (key == "multicast_filter") {
        settings.inert_multicast_filter = given.is("inert", "exact");
    } else if (key == "drop_deliveries") {
        settings.drop_deliveries = given.is("1", "0");
    } else if (key == "ignore_vf_reset") {
        settings.ignore_vf_reset = given.is("1", "0");
    } else if (key == "fail_cmd" || key == "fail_every" || key == "timeout_cmd") {
        arm_command_fault(faults, given);
    } else if (key == "alter_entry") {
        faults.alter_entry = Trigger::nth(given.number());
    } else if (key == "overstate_count") {
        faults.overstate_count = Trigger::nth(given.number());
    } else if (key == "drop_completion") {
        faults.drop_completion = Trigger::nth(given.number());
    } else if (key == "duplicate_completion") {
        faults.duplicate_completion = Trigger::nth(given.number());
    } else if (key == "corrupt_completion") {
        arm_corruption(faults, given);
    } else {
        throw BadRequest(fmt::format("no card setting is named {}", quoted(key)));
    }
}

}  // namespace

Settings with_settings(Settings settings, std::string_view list) {
    for (const std::string_view item : split(list, ", \t")) {
        const size_t equals = item.find('=');
        if (equals == std::string_view::npos) {
            throw BadRequest(fmt::format("{} is not KEY=VALUE", quoted(item)));
        }
        assign(settings, {item.substr(0, equals), item.substr(equals + 1)});
    }
    return settings;
}

uint64_t parse_number(std::string_view what, std::string_view text) {
    uint64_t number = 0;
    const char* end = text.data() + text.size();
    const auto result = std::from_chars(text.data(), end, number);
    if (result.ec != std::errc() || result.ptr != end) {
        throw BadRequest(fmt::format("{} needs a whole number, not {}", what, quoted(text)));
    }
    return number;
}

Mac parse_mac(std::string_view text) {
    constexpr std::string_view kExample = "01:00:5e:00:00:01";
    ether_addr address{};
    // ether_aton_r passes over whatever follows the last pair of digits.
    if (text.size() != kExample.size() || text[text.size() - 3] != ':' ||
        ether_aton_r(std::string(text).c_str(), &address) == nullptr) {
        throw BadRequest(fmt::format("MAC must be like {}, not {}", kExample, quoted(text)));
    }
    return std::to_array(address.ether_addr_octet);
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
    std::vector<std::string_view> parts;
    while (!text.empty()) {
        const size_t length = std::min(text.find_first_of(separators), text.size());
        if (length > 0) {
            parts.push_back(text.substr(0, length));
        }
        text.remove_prefix(std::min(length + 1, text.size()));
    }
    return parts;
}

std::string quoted(std::string_view text) {
    constexpr size_t kLongest = 60;
    std::string shown = "'";
    for (const char character : text.substr(0, kLongest)) {
        if (character >= ' ' && character <= '~') {
            shown += character;
        } else {
            shown += fmt::format("\\x{:02x}", static_cast<uint8_t>(character));
        }
    }
    return shown + (text.size() > kLongest ? "...'" : "'");
}

}  // namespace cx3
