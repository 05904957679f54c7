// SPDX-License-Identifier: GPL-2.0-only
#include "model/vf_rule.hpp"

#include <random>

#include "model/firmware.hpp"

namespace model {
namespace {

using Bytes = std::vector<uint8_t>;

constexpr size_t kMailbox = 4096;
constexpr size_t kControl = 16;
constexpr size_t kEthernetBytes = 48;
constexpr size_t kTrackersStep = 48;
constexpr uint8_t kEthernet = 1;
constexpr uint8_t kIpv4 = 2;
constexpr uint8_t kTcp = 4;
constexpr uint8_t kInfiniBand = 5;
constexpr uint8_t kUdp = 6;
constexpr uint8_t kVxlan = 8;
constexpr uint8_t kQp = 0x42;

bool begins_with(const Bytes& mailbox, uint8_t header) {
    return mailbox[kControl + 2] == 0xe0 && mailbox[kControl + 3] == header;
}

// The resource tracker puts an Ethernet header in front of these, and moves one step's bytes for
// it.
void add_ethernet_header(Bytes& mailbox) {
    const size_t moved = begins_with(mailbox, kIpv4) ? kTrackersStep : kTrackersStep / 2;
    const auto first = mailbox.begin() + kControl;
    std::copy_backward(first, first + static_cast<ptrdiff_t>(moved),
                       first + static_cast<ptrdiff_t>(kEthernetBytes + moved));
    std::fill_n(first, kEthernetBytes, 0);
    *first = kEthernetBytes / 4;
}

void check_walk(Bytes mailbox) {
    if (begins_with(mailbox, kIpv4) || begins_with(mailbox, kTcp) || begins_with(mailbox, kUdp)) {
        add_ethernet_header(mailbox);
    } else if (!begins_with(mailbox, kEthernet) && !begins_with(mailbox, kInfiniBand)) {
        return;
    }
    size_t copied = kControl;
    for (size_t at = kControl; at < kMailbox && copied <= kMailbox; at += kTrackersStep) {
        if (mailbox[at] == 0) {
            return;
        }
        copied += 4 * size_t{mailbox[at]};
    }
    throw Violation("the stock code would copy more than the mailbox");
}

void check_ethernet(const Bytes& mailbox) {
    const uint8_t* address = &mailbox[kControl + 10];
    const uint8_t* mask = &mailbox[kControl + 18];
    size_t free_bits = 0;
    bool takes_broadcast = true;
    for (size_t at = 0; at < 6; ++at) {
        free_bits += 8 - __builtin_popcount(mask[at]);
        takes_broadcast &= (address[at] & mask[at]) == mask[at];
    }
    const bool takes_unicast = (mask[0] & 1) == 0 || (address[0] & 1) == 0;
    require(!takes_unicast || free_bits == 0, "a rule matches more than one unicast address");
    require(!takes_broadcast || mailbox[0] >= 0x50, "a rule takes broadcasts from other functions");
}

void check_infiniband(const Bytes& mailbox) {
    const auto field = [&](size_t at, size_t bytes) {
        return Bytes(&mailbox[at], &mailbox[at] + bytes);
    };
    const Bytes gid = field(kControl + 16, 16);
    const Bytes mask = field(kControl + 32, 16);
    const bool own_qp =
        field(kControl + 9, 3) == field(9, 3) && field(kControl + 13, 3) == Bytes(3, 0xff);
    const bool mapped_group = mask == Bytes(16, 0xff) && field(kControl + 16, 10) == Bytes(10, 0) &&
                              gid[10] == 0xff && gid[11] == 0xff && gid[12] >= 224 && gid[12] < 240;
    require(own_qp || mapped_group || (gid[0] == 0xff && mask[0] == 0xff),
            "a rule matches unicast for another QP");
}

Bytes header(uint8_t id, uint8_t bytes) {
    Bytes made(bytes);
    made[0] = bytes / 4;
    made[2] = 0xe0;
    made[3] = id;
    return made;
}

Bytes ethernet(uint8_t first, uint8_t rest, uint8_t first_mask, uint8_t rest_mask) {
    Bytes made = header(kEthernet, kEthernetBytes);
    std::fill_n(&made[10], 6, rest);
    std::fill_n(&made[18], 6, rest_mask);
    made[10] = first;
    made[18] = first_mask;
    return made;
}

Bytes infiniband(const Bytes& gid) {
    Bytes made = header(kInfiniBand, 48);
    if (gid.empty()) {
        made[11] = kQp;
        std::fill_n(&made[13], 3, 0xff);
    } else {
        std::ranges::copy(gid, &made[16]);
        std::fill_n(&made[32], 16, 0xff);
    }
    return made;
}

Bytes rule(uint8_t priority, std::initializer_list<Bytes> headers) {
    Bytes made{priority, 0, 0, 8, 0, 0, 0, 1, 0, 0, 0, kQp, 0, 0, 0, 0};
    for (const Bytes& each : headers) {
        made.insert(made.end(), each.begin(), each.end());
    }
    return made;
}

// What mlx4_en, ethtool, RFS, IPoIB and verbs send for a function's own traffic.
std::vector<Bytes> stock_rules() {
    const Bytes own = ethernet(2, 7, 0xff, 0xff);
    Bytes ipv4 = header(kIpv4, 24);
    std::fill(ipv4.begin() + 8, ipv4.end(), 0xff);
    const Bytes udp = header(kUdp, 24);
    return {rule(0x50, {own}),
            rule(0x50, {ethernet(1, 0x5e, 0xff, 0xff)}),
            rule(0x50, {ethernet(0xff, 0xff, 0xff, 0xff)}),
            rule(0x10, {ethernet(1, 0, 1, 0), ipv4}),
            rule(0x50, {own, header(kVxlan, 16), ethernet(0, 0, 0, 0)}),
            rule(0x10, {own, ipv4, udp, header(kVxlan, 16), own, ipv4}),
            rule(0x20, {own, ipv4, udp}),
            rule(0x30, {own, ipv4, header(kTcp, 24)}),
            rule(0x50, {infiniband({0xff, 0x12, 0x40, 0x1b})}),
            rule(0x50, {infiniband({0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff, 239, 1, 2, 3})}),
            rule(0x10, {infiniband({}), ipv4, udp}),
            rule(0x10, {ipv4, udp}),
            rule(0x10, {udp})};
}

}  // namespace

RuleVerdict check_vf_rule(std::span<const uint8_t> sent, uint32_t words) {
    Bytes mailbox(kMailbox);
    for (size_t at = 0; !sent.empty() && at < kMailbox; at += sent.size()) {
        std::copy_n(sent.begin(), std::min(sent.size(), kMailbox - at), &mailbox[at]);
    }
    if (!driver_bound_rule(mailbox.data(), words)) {
        return {};
    }
    check_walk(mailbox);

    // Cut to its length, so that ASan sees a read past it.
    Bytes exact(mailbox.begin(), mailbox.begin() + 4 * ptrdiff_t{words});
    if (!driver_confine_rule(exact.data(), 4 * words)) {
        return {.bounded = true};
    }
    require(exact[2] == 0 || exact[2] == 3, "a sniffer, a mirror or a unicast default has passed");
    require((exact[3] & 4) == 0 && exact[5] == 0 && exact[6] == 0,
            "an exclusive rule, or one for another function, has passed");
    require(begins_with(exact, kEthernet) || begins_with(exact, kInfiniBand),
            "a rule that names no destination has passed");
    begins_with(exact, kEthernet) ? check_ethernet(exact) : check_infiniband(exact);
    return {.bounded = true, .confined = true};
}

uint64_t check_vf_rules(uint64_t seed, uint64_t count) {
    const std::vector<Bytes> rules = stock_rules();
    for (const Bytes& each : rules) {
        const RuleVerdict verdict = check_vf_rule(each, static_cast<uint32_t>(each.size() / 4));
        // The others get their Ethernet header before they are confined.
        const bool complete = begins_with(each, kEthernet) || begins_with(each, kInfiniBand);
        require(verdict.bounded && verdict.confined == complete,
                "a stock driver's rule is refused");
    }

    std::mt19937_64 random(seed);
    uint64_t passed = 0;
    for (; count > 0; --count) {
        Bytes damaged = rules[random() % rules.size()];
        while (random() % 3 == 0) {
            Bytes more = header(kIpv4, 24);
            std::fill(more.begin() + 4, more.end(), 0xff);
            damaged.insert(damaged.end(), more.begin(), more.end());
        }
        const auto words = static_cast<uint32_t>(random() % 8 == 0 ? random() >> random() % 64
                                                                   : damaged.size() / 4);
        for (uint64_t changes = random() % 4; changes > 0; --changes) {
            damaged[random() % damaged.size()] ^=
                static_cast<uint8_t>(random() % 2 == 0 ? random() : 1U << random() % 8);
        }
        passed += check_vf_rule(damaged, words).confined;
    }
    return passed;
}

}  // namespace model
