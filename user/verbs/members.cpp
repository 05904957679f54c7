// SPDX-License-Identifier: GPL-2.0-only
#include "verbs/members.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <utility>

#include "base/strings.hpp"
#include "mcg/driver_log.hpp"
#include "verbs/endpoints.hpp"
#include "verbs/payload.hpp"
#include "verbs/waiting.hpp"

namespace mcg::verbs {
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

// It uses only what every device has: plain SEND with the cookie in the payload, and no SRQ,
// immediate data or flushed completions.
class PortMembers final : public Members {
public:
    PortMembers(const Port& port, const GroupPolicy& policy, std::optional<Gid> named_group,
                const StopSource& stop)
        : port_(port),
          stop_(stop),
          named_group_(named_group),
          groups_(port, policy, stop),
          sender_(port, {.sends = {kProbesInFlight, kProbeBytes}, .partition = groups_.partition()},
                  faults_),
          receivers_(port,
                     {.receives = {kMemberDepth, kProbeBytes},
                      .admits_strangers = true,
                      .block = kMembersPerBlock,
                      .partition = groups_.partition()},
                     faults_),
          token_(random_token()) {}

    ~PortMembers() override {
        if (provoked_ != 0 && port_.device().is_mlx4()) {
            log_self_test(port_.device().pci_address, provoked_);
        }
    }

    MulticastLimits limits() const override { return limits_of(port_.limits()); }
    bool port_is_active() const override { return port_.is_active(); }

    Group open_group() override {
        const std::optional<Gid> named = std::exchange(named_group_, std::nullopt);
        return named ? shared_.emplace(groups_.open(*named)) : groups_.open_fresh();
    }

    Group unused_group() override { return groups_.local_fresh(); }

    Member add() override {
        // The sender comes first, so that members who use up a limit can still be checked.
        if (sender_.size() == 0) {
            sender_.add();
        }
        return receivers_.add();
    }

    uint32_t qpn(Member member) override { return receivers_.pair(member).number(); }
    int attach(Member member, const Group& group) override {
        const int error = receivers_.pair(member).attach(group.mgid, group.mlid);
        provoked_ += error == ENOMEM && !(shared_ && shared_->mgid == group.mgid) ? 1 : 0;
        return error;
    }
    int detach(Member member, const Group& group) override {
        return receivers_.pair(member).detach(group.mgid, group.mlid);
    }
    int replace(Member member) override { return receivers_.replace(member); }

    DeliveryReport deliver(std::span<const Probe> probes, Linger linger) override {
        ++rounds_;
        Round round{DeliveryReport(probes)};
        // Others may have used up the buffers of a named group since the last round.
        collect(round);
        for (size_t first = 0; first < probes.size() && !is_sending(); first += kProbesInFlight) {
            send_batch(round, first, std::min<size_t>(kProbesInFlight, probes.size() - first));
        }
        if (linger == Linger::yes) {
            for (PollBackoff backoff(kLingerTime); backoff.wait();) {
                collect(round);
            }
        }
        if (is_sending()) {
            faults_.note(&Faults::errors, "A send did not complete.");
        }
        round.report.faults = std::exchange(faults_, {}).examples;
        return std::move(round.report);
    }

    std::optional<PartitionKey> infiniband_partition() const override {
        return groups_.infiniband_partition();
    }

private:
    struct Round {
        DeliveryReport report;
        Clock::duration timeout = kDeliveryTimeout;
        std::vector<GroupRoute> routes;
    };

    void send_batch(Round& round, size_t first, size_t count) {
        stop_.throw_if_requested();
        round.routes.clear();
        for (size_t probe = first; probe < first + count; ++probe) {
            try {
                round.routes.emplace_back(port_, round.report.probes[probe].probe->group);
            } catch (const Error& error) {
                if (port_.is_active()) {
                    throw;
                }
                faults_.note(&Faults::errors, error.what());
                return;
            }
            const Cookie cookie{rounds_, static_cast<uint32_t>(probe)};
            write_payload(sender_.next_send_buffer(0), token_, cookie);
            sender_.post_sends(0, round.routes.back().destination());
        }
        PollBackoff backoff(round.timeout);
        PollBackoff send_backoff(kDeliveryTimeout);
        for (size_t probe = first; probe < first + count;) {
            if (collect(round)) {
                backoff.renew();
            } else if (is_sending()) {
                if (!send_backoff.wait()) {
                    return;
                }
            } else if (round.report.probes[probe].missed.empty()) {
                ++probe;
            } else if (!backoff.wait()) {
                round.timeout = kImpatientTimeout;
                return;
            }
        }
    }

    bool is_sending() const { return sender_.size() != 0 && sender_.sends(0).pending() != 0; }

    // Returns whether anything of this run's arrived: strangers must not keep a wait going.
    bool collect(Round& round) {
        bool ours = sender_.poll().sent != 0;
        receivers_.poll([&](const Arrival& arrival) { ours |= receive(round, arrival); });
        return ours;
    }

    bool receive(Round& round, const Arrival& arrival) {
        using State = PayloadReading::State;
        const PayloadReading reading = read_payload(arrival.payload, token_);
        blank_payload(arrival.payload);
        if (reading.state == State::foreign || reading.state == State::blank) {
            return false;
        }
        const Member member = arrival.endpoint;
        if (reading.state == State::corrupt || !arrival.has_right_length) {
            faults_.note(&Faults::corrupt,
                         fmt::format("QP {} received a corrupt message.", qpn(member)));
        } else if (reading.cookie.endpoint != rounds_ ||
                   reading.cookie.sequence >= round.report.probes.size()) {
            faults_.note(&Faults::invalid,
                         fmt::format("QP {} received a message of an earlier check.", qpn(member)));
        } else {
            round.report.probes[reading.cookie.sequence].arrived(member);
        }
        return true;
    }

    const Port& port_;
    const StopSource& stop_;
    std::optional<Gid> named_group_;
    std::optional<Group> shared_;         // that one, once it is open
    std::atomic<uint64_t> provoked_ = 0;  // refusals in the groups that were made up
    Groups groups_;
    Faults faults_;
    Endpoints sender_;
    Endpoints receivers_;
    uint64_t token_;
    uint32_t rounds_ = 0;
};

}  // namespace

void Delivery::arrived(Member member) {
    if (std::erase(missed, member) == 0 && !includes(repeated, member)) {
        (includes(probe->members, member) ? repeated : strays).push_back(member);
    }
}

DeliveryReport::DeliveryReport(std::span<const Probe> sent) {
    for (const Probe& probe : sent) {
        probes.push_back({.probe = &probe, .missed = probe.members});
    }
}

bool DeliveryReport::is_exact() const {
    return faults.empty() && std::ranges::all_of(probes, &Delivery::is_exact);
}

std::vector<std::string> DeliveryReport::sentences(Members& members) const {
    std::vector<std::string> all = faults;
    for (const Delivery& each : probes) {
        const auto describe = [&](const std::vector<Member>& some, std::string_view what) {
            if (!some.empty()) {
                all.push_back(fmt::format(
                    "A message to {} {} QP {}{}.", each.probe->group.mgid.text(), what,
                    members.qpn(some.front()),
                    some.size() > 1 ? fmt::format(" and {} more", some.size() - 1) : ""));
            }
        };
        describe(each.missed, "did not reach");
        describe(each.repeated, "came more than once to");
        describe(each.strays, "went outside the group, to");
    }
    return all;
}

MulticastLimits limits_of(const ibv_device_attr& device) {
    const auto groups = static_cast<uint32_t>(device.max_mcast_grp);
    return {static_cast<uint32_t>(device.max_mcast_qp_attach),
            groups != 0 ? std::optional(groups) : std::nullopt};
}

std::unique_ptr<Members> members_on(const Port& port, const GroupPolicy& policy,
                                    std::optional<Gid> named_group, const StopSource& stop) {
    return std::make_unique<PortMembers>(port, policy, named_group, stop);
}

}  // namespace mcg::verbs
