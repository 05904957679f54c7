// SPDX-License-Identifier: GPL-2.0-only
#include "lib/multicast/verbs_members.hpp"

#include <fmt/core.h>

#include <utility>

#include "lib/verbs/interruption.hpp"
#include "lib/verbs/patience.hpp"
#include "lib/verbs/payload.hpp"

namespace mcg {
namespace {

constexpr uint32_t kProbeBytes = 24;
constexpr uint32_t kProbesInFlight = 8;
// Twice what is in flight, so that a duplicate finds a buffer and is seen.
constexpr uint32_t kMemberDepth = 2 * kProbesInFlight;
constexpr uint32_t kMembersPerBlock = 15;

constexpr auto kDeliveryTimeout = std::chrono::seconds(2);
// Once messages are known to be missing, thousands of groups must not take the full time each.
constexpr auto kImpatientTimeout = std::chrono::milliseconds(10);
constexpr auto kLingerTime = std::chrono::milliseconds(50);

}  // namespace

struct VerbsMembers::Round {
    std::span<const Probe> probes;
    DeliveryTally tally;
    Clock::duration timeout = kDeliveryTimeout;
    std::vector<GroupRoute> routes;
};

VerbsMembers::VerbsMembers(const Port& port, const GroupPolicy& policy,
                           std::optional<Gid> named_group, const StopSource& stop)
    : port_(port),
      stop_(stop),
      named_group_(named_group),
      groups_(port, policy, stop),
      sender_(port, {.send_depth = kProbesInFlight,
                     .message_bytes = kProbeBytes,
                     .pkey_index = groups_.pkey_index()}),
      receivers_(port, {.receive_depth = kMemberDepth,
                        .message_bytes = kProbeBytes,
                        .tolerate_long_messages = named_group.has_value(),
                        .pkey_index = groups_.pkey_index(),
                        .block = kMembersPerBlock}),
      token_(random_token()) {}

Group VerbsMembers::open_group() {
    const std::optional<Gid> named = std::exchange(named_group_, std::nullopt);
    return named ? groups_.open(*named) : groups_.open_fresh();
}

Member VerbsMembers::add() {
    // The sender comes first, so that members who use up a limit can still be checked.
    if (sender_.size() == 0) {
        sender_.add();
    }
    const Member member = receivers_.add();
    post_receives(member);
    return member;
}

int VerbsMembers::attach(Member member, const Group& group) {
    return receivers_.pair(member).attach(group.mgid, group.mlid);
}

int VerbsMembers::detach(Member member, const Group& group) {
    return receivers_.pair(member).detach(group.mgid, group.mlid);
}

int VerbsMembers::replace(Member member) {
    const int error = receivers_.replace(member);
    if (error == 0) {
        post_receives(member);
    }
    return error;
}

void VerbsMembers::post_receives(Member member) {
    for (uint32_t slot = 0; slot < kMemberDepth; ++slot) {
        receivers_.post_receive(member, slot, Cookie{member, slot}.packed());
    }
}

DeliveryReport VerbsMembers::deliver(std::span<const Probe> probes, Linger linger) {
    ++rounds_;
    Round round{probes, DeliveryTally(probes)};
    // Others may have used up the buffers of a named group since the last round.
    collect(round);
    for (size_t first = 0; first < probes.size() && sends_in_flight_ == 0;
         first += kProbesInFlight) {
        send_batch(round, first, std::min<size_t>(kProbesInFlight, probes.size() - first));
    }
    if (linger == Linger::yes) {
        for (Patience patience(kLingerTime); patience.wait();) {
            collect(round);
        }
    }
    if (sends_in_flight_ != 0) {
        round.tally.fault("A send did not complete.");
    }
    return std::move(round.tally).finish();
}

void VerbsMembers::send_batch(Round& round, size_t first, size_t count) {
    throw_if_stopped(stop_);
    round.routes.clear();
    for (size_t probe = first; probe < first + count; ++probe) {
        try {
            round.routes.emplace_back(port_, *round.probes[probe].group);
        } catch (const Error& error) {
            if (port_.is_active()) {
                throw;
            }
            round.tally.fault(error.what());
            return;
        }
        const Cookie cookie{rounds_, static_cast<uint32_t>(probe)};
        write_payload(sender_.outgoing(0, sends_), token_, cookie);
        sender_.post_send(0, sends_++, cookie.packed(), round.routes.back().destination());
        ++sends_in_flight_;
    }
    Patience patience(round.timeout);
    Patience patience_with_sends(kDeliveryTimeout);
    for (size_t probe = first; probe < first + count;) {
        if (collect(round)) {
            patience.renew();
        } else if (sends_in_flight_ != 0) {
            if (!patience_with_sends.wait()) {
                return;
            }
        } else if (round.tally.awaited(probe) == 0) {
            ++probe;
        } else if (!patience.wait()) {
            round.timeout = kImpatientTimeout;
            return;
        }
    }
}

// Returns whether anything of this run's arrived: strangers must not keep a wait going.
bool VerbsMembers::collect(Round& round) {
    size_t ours = sender_.poll([&](const ibv_wc& completion) {
        sends_in_flight_ -= sends_in_flight_ > 0 ? 1 : 0;
        if (completion.status != IBV_WC_SUCCESS) {
            round.tally.fault(describe_failure(completion));
        }
    });
    receivers_.poll([&](const ibv_wc& completion) { ours += receive(round, completion) ? 1 : 0; });
    return ours != 0;
}

bool VerbsMembers::receive(Round& round, const ibv_wc& completion) {
    const Cookie slot = Cookie::unpack(completion.wr_id);
    const Member member = slot.endpoint;
    if (member >= receivers_.size() || slot.sequence >= kMemberDepth) {
        round.tally.fault(fmt::format("QP {} gave an invalid completion.", completion.qp_num));
        return false;
    }
    if (completion.qp_num != qpn(member)) {
        return false;  // left behind by a QP that has been replaced
    }
    if (completion.status != IBV_WC_SUCCESS) {
        round.tally.fault(describe_failure(completion));
        return false;
    }
    const std::span<std::byte> payload = receivers_.incoming(member, slot.sequence);
    const PayloadReading reading = read_payload(payload, token_);
    blank_payload(payload);
    receivers_.post_receive(member, slot.sequence, completion.wr_id);

    using State = PayloadReading::State;
    if (reading.state == State::foreign || reading.state == State::blank) {
        return false;
    }
    if (reading.state == State::corrupt || completion.byte_len != kGrhBytes + kProbeBytes) {
        round.tally.fault(fmt::format("QP {} received a corrupt message.", completion.qp_num));
    } else if (reading.cookie.endpoint != rounds_ ||
               reading.cookie.sequence >= round.probes.size()) {
        round.tally.fault(
            fmt::format("QP {} received a message of an earlier check.", qpn(member)));
    } else {
        round.tally.arrived(reading.cookie.sequence, member);
    }
    return true;
}

}  // namespace mcg
