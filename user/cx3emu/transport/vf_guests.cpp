// SPDX-License-Identifier: GPL-2.0-only
#include "cx3emu/transport/vf_guests.hpp"

#include <fmt/core.h>

#include "cx3emu/transport/settings_text.hpp"

namespace cx3 {

VfGuest::VfGuest(Card& card, FunctionNumber number, Socket proxy_socket, Socket qtest_socket)
    : qtest(std::move(qtest_socket)),
      function(card, number,
               [this](uint64_t address, uint32_t data) { qtest.interrupt(address, data); }),
      proxy(std::move(proxy_socket), function) {}

void VfGuests::on_input() {
    std::vector<Descriptor> sockets;
    const std::string_view request = socket_.receive(sockets);
    if (request.empty()) {
        return;
    }
    try {
        admit(request, std::move(sockets));
        socket_.send("ok\n");
    } catch (const BadRequest& error) {
        socket_.send(fmt::format("error: {}\n", error.what()));
    }
}

void VfGuests::admit(std::string_view request, std::vector<Descriptor> sockets) {
    const auto words = split(request, " \n");
    if (words.size() != 2 || sockets.size() != 2) {
        throw BadRequest("expected CARD VF, and two sockets with it");
    }
    const uint64_t index = parse_number("CARD", words[0]);
    const uint64_t vf = parse_number("VF", words[1]);
    if (index >= cards_.size()) {
        throw BadRequest(fmt::format("no card {}: the last is {}", index, cards_.size() - 1));
    }
    Card& card = cards_[index];
    if (vf >= card.board().settings.vfs) {
        throw BadRequest(
            fmt::format("card {} has vfs={}, so no VF {}", index, card.board().settings.vfs, vf));
    }
    const auto number = static_cast<FunctionNumber>(vf + 1);
    if (const auto obstacle = card.obstacle_to_passing(number)) {
        throw BadRequest(fmt::format("VF {} of card {} {}", vf, index, *obstacle));
    }
    running.emplace_back(card, number, Socket(std::move(sockets[0])),
                         Socket(std::move(sockets[1])));
}

}  // namespace cx3
