// SPDX-License-Identifier: GPL-2.0-only
#include "cx3emu/transport/control.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cx3emu/transport/reports.hpp"
#include "cx3emu/transport/settings_text.hpp"

namespace cx3 {

namespace {

using Words = std::span<const std::string_view>;

struct Verb {
    std::string_view name;
    std::string_view arguments;
};

constexpr std::array<Verb, 12> kVerbs{{
    {"set", "KEY=VALUE"},
    {"defaults", ""},
    {"counters", ""},
    {"table", ""},
    {"rules", ""},
    {"port", "N"},
    {"held", ""},
    {"firmware", ""},
    {"firmware-join", "PORT MAC QPN"},
    {"firmware-leave", "PORT MAC QPN"},
    {"fatal", ""},
    {"pci-error", "KIND"},
}};

void require_well_formed(Words words) {
    if (words.size() < 2) {
        std::string names;
        for (const Verb& verb : kVerbs) {
            names += fmt::format(" {}", verb.name);
        }
        throw BadRequest("expected CARD, then one of:" + names);
    }
    const auto* verb = std::ranges::find(kVerbs, words[1], &Verb::name);
    if (verb == kVerbs.end()) {
        throw BadRequest(fmt::format("unknown request {}", quoted(words[1])));
    }
    const size_t wanted = 2 + split(verb->arguments, " ").size();
    if (words.size() < wanted || (words.size() > wanted && verb->name != "set")) {
        throw BadRequest(fmt::format("expected CARD {} {}", verb->name,
                                     wanted > 2 ? verb->arguments : "and no more"));
    }
}

// All or nothing.
void change_settings(Board& board, Words lists) {
    Settings settings = board.settings;
    for (const std::string_view list : lists) {
        settings = with_settings(settings, list);
    }
    if (settings.vfs != board.settings.vfs) {
        throw BadRequest("vfs cannot change in a running guest: give it to --card");
    }
    board.settings = settings;
}

Hca& opened(Card& card) {
    if (card.firmware().hca() == nullptr) {
        throw BadRequest("no driver has opened the card");
    }
    return *card.firmware().hca();
}

void ask_for_controller(Card& card, bool leaves, Words words) {
    constexpr size_t kMostPending = 1024;
    const Port& port = card.board().node.port(parse_number("PORT", words[0]));
    const Mac mac = parse_mac(words[1]);
    const uint64_t qpn = parse_number("QPN", words[2]);
    if (qpn >> limits::kLogFirmwareQps != 0) {
        throw BadRequest(fmt::format("the firmware's own QPs are those below {}, so not {}",
                                     1 << limits::kLogFirmwareQps, qpn));
    }
    if (!port.is_ethernet()) {
        throw BadRequest(fmt::format("port {} is not an Ethernet port", port.number()));
    }
    Hca& hca = opened(card);
    if (hca.controller.pending.size() == kMostPending) {
        throw BadRequest(fmt::format("{} requests are waiting for the driver", kMostPending));
    }
    hca.ask_driver(
        {leaves, ethernet_gid(port.number(), cast_of(mac), mac), static_cast<uint32_t>(qpn)});
}

void raise_pci_error(Card& card, std::string_view kind) {
    if (kind != "fatal" && kind != "nonfatal") {
        throw BadRequest(fmt::format("pci-error must be fatal or nonfatal, not {}", quoted(kind)));
    }
    if (!card.raise_pci_error(kind == "fatal")) {
        throw BadRequest("only a card with vfs has a root port to report the error to");
    }
}

}  // namespace

void Control::add(Card& card) {
    cards_.push_back({&card, card.board().settings});
    cards_.back().defaults.faults = {};
}

std::string Control::feed(std::string_view input) {
    std::string output;
    for (const char character : input) {
        if (character != '\n') {
            if (line_.size() <= kLongestRequest) {
                line_ += character;
            }
            continue;
        }
        try {
            output += answer(line_) + "ok\n";
        } catch (const BadRequest& error) {
            output += fmt::format("error: {}\n", error.what());
        } catch (const GuestError& error) {
            output += fmt::format("error: {} ({})\n", error.what, error.value);
        }
        line_.clear();
    }
    return output;
}

std::string Control::answer(std::string_view request) {
    if (request.size() > kLongestRequest) {
        throw BadRequest(fmt::format("a request has at most {} characters", kLongestRequest));
    }
    const auto words = split(request, " \t\r");
    require_well_formed(words);
    const std::string_view verb = words[1];
    const Words arguments = Words(words).subspan(2);
    const uint64_t number = parse_number("CARD", words[0]);
    if (number >= cards_.size()) {
        throw BadRequest(fmt::format("no card {}: the last is {}", number, cards_.size() - 1));
    }
    Card& card = *cards_[number].card;
    Board& board = card.board();

    if (verb == "set") {
        change_settings(board, arguments);
    } else if (verb == "defaults") {
        board.settings = cards_[number].defaults;
    } else if (verb == "counters") {
        return card.firmware().report() + board.counters.report();
    } else if (verb == "table") {
        return describe_table(card.firmware().hca());
    } else if (verb == "rules") {
        return describe_rules(card.firmware().hca());
    } else if (verb == "pci-error") {
        raise_pci_error(card, arguments[0]);
    } else if (verb == "port") {
        return describe_port(board.node.port(parse_number("port", arguments[0])),
                             card.firmware().hca());
    } else if (verb == "held") {
        return describe_held(board, card.firmware().state());
    } else if (verb == "fatal") {
        card.firmware().crash();
    } else if (verb == "firmware") {
        return describe_controller(opened(card).controller);
    } else {
        ask_for_controller(card, verb == "firmware-leave", arguments);
    }
    return "";
}

}  // namespace cx3
