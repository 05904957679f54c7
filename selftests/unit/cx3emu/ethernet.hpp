// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <algorithm>

#include "unit/cx3emu/fixture.hpp"

namespace cx3::test {

constexpr uint8_t kEnable = 2;
constexpr Mac kGroupMac{0x01, 0x00, 0x5e, 0x00, 0x00, 0x07};
constexpr Mac kHostMac{0x02, 0x00, 0x00, 0x00, 0x00, 0x0b};

inline Buffer frame_to(const Mac& mac, size_t size = 200) {
    Buffer frame(size);
    Dice(size).fill(frame);
    std::copy_n(mac.begin(), std::min(size, mac.size()), frame.begin());
    return frame;
}

struct EthernetCard : Verbs {
    explicit EthernetCard(World& world, TableShape shape = {},
                          const Settings& initial = {.ethernet = true, .dmfs = true})
        : Verbs(world, initial, shape) {}

    Qp& raw_qp() {
        Qp& created = qp({.type = Type::kMlx});
        created.connect(0, 0);
        created.receives.post({inbox});
        return created;
    }
    void steer(const Mac& mac, const std::vector<uint32_t>& members) {
        Gid gid{0, 0, 0, 0, 0, 1, 0, static_cast<uint8_t>((mac[0] & 1) != 0 ? 0 : 2)};
        write_bytes(gid, 10, mac);
        Buffer entry = mcg_entry(gid, members);
        entry[4] = 1 << 6;
        must({Op::kWriteMcg, hash(gid, 1), entry});
    }
    void set_port(uint32_t part, const Buffer& box) { must({Op::kSetPort, part << 8 | 1, box, 1}); }

    void filter(uint8_t mode, uint64_t value = 0) {
        must({.op = Op::kSetMcastFilter, .modifier = 1, .op_modifier = mode, .value = value});
    }

    // Empty if nothing has come.
    Buffer take(Qp& receiver) {
        const std::vector<Cqe> found = receiver.cq.poll();
        if (found.empty()) {
            return {};
        }
        receiver.receives.post({inbox});
        return {bytes(inbox).begin(), bytes(inbox).begin() + found[0].length()};
    }

    Sge inbox = region(kPage);
};

struct Ethernet : testing::Test {
    // In two pieces, of which the first has an odd length.
    void send(const Buffer& frame, Wqe wqe = Wqe(Wqe::kSend)) {
        const auto size = static_cast<uint32_t>(frame.size());
        const uint32_t first = size / 2 | 1;
        write_bytes(a.bytes(staging), 0, ConstBytes(frame).first(first));
        write_bytes(a.bytes(staging), 2048, ConstBytes(frame).subspan(first));
        sender.post(wqe.data(staging.part(0, first)).data(staging.part(2048, size - first)));
        syndromes = sender.cq.syndromes();
    }

    bool arrives(const Mac& mac, std::optional<uint16_t> tag = std::nullopt) {
        Buffer frame = frame_to(mac);
        Be32(12).set(frame, tag ? 0x8100'0000 | *tag : 0x0800'4500);
        send(frame);
        return b.take(receiver) == frame;
    }

    World world;
    EthernetCard a{world};
    EthernetCard b{world};
    Sge staging = a.region(Host::kPage);
    Qp& sender = a.raw_qp();
    Qp& receiver = b.raw_qp();
    Ints syndromes;
};

}  // namespace cx3::test
