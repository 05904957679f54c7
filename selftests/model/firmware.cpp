// SPDX-License-Identifier: GPL-2.0-only
#include "model/firmware.hpp"

#include <cerrno>
#include <cstring>

namespace model {
namespace {

constexpr uint16_t kRead = 0x25;
constexpr uint16_t kWrite = 0x26;
constexpr uint16_t kHash = 0x27;
constexpr uint16_t kAttachRule = 0x65;
constexpr uint8_t kRegular = 0;
constexpr uint8_t kAllDefault = 1;
constexpr uint32_t kLow24 = 0xffffff;
constexpr Qps kNobody;

uint32_t word_at(const uint8_t* bytes) {
    return uint32_t{bytes[0]} << 24 | uint32_t{bytes[1]} << 16 | uint32_t{bytes[2]} << 8 | bytes[3];
}

}  // namespace

void Qps::add(uint32_t qpn) {
    require(qpn < 64, "the card was given a QP that never existed");
    require(!has(qpn), "a QP gets a frame twice");
    set_ |= uint64_t{1} << qpn;
}

Firmware::Firmware(const Scenario& scenario)
    : scenario_(&scenario),
      entries_(scenario.card.dmfs ? 0 : scenario.card.heads + scenario.card.overflow) {}

// A group's number is the last byte of its name, but for broadcast's.
size_t Firmware::group_of(std::span<const uint8_t> name, bool ethernet) const {
    const size_t number = name.back() == 0xff ? 0 : name.back();
    require(
        number < scenario_->groups.size() &&
            std::ranges::equal(name, std::span(scenario_->groups[number].gid).last(name.size())) &&
            ethernet == (scenario_->groups[number].cast != Cast::infiniband),
        "the card was given a group that nobody joined");
    return number;
}

Firmware::Entry Firmware::decode(const uint8_t* mailbox) const {
    Entry entry{.next = word_at(mailbox) >> 6};
    std::copy_n(mailbox, entry.bytes.size(), entry.bytes.begin());
    const uint32_t count = word_at(mailbox + 4) & kLow24;
    require(count <= scenario_->card.capacity, "an entry has more members than slots");
    for (uint32_t slot = 0; slot < count; ++slot) {
        entry.members.add(word_at(mailbox + 32 + 4 * slot) & kLow24);
    }
    return entry;
}

int Firmware::add_rule(const uint8_t* mailbox, uint64_t* id) {
    Rule rule{++last_id_, mailbox[2], kNone, word_at(mailbox + 8)};
    if (rule.type == kRegular) {
        const bool ethernet = mailbox[19] == 1;
        rule.group = group_of({mailbox + (ethernet ? 26 : 32), ethernet ? 6U : 16U}, ethernet);
    }
    Contents held;
    read(held);
    const driver_setup& card = scenario_->card;
    const Qps& peers = rule.type == kRegular      ? held.entries[rule.group]
                       : rule.type == kAllDefault ? held.unicast_default
                                                  : held.multicast_default;
    if (peers.size() == card.capacity ||
        (rule.type == kRegular && peers.empty() && held.used == card.heads + card.overflow)) {
        return -ENOMEM;
    }
    rules_.push_back(rule);
    *id = rule.id;
    return 0;
}

int Firmware::execute(uint16_t op, uint64_t in, uint32_t modifier, uint8_t op_modifier,
                      uint64_t* out) {
    const auto* mailbox = reinterpret_cast<const uint8_t*>(in);
    if (op == kHash) {
        *out = scenario_->groups[group_of({mailbox, 16}, mailbox[0] == 0)].head;
    } else if (op == kRead) {
        std::ranges::copy(entries_.at(modifier).bytes, reinterpret_cast<uint8_t*>(*out));
    } else if (op == kWrite && op_modifier != 0) {
        defaults_.at(modifier >> 1 & 1) = decode(mailbox).members;
    } else if (op == kWrite) {
        Entry& entry = entries_.at(modifier) = decode(mailbox);
        if (!entry.members.empty()) {
            entry.group = group_of({mailbox + 16, 16}, mailbox[4] >> 6 == 1);
        }
    } else if (op == kAttachRule) {
        return add_rule(mailbox, out);
    } else {
        require(std::erase_if(rules_, [&](const Rule& rule) { return rule.id == in; }) == 1,
                "a rule was detached that the card does not hold");
    }
    return 0;
}

void Firmware::read_chain(uint32_t head, Contents& contents) const {
    if (entries_[head].members.empty()) {
        return;
    }
    for (uint32_t index = head;; ++contents.used) {
        const Entry& entry = entries_.at(index);
        require(entry.group != kNone && scenario_->groups[entry.group].head == head,
                "a chain leads to an entry that is empty, or is another chain's");
        require(contents.entries[entry.group].empty(), "a chain holds a group twice");
        contents.entries[entry.group] = entry.members;
        contents.digest = mix(contents.digest, entry.group + 1);
        ++contents.chain_lengths[head];
        index = entry.next;
        if (index == 0) {
            return;
        }
        require(index >= scenario_->card.heads, "a link leads to a head");
    }
}

void Firmware::read(Contents& contents) const {
    contents.entries.assign(scenario_->groups.size(), {});
    contents.chain_lengths.assign(scenario_->card.heads, 0);
    contents.used = 0;
    contents.digest = 0;
    contents.multicast_default = defaults_[0];
    contents.unicast_default = defaults_[1];
    for (uint32_t head = 0; !entries_.empty() && head < scenario_->card.heads; ++head) {
        read_chain(head, contents);
    }
    for (const Rule& rule : rules_) {
        if (rule.type == kRegular) {
            contents.used += contents.entries[rule.group].empty();
            contents.entries[rule.group].add(rule.qpn);
        } else {
            (rule.type == kAllDefault ? contents.unicast_default : contents.multicast_default)
                .add(rule.qpn);
        }
    }
}

// For a frame to that group, or with kNone to an address that nobody has joined.
const Qps& Firmware::recipients(const Contents& contents, Cast cast, size_t group) const {
    if (group != kNone && !contents.entries[group].empty()) {
        return contents.entries[group];
    }
    if (cast == Cast::infiniband) {
        return kNobody;
    }
    const bool falls_through = scenario_->card.dmfs && contents.multicast_default.empty();
    return cast == Cast::unicast || falls_through ? contents.unicast_default
                                                  : contents.multicast_default;
}

}  // namespace model
