// SPDX-License-Identifier: GPL-2.0-only
#include "verbs/ledger.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/strings.hpp"

namespace mcg::verbs {
namespace {

void note_lost(Faults& faults, const char* queue, uint32_t qpn, uint64_t first, uint32_t count) {
    faults.note(&Faults::lost,
                fmt::format("Lost the completion of {} {} on QP {}{}.", queue, first, qpn,
                            count > 1 ? fmt::format(", and {} more", count - 1) : ""),
                count);
}

}  // namespace

void Faults::note(uint64_t Faults::*counter, const std::string& description, uint64_t how_many) {
    constexpr size_t kMostExamples = 8;
    this->*counter += how_many;
    remember(examples, description, kMostExamples);
}

std::optional<uint32_t> CompletionLedger::endpoint_of(const ibv_wc& completion) {
    const uint64_t named = completion.wr_id >> 32;
    if (named < accounts_.size() && accounts_[named].qpn == completion.qp_num) {
        return named;
    }
    // Providers pair completions with receives by counting, so a surplus one has no usable id.
    const auto owner = std::ranges::find(accounts_, completion.qp_num, &Account::qpn);
    if (owner != accounts_.end()) {
        return owner - accounts_.begin();
    }
    if (named >= accounts_.size() || !accounts_[named].had_earlier_qp) {
        faults_.note(&Faults::invalid, fmt::format("Invalid completion: QP {} is not one of ours.",
                                                   completion.qp_num));
    }
    return std::nullopt;
}

std::optional<CompletionLedger::Settled> CompletionLedger::settle(const ibv_wc& completion) {
    const std::optional<uint32_t> endpoint = endpoint_of(completion);
    if (!endpoint) {
        return std::nullopt;
    }
    const uint32_t qpn = completion.qp_num;
    if (completion.status != IBV_WC_SUCCESS) {
        faults_.note(&Faults::errors,
                     fmt::format("QP {} completed with '{}' (vendor code {:#x}).", qpn,
                                 ibv_wc_status_str(completion.status), completion.vendor_err));
        return std::nullopt;
    }
    const bool is_receive = (completion.opcode & IBV_WC_RECV) != 0;
    const char* queue = is_receive ? "receive" : "send";
    RequestCounts& counts = is_receive ? account(*endpoint).receives : account(*endpoint).sends;
    const bool names_its_qp = completion.wr_id >> 32 == *endpoint;
    const auto skipped = static_cast<int32_t>(completion.wr_id - counts.done);

    if ((names_its_qp && skipped < 0) || (is_receive && counts.pending() == 0)) {
        faults_.note(
            &Faults::duplicated,
            fmt::format("Duplicated {} completion on QP {}, after {}.", queue, qpn, counts.done));
        return std::nullopt;
    }
    if (!names_its_qp || static_cast<uint32_t>(skipped) >= counts.pending()) {
        faults_.note(&Faults::invalid,
                     fmt::format("Invalid completion: QP {} posted no {} with the id {:#x}.", qpn,
                                 queue, completion.wr_id));
        return std::nullopt;
    }
    Settled settled{*endpoint, is_receive, counts.done, static_cast<uint32_t>(skipped) + 1};
    counts.done += settled.count;
    if (skipped != 0 && (is_receive || every_send_signalled_)) {
        note_lost(faults_, queue, qpn, settled.first, skipped);
    }
    return settled;
}

void CompletionLedger::give_up_on_sends() {
    for (Account& each : accounts_) {
        if (each.sends.pending() != 0) {
            note_lost(faults_, "send", each.qpn, each.sends.done, each.sends.pending());
            each.sends.done = each.sends.posted;
        }
    }
}

}  // namespace mcg::verbs
