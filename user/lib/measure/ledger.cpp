// SPDX-License-Identifier: GPL-2.0-only
#include "lib/measure/ledger.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "lib/measure/depth.hpp"

namespace mcg {
namespace {

Window window_at(const Request& request, uint32_t depth, uint32_t endpoint, uint32_t round) {
    const uint32_t rounds = std::min({kScaleBuffers, depth, request.rounds - round});
    if (rounds == 0) {
        return {.first_round = round};
    }
    const uint32_t left = request.endpoints - endpoint;
    return {endpoint, request.shared_qp ? std::min(left, depth / rounds) : left, round, rounds};
}

std::string cookie_text(Cookie cookie) {
    return fmt::format("endpoint {}, round {}", cookie.endpoint, cookie.sequence);
}

}  // namespace

Window Window::first(const Request& request, uint32_t depth) {
    return window_at(request, depth, 0, 0);
}

Window Window::next(const Request& request, uint32_t depth) const {
    return first_endpoint + endpoints < request.endpoints
               ? window_at(request, depth, first_endpoint + endpoints, first_round)
               : window_at(request, depth, 0, first_round + rounds);
}

Cookie Window::at(size_t index) const {
    return {first_endpoint + static_cast<uint32_t>(index % endpoints),
            first_round + static_cast<uint32_t>(index / endpoints)};
}

std::optional<size_t> Window::index_of(Cookie cookie) const {
    const uint32_t endpoint = cookie.endpoint - first_endpoint;
    const uint32_t round = cookie.sequence - first_round;
    if (endpoint >= endpoints || round >= rounds) {
        return std::nullopt;
    }
    return size_t{round} * endpoints + endpoint;
}

bool Window::comes_after(Cookie cookie) const {
    return cookie.sequence < first_round ||
           (cookie.sequence < first_round + rounds && cookie.endpoint < first_endpoint);
}

Ledger::Ledger(const Request& request, Tally& tally) : request_(request), tally_(tally) {}

void Ledger::open(const Window& window) {
    window_ = window;
    for (Marks* marks : {&sends_, &receives_, &messages_}) {
        marks->seen.assign(window.size(), false);
        marks->count = 0;
    }
}

std::optional<Cookie> Ledger::check_completion(const ibv_wc& completion) {
    const Cookie cookie = Cookie::unpack(completion.wr_id);
    if (completion.status != IBV_WC_SUCCESS) {
        tally_.note(&Tally::errors, describe_failure(completion));
        return std::nullopt;
    }
    if ((completion.opcode & IBV_WC_RECV) == 0) {
        mark(sends_, cookie, "send completion");
        return std::nullopt;
    }
    const auto posted = receives_posted_.find(completion.qp_num);
    if (posted == receives_posted_.end()) {
        tally_.note(&Tally::invalid, fmt::format("Invalid completion: QP {} is not one of ours.",
                                                 completion.qp_num));
        return std::nullopt;
    }
    // Providers pair completions with receives by counting, so a surplus one has no usable cookie.
    if (posted->second == 0) {
        tally_.note(
            &Tally::duplicated,
            fmt::format("Duplicated receive completion: QP {} gave more than it had receives.",
                        completion.qp_num));
        return std::nullopt;
    }
    --posted->second;
    if (!mark(receives_, cookie, "receive completion")) {
        return std::nullopt;
    }
    const uint32_t expected = header_bytes(request_.transport()) + request_.size;
    if (completion.byte_len != expected) {
        tally_.note(&Tally::corrupt,
                    fmt::format("Wrong length for {}: {} bytes, not {}.", cookie_text(cookie),
                                completion.byte_len, expected));
    }
    return cookie;
}

bool Ledger::check_message(Cookie receive, std::span<const std::byte> payload, bool last_look) {
    const PayloadReading reading = read_payload(payload, request_.token);
    if (reading.state == PayloadReading::State::blank && !last_look) {
        return false;
    }
    if (reading.state != PayloadReading::State::intact) {
        tally_.note(&Tally::corrupt, fmt::format("Wrong payload for {}.", cookie_text(receive)));
    } else if (!request_.shared_qp && reading.cookie.endpoint != receive.endpoint) {
        tally_.note(&Tally::invalid, fmt::format("Invalid message: endpoint {} got the one for {}.",
                                                 receive.endpoint, cookie_text(reading.cookie)));
    } else if (mark(messages_, reading.cookie, "message")) {
        ++tally_.total_messages;
    }
    if (last_look && tally_.is_clean()) {
        tally_.note(&Tally::invalid,
                    fmt::format("Invalid completion for {}: it came before its data.",
                                cookie_text(receive)));
    }
    return true;
}

bool Ledger::mark(Marks& marks, Cookie cookie, std::string_view what) {
    const std::optional<size_t> index = window_.index_of(cookie);
    if (index && !marks.seen[*index]) {
        marks.seen[*index] = true;
        ++marks.count;
        return true;
    }
    if (index || (cookie.endpoint < request_.endpoints && window_.comes_after(cookie))) {
        tally_.note(&Tally::duplicated,
                    fmt::format("Duplicated {} for {}.", what, cookie_text(cookie)));
    } else {
        tally_.note(&Tally::invalid, fmt::format("Invalid {}: nothing was posted for {}.", what,
                                                 cookie_text(cookie)));
    }
    return false;
}

bool Ledger::is_complete() const {
    return sends_.count == window_.size() && receives_.count == window_.size();
}

void Ledger::close() {
    note_missing(sends_, "send completion");
    // A message that came garbled has been counted as that.
    note_missing(tally_.corrupt + tally_.invalid == 0 ? messages_ : receives_,
                 "message or receive completion");
}

void Ledger::note_missing(const Marks& marks, std::string_view what) {
    if (const size_t missing = window_.size() - marks.count) {
        const size_t first =
            std::find(marks.seen.begin(), marks.seen.end(), false) - marks.seen.begin();
        tally_.note(&Tally::lost,
                    fmt::format("Lost the {} for {}{}.", what, cookie_text(window_.at(first)),
                                missing > 1 ? fmt::format(", and {} more", missing - 1) : ""),
                    missing);
    }
}

}  // namespace mcg
