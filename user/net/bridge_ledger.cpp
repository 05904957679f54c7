// SPDX-License-Identifier: GPL-2.0-only
#include "net/bridge_ledger.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

#include "base/strings.hpp"
#include "host/sysfs.hpp"
#include "net/namespace.hpp"

namespace mcg::net {
namespace {

std::string ledger_directory() {
    RouteSocket socket;
    return fmt::format("/run/mcgtool/bridge-{}-{}", Namespace::own().id, namespace_cookie(socket));
}

// A line is a word, an address and some numbers.
bool add_ledger_line(BridgeLedger& ledger, std::string_view line) {
    const auto words = split(line, " :");
    Mac mac{};
    std::vector<std::uint32_t> numbers;
    for (std::size_t i = 1; i < words.size(); ++i) {
        const bool in_address = i <= mac.size();
        const auto number = parse_unsigned(words[i], in_address ? 16 : 10);
        if (!number || *number > (in_address ? UINT8_MAX : UINT32_MAX)) {
            return false;
        }
        if (in_address) {
            mac.at(i - 1) = static_cast<std::uint8_t>(*number);
        } else {
            numbers.push_back(static_cast<std::uint32_t>(*number));
        }
    }
    const std::string_view what = words.empty() ? "" : words.front();
    if (what == "claim" && numbers.size() == 1) {
        ledger.claims.insert({numbers[0], mac});
    } else if ((what == "learned" || what == "fixed") && numbers.size() == 3 && numbers[2] < 4096) {
        ledger.guests.push_back({what == "fixed" ? FdbEntry::Kind::fixed : FdbEntry::Kind::learned,
                                 mac, numbers[0], numbers[1],
                                 static_cast<std::uint16_t>(numbers[2])});
    } else if ((what == "no-room" || what == "foreign") && words.size() == mac.size() + 1) {
        ledger.refused[mac] = what == "foreign" ? Unfit::foreign : Unfit::no_room;
    } else {
        return false;
    }
    return true;
}

}  // namespace

std::string BridgeLedger::text() const {
    std::string all;
    for (const auto& [index, mac] : claims) {
        all += fmt::format("claim {} {}\n", to_string(mac), index);
    }
    for (const auto& [kind, mac, port, bridge, vlan] : guests) {
        all += fmt::format("{} {} {} {} {}\n", kind == FdbEntry::Kind::fixed ? "fixed" : "learned",
                           to_string(mac), port, bridge, vlan);
    }
    for (const auto& [mac, cause] : refused) {
        all +=
            fmt::format("{} {}\n", cause == Unfit::foreign ? "foreign" : "no-room", to_string(mac));
    }
    return all;
}

std::optional<BridgeLedger> BridgeLedger::parse(std::string_view text) {
    BridgeLedger ledger;
    for (const std::string_view line : split(text, "\n")) {
        if (!add_ledger_line(ledger, line)) {
            return std::nullopt;
        }
    }
    return ledger;
}

OwnedFile bridge_ledger_file() {
    return {ledger_directory(), "ledger"};
}

BridgeLedger read_bridge_ledger() {
    return BridgeLedger::parse(Sysfs().bytes(bridge_ledger_file().path()).value_or(""))
        .value_or(BridgeLedger());
}

bool is_bridge_service_running() {
    const FileDescriptor directory(open(ledger_directory().c_str(), O_RDONLY | O_CLOEXEC));
    return directory && flock(directory.get(), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

}  // namespace mcg::net
