// SPDX-License-Identifier: GPL-2.0-only
#include "cx3emu/transport/server.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <system_error>

namespace cx3 {
namespace {

Duration wall_clock() {
    return std::chrono::steady_clock::now().time_since_epoch();
}

pollfd interest_in(const Socket& socket, bool wants_input) {
    const int events = (wants_input ? POLLIN : 0) | (socket.has_backlog() ? POLLOUT : 0);
    return {socket.fd(), static_cast<short>(events), 0};
}

// Sends what is waiting, and tells whether there is something to read.
bool attend(Socket& socket, const pollfd& polled) {
    if (polled.revents != 0) {
        socket.flush();
    }
    return (polled.revents & ~POLLOUT) != 0;
}

// `polled` is what Server::watch_guests() added.
void serve_guests(VfGuests& guests, std::span<const pollfd> polled) {
    auto next = polled.begin();
    for (VfGuest& guest : guests.running) {
        if (attend(guest.proxy.socket(), *next++)) {
            guest.proxy.on_input();
        }
        if (attend(guest.qtest.socket(), *next++)) {
            guest.qtest.on_input();
        }
    }
    guests.running.remove_if([](VfGuest& guest) {
        return guest.proxy.socket().closed() || guest.qtest.socket().closed();
    });
    if (next != polled.end() && attend(guests.socket(), *next)) {
        guests.on_input();
    }
}

void wait_for(std::vector<pollfd>& watched, std::optional<Duration> deadline) {
    timespec timeout{};
    if (deadline) {
        const auto left = std::max(*deadline - wall_clock(), Duration::zero()).count();
        timeout = {left / std::nano::den, left % std::nano::den};
    }
    if (ppoll(watched.data(), watched.size(), deadline ? &timeout : nullptr, nullptr) < 0 &&
        errno != EINTR) {
        throw std::system_error(errno, std::generic_category(), "ppoll");
    }
}

}  // namespace

Server::Server(const Options& options, const Log& log) : qtest_(Socket(options.qtest_fd)) {
    for (const Options::CardOptions& given : options.cards) {
        const auto index = static_cast<unsigned>(cards_.size());
        Card& card = cards_.emplace_back(
            timers_, fabric_, index, given.settings,
            [log, index](std::string_view line) { log(fmt::format("card {}: {}", index, line)); },
            [this](uint64_t address, uint32_t data) { qtest_.interrupt(address, data); });
        links_.emplace_back(Socket(given.fd), card);
        control_.add(card);
    }
    if (options.control_fd >= 0) {
        control_socket_.emplace(options.control_fd);
    }
    if (options.guests_fd >= 0) {
        guests_.emplace(options.guests_fd, cards_);
    }
}

void Server::run() {
    while (serve_once()) {
    }
}

void Server::watch_guests(VfGuests& guests) {
    for (VfGuest& guest : guests.running) {
        watched_.push_back(interest_in(guest.proxy.socket(), !guest.proxy.socket().has_backlog()));
        watched_.push_back(interest_in(guest.qtest.socket(), guest.qtest.wants_input()));
    }
    if (!guests.socket().closed()) {
        watched_.push_back(interest_in(guests.socket(), !guests.socket().has_backlog()));
    }
}

bool Server::serve_once() {
    // A peer that does not read its answers is not asked for more.
    watched_.clear();
    for (ProxyLink& link : links_) {
        watched_.push_back(interest_in(link.socket(), !link.socket().has_backlog()));
    }
    watched_.push_back(interest_in(qtest_.socket(), qtest_.wants_input()));
    if (control_socket_) {
        watched_.push_back(interest_in(*control_socket_, !control_socket_->has_backlog()));
    }
    const size_t first_of_guests = watched_.size();
    if (guests_) {
        watch_guests(*guests_);
    }
    wait_for(watched_, timers_.next_deadline());
    timers_.advance_to(wall_clock());

    auto polled = watched_.begin();
    bool open = true;
    for (ProxyLink& link : links_) {
        if (attend(link.socket(), *polled++)) {
            link.on_input();
        }
        open &= !link.socket().closed();
    }
    if (attend(qtest_.socket(), *polled++)) {
        qtest_.on_input();
    }
    if (control_socket_ && attend(*control_socket_, *polled)) {
        control_socket_->send(control_.feed(control_socket_->receive()));
        if (control_socket_->closed()) {
            control_socket_.reset();
        }
    }
    if (guests_) {
        serve_guests(*guests_, std::span(watched_).subspan(first_of_guests));
    }
    return open && !qtest_.socket().closed();
}

}  // namespace cx3
