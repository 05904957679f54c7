// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <array>
#include <functional>

#include "cx3emu/base/field.hpp"

namespace cx3 {

using Mad = std::array<uint8_t, 256>;

namespace mad {
constexpr Byte kBaseVersion(0);
constexpr Byte kClass(1);
constexpr Byte kClassVersion(2);
constexpr Byte kMethod(3);
constexpr Be16 kStatus(4);
constexpr Be64 kTransaction(8);
constexpr Be16 kAttribute(16);
constexpr Be32 kModifier(20);
constexpr size_t kData = 64;
constexpr size_t kDataSize = 64;

// Only in a directed-route packet.
constexpr Be16 kReturning = kStatus.bit(15);
constexpr Byte kHopPointer(6);
constexpr Byte kHopCount(7);
constexpr size_t kInitialPath = 128;
constexpr size_t kReturnPath = 192;
constexpr size_t kPathSize = 64;

enum Class : uint8_t { kLidRouted = 0x01, kPerformance = 0x04, kDirectedRoute = 0x81 };
enum Method : uint8_t { kGet = 0x01, kSet = 0x02, kTrap = 0x05, kGetResponse = 0x81 };
enum Status : uint16_t { kOk = 0, kUnsupported = 0x0c, kInvalidValue = 0x1c };
enum Attribute : uint16_t {
    kNotice = 0x02,
    kNodeDescription = 0x10,
    kNodeInfo = 0x11,
    kSwitchInfo = 0x12,
    kGuidInfo = 0x14,
    kPortInfo = 0x15,
    kPkeyTable = 0x16,
    kSlToVlTable = 0x17,
    kUnicastForwarding = 0x19,
    kMulticastForwarding = 0x1b,
    kVendorPortInfo = 0xff90,
};
}  // namespace mad

// A subnet manager's Get or Set. Both are answered with the attribute as it then stands.
struct Query {
    uint16_t attribute;
    uint32_t modifier;
    ConstBytes given;  // empty for a Get
    Bytes answer;

    bool sets() const { return !given.empty(); }

    // For an attribute that is one block of a table.
    template <typename Word, size_t kSize>
    mad::Status exchange_block(std::array<Word, kSize>& table, uint32_t block) const {
        constexpr size_t kPerBlock = mad::kDataSize / sizeof(Word);
        if (block >= kSize / kPerBlock) {
            return mad::kInvalidValue;
        }
        for (size_t i = 0; i < kPerBlock; ++i) {
            const Field<Word> field(i * sizeof(Word));
            Word& word = table[block * kPerBlock + i];
            word = sets() ? field.get(given) : word;
            field.set(answer, word);
        }
        return mad::kOk;
    }
};

bool is_query(const Mad& request);
// The response to `request`. Only a subnet manager's query reaches the agent.
Mad respond_with(const Mad& request, const std::function<mad::Status(const Query&)>& agent);

struct NodeInfo {
    enum Type : uint8_t { kChannelAdapter = 1, kSwitch = 2 };

    Type type;
    size_t ports;
    uint64_t system_guid;
    uint64_t node_guid;
    uint64_t port_guid;
    uint16_t device;
    size_t arrival_port;

    mad::Status describe(const Query& query) const;
};

}  // namespace cx3
