// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <gtest/gtest.h>

#include <random>

#include "unit/cx3emu/verbs.hpp"

namespace cx3::test {

using namespace std::chrono_literals;
using Ints = std::vector<int>;

namespace syndrome {
constexpr int kLength = 0x01;
constexpr int kOperation = 0x02;
constexpr int kProtection = 0x04;
constexpr int kFlushed = 0x05;
constexpr int kBind = 0x06;
constexpr int kRemoteInvalid = 0x12;
constexpr int kRemoteAccess = 0x13;
constexpr int kRemoteOperation = 0x14;
constexpr int kRetries = 0x15;
constexpr int kRnrRetries = 0x16;
}  // namespace syndrome

namespace event {
constexpr int kCompletion = 0x00;
constexpr int kEstablished = 0x02;
constexpr int kDrained = 0x03;
constexpr int kCqError = 0x04;
constexpr int kQpFatal = 0x05;
constexpr int kCommand = 0x0a;
constexpr int kInvalidRequest = 0x10;
constexpr int kAccessViolation = 0x11;
constexpr int kLastWqe = 0x13;
constexpr int kSrqLimit = 0x14;
constexpr int kChannel = 0x18;
constexpr int kFunctionReset = 0x1c;
}  // namespace event

namespace state {
constexpr int kReset = 0;
constexpr int kInit = 1;
constexpr int kRts = 3;
constexpr int kSendError = 4;
constexpr int kError = 6;
}  // namespace state

// Two open cards on one fabric, each with a region.
struct TwoCards : testing::Test {
    TwoCards() {
        a.event_types();
        b.event_types();
    }

    World world;
    Verbs a{world};
    Verbs b{world};
    Sge here = a.region(4 * Host::kPage);
    Sge there = b.region(4 * Host::kPage);
};

// Throws, and so fails the test, unless exactly one completion is waiting.
inline Cqe only_completion(Qp& qp) {
    const std::vector<Cqe> found = qp.cq.poll();
    if (found.size() != 1) {
        throw std::runtime_error(std::to_string(found.size()) + " completions instead of one");
    }
    return found[0];
}

class Dice {
public:
    explicit Dice(uint64_t seed) : engine_(seed) {}

    uint64_t any() { return engine_(); }
    uint32_t below(uint64_t limit) { return static_cast<uint32_t>(engine_() % limit); }
    void fill(Bytes bytes) {
        for (uint8_t& byte : bytes) {
            byte = static_cast<uint8_t>(engine_());
        }
    }

private:
    std::mt19937_64 engine_;
};

}  // namespace cx3::test
