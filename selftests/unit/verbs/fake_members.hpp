// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cerrno>
#include <map>
#include <mutex>
#include <set>

#include "verbs/members.hpp"
#include "verbs/resources.hpp"
#include "verbs/subnet.hpp"

namespace mcg::verbs {

// A hashed table like the card's, with a switch for each way in which a device can be wrong.
class FakeMembers final : public Members {
public:
    MulticastLimits advertised{8, 64};
    uint32_t real_qps_per_group = 8;
    uint32_t real_groups = 64;
    void resize(uint32_t groups) { advertised.groups = real_groups = groups; }
    bool active = true;
    uint32_t most_qps = UINT32_MAX;
    Shortage::Cause shortage = Shortage::Cause::memlock;
    uint32_t most_joins = UINT32_MAX;
    SubnetRefusal::Cause subnet_refusal = SubnetRefusal::Cause::no_mlid;
    // Every so many attaches and detaches, one fails with EIO and changes nothing.
    uint32_t fail_every = 0;
    // How many copies of a message the QP with this number gets.
    std::map<uint32_t, int> copies;
    bool delivers = true;
    bool detach_does_nothing = false;
    bool detach_keeps_the_place = false;
    bool leaks_overflow_entries = false;

    // Others' QPs, in the run's first group or in groups of their own.
    void occupy_first_group(uint32_t qps) {
        const Gid first = GroupNames(names_).next();
        for (uint32_t i = 0; i < qps; ++i) {
            insert(first, kStranger + i);
        }
    }
    void occupy_table() {
        for (uint32_t i = 0; i < 100 * real_groups; ++i) {
            insert(names_.next(), kStranger);
        }
    }

    size_t groups_in_table() const { return table_.size(); }
    size_t most_groups_on_a_qp() const { return most_groups_on_a_qp_; }
    std::set<uint32_t> qpns_in(const Gid& mgid) const { return table_.at(mgid).qpns; }

    MulticastLimits limits() const override { return advertised; }
    bool port_is_active() const override { return active; }
    std::optional<PartitionKey> infiniband_partition() const override { return PartitionKey{}; }
    Group unused_group() override { return {names_.next()}; }
    uint32_t qpn(Member member) override { return qpns_[member]; }

    Group open_group() override {
        if (most_joins-- == 0) {
            throw SubnetRefusal(subnet_refusal, "join failed", "Why.");
        }
        return unused_group();
    }

    Member add() override {
        if (qpns_.size() == most_qps) {
            throw Shortage(shortage, "ibv_create_qp", ENOMEM);
        }
        qpns_.push_back(next_qpn_++);
        joined_.emplace_back();
        return static_cast<Member>(qpns_.size() - 1);
    }

    int attach(Member member, const Group& group) override {
        const std::lock_guard lock(mutex_);
        const int error = fails_now() ? EIO : insert(group.mgid, qpns_[member]);
        if (error == 0) {
            joined_[member].insert(group.mgid);
            most_groups_on_a_qp_ = std::max(most_groups_on_a_qp_, joined_[member].size());
        }
        return error;
    }

    // As in the kernel, the QP's own list forgets the group even if the driver then fails.
    int detach(Member member, const Group& group) override {
        const std::lock_guard lock(mutex_);
        if (joined_[member].erase(group.mgid) == 0) {
            return EINVAL;
        }
        if (fails_now()) {
            return EIO;
        }
        if (!detach_does_nothing) {
            remove(group.mgid, qpns_[member]);
        }
        return 0;
    }

    int replace(Member member) override {
        const std::lock_guard lock(mutex_);
        if (!joined_[member].empty()) {
            return EBUSY;
        }
        qpns_[member] = next_qpn_++;
        return 0;
    }

    DeliveryReport deliver(std::span<const Probe> probes, Linger) override {
        DeliveryReport report(probes);
        for (size_t probe = 0; delivers && probe < probes.size(); ++probe) {
            const auto entry = table_.find(probes[probe].group.mgid);
            for (Member member = 0; entry != table_.end() && member < qpns_.size(); ++member) {
                const uint32_t number = qpns_[member];
                const int times = copies.contains(number) ? copies[number] : 1;
                for (int i = 0; i < times && entry->second.qpns.contains(number); ++i) {
                    report.probes[probe].arrived(member);
                }
            }
        }
        return report;
    }

    static constexpr uint32_t kFirstQpn = 100;

private:
    struct Entry {
        std::set<uint32_t> qpns;
        uint32_t dead_places = 0;
    };
    static constexpr uint32_t kStranger = 1'000'000;

    bool fails_now() { return fail_every != 0 && ++calls_ % fail_every == 0; }
    uint32_t& chain_of(const Gid& mgid) {
        return chains_[(mgid.raw[14] << 8 | mgid.raw[15]) % (real_groups / 2)];
    }

    int insert(const Gid& mgid, uint32_t number) {
        if (!table_.contains(mgid)) {
            if (chain_of(mgid) != 0 && overflow_ == real_groups / 2) {
                return ENOMEM;
            }
            overflow_ += chain_of(mgid)++ != 0 ? 1 : 0;
        }
        Entry& entry = table_[mgid];
        if (!entry.qpns.contains(number) &&
            entry.qpns.size() + entry.dead_places >= real_qps_per_group) {
            return ENOMEM;
        }
        entry.qpns.insert(number);
        return 0;
    }

    void remove(const Gid& mgid, uint32_t number) {
        Entry& entry = table_.at(mgid);
        entry.qpns.erase(number);
        entry.dead_places += detach_keeps_the_place ? 1 : 0;
        if (entry.qpns.empty() && entry.dead_places == 0) {
            table_.erase(mgid);
            overflow_ -= --chain_of(mgid) != 0 && !leaks_overflow_entries ? 1 : 0;
        }
    }

    std::mutex mutex_;
    GroupNames names_{1, 0xffff, false};
    std::map<Gid, Entry> table_;
    std::map<uint32_t, uint32_t> chains_;
    uint32_t overflow_ = 0;
    std::vector<uint32_t> qpns_;
    std::vector<std::set<Gid>> joined_;
    uint32_t next_qpn_ = kFirstQpn;
    uint32_t calls_ = 0;
    size_t most_groups_on_a_qp_ = 0;
};

}  // namespace mcg::verbs
