// SPDX-License-Identifier: GPL-2.0-only
// What both fuzzers start from: an open card with a QP of every kind, and a guest that misbehaves.
#pragma once

#include <fuzzer/FuzzedDataProvider.h>

#include <algorithm>

#include "unit/cx3emu/flow_rule.hpp"
#include "unit/cx3emu/verbs.hpp"

namespace cx3::test {

class Session {
public:
    Session(const uint8_t* data, size_t size)
        : input(data, size),
          verbs(world, pick_settings(), {8, 4, dmfs_}),
          region(verbs.region(3 * Host::kPage)),
          window{0x7000'0000, 2 * Host::kPage, verbs.fast_registration_key()},
          srq(verbs.srq()) {
        Be64(0).set(verbs.bytes(region), region.address | 1);
        Be64(8).set(verbs.bytes(region), region.address | 1);
        verbs.must({Op::kInitPort, 2});
        verbs.must({Op::kConfSpecialQp, Verbs::kFirstQpn});
        // QP0 and QP1 of each port, then one for frames.
        for (uint8_t i = 0; i < 5; ++i) {
            Qp& qp = add({.type = Type::kMlx, .kernel = true});
            Byte(8 + 0x38).bit(6).set(qp.mailbox, i);
            qp.connect(0, 0);
        }
        for (const Type type : {Type::kRc, Type::kUc}) {
            Qp& near = add({.type = type, .kernel = true, .log_cq_size = 3});
            Qp& far = add({.type = type,
                           .rnr_retries = 7,
                           .srqn = type == Type::kRc ? srq.srqn : std::nullopt});
            std::ranges::copy(kMac, near.mailbox.begin() + 8 + 0x3e);
            std::ranges::copy(kMac, far.mailbox.begin() + 8 + 0x3e);
            near.connect(verbs.lid, far.qpn);
            far.connect(verbs.lid, near.qpn);
        }
        Qp& member = add({.type = Type::kUd});
        member.connect(0, 0);
        if (dmfs_) {
            verbs.must(flow_rule(member.qpn, group));
        } else {
            verbs.set_group(group, {member.qpn, qps[0]->qpn});
        }
        if (verbs.settings().ethernet) {
            set_up_ethernet();
        }
        if (verbs.settings().vfs > 0) {
            set_up_functions();
        }
    }

    template <typename Number>
    Number any() {
        return input.ConsumeIntegral<Number>();
    }
    size_t below(size_t limit) { return input.ConsumeIntegralInRange<size_t>(0, limit - 1); }

    // Overwrites a few bytes. Most of a valid record then stays valid, which gets deep into the
    // card.
    void damage(Bytes bytes) {
        for (size_t edits = below(6); edits > 0 && !bytes.empty(); --edits) {
            const Bytes rest = bytes.subspan(below(bytes.size()));
            input.ConsumeData(rest.data(), std::min<size_t>(rest.size(), 1 + below(8)));
        }
    }
    void let_time_pass() {
        world.wait(std::chrono::microseconds(any<uint8_t>()) * (1 << below(11)));
    }
    // What can happen between any two calls of a driver.
    void meddle() { any<bool>() ? damage_ram() : let_time_pass(); }

    Qp& some_qp() { return *qps[below(qps.size())]; }
    Sge some_memory() {
        const Sge base =
            std::array{region, region, window, Sge{region.address, 0, 0x500}}[below(4)];
        return base.part(8 * any<uint8_t>(), any<uint16_t>() >> below(16));
    }

    static constexpr std::array<uint8_t, 6> kMac{2, 0, 0, 0, 0, 1};
    const Gid group = numbered_gid(1);
    FuzzedDataProvider input;

private:
    // Rings, doorbell records, keys, page lists and the MCG table are all within the guest's reach.
    void damage_ram() { damage(verbs.ram(Host::kRam + 64 * below(verbs.allocated() / 64), 64)); }
    Settings pick_settings() {
        Settings settings;
        settings.ethernet = any<bool>();
        settings.dmfs = dmfs_;
        settings.a0_steering = !dmfs_ && below(4) == 3;
        settings.vfs = any<bool>() ? 2 : 0;
        return settings;
    }
    Qp& add(const QpOptions& options) {
        Qp& qp = *qps.emplace_back(&verbs.qp(options));
        (options.srqn ? srq : qp.receives).post({region});
        return qp;
    }
    void set_up_ethernet() {
        Buffer macs{0x80, 0};
        macs.insert(macs.end(), kMac.begin(), kMac.end());
        verbs.must({Op::kSetPort, 2 << 8 | 1, macs, 1});
        verbs.must({Op::kSetPort, 5 << 8 | 1, Buffer(16, 1), 1});
        verbs.must({Op::kSetVlanFilter, 1, Buffer(512, 0x55)});
        verbs.must({.op = Op::kSetMcastFilter, .modifier = 1, .value = 0xffff'ffff'ffff});
        if (dmfs_) {
            verbs.must(
                Rule(qps[4]->qpn).mac(kMac).to_address(0, 0).to_port(Rule::kUdp, 0).attach());
            verbs.must(Rule(qps[4]->qpn, 0, 5).attach());
            verbs.must({.op = Op::kFlowDetach, .value = verbs.must(Rule(0).mac(kMac).attach())});
        } else if (verbs.settings().a0_steering) {
            verbs.must({Op::kSetPort, 1 << 8 | 1, {0, 0, 0, Verbs::kFirstQpn + 4}, 1});
        } else {
            verbs.must({Op::kWriteMcg, 1 << 16 | 1 << 1, mcg_entry({}, {qps[4]->qpn}), 1});
        }
    }

    // A VF with a tunnel to the host, and one of each command that serves it.
    void set_up_functions() {
        verbs.start_vf(1);
        for (verbs.function = 0; verbs.function < 2; ++verbs.function) {
            Qp& end = add({.type = Type::kUd, .kernel = true});
            end.mailbox[8 + 0x18] = 0x80;
            end.connect(0, 0);
        }
        Buffer update(16);
        Be64(8).set(update, uint64_t{1} << 34);
        verbs.must({Op::kUpdateQp, qps.back()->qpn, update});
        verbs.must({.op = Op::kAccessMem, .modifier = 256, .inbox = {0}, .function = 1});
        verbs.must({Op::kGenEqe, Verbs::kEqn << 16 | 1, Buffer(28)});
        for (const Op op : {Op::kQueryFunc, Op::kQueryIfStat, Op::kFlrDone, Op::kArmChannel}) {
            verbs.must({op, 1});
        }
    }

    bool dmfs_ = below(4) == 3;

public:
    World world;
    Verbs verbs;
    Sge region;
    Sge window;
    Receives& srq;
    std::vector<Qp*> qps;
};

}  // namespace cx3::test
