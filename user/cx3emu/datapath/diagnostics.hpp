// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include "cx3emu/datapath/completion.hpp"

namespace cx3 {

// The transport's error counters, which the driver shows in hw_counters/. The values are offsets
// in the report.
enum class Diagnostic : size_t {
    kInvalidRequestsReceived = 0x48,
    kAccessViolations = 0x50,
    kRnrNaksSent = 0x68,
    kRnrNaksReceived = 0x6c,
    kOutOfSequence = 0x100,
    kDatagramsDiscarded = 0x118,
    kCqOverflows = 0x1a0,
};

class Diagnostics {
public:
    void count(Diagnostic which) { increment(static_cast<size_t>(which)); }

    // The send queue's counter of a local error follows the receive queue's.
    void count(const Completion& completion) {
        if (cqe::kOpcode.get(completion.entry) == cqe::kError) {
            const Syndrome syndrome{cqe::kSyndrome.get(completion.entry)};
            increment(send_offset(syndrome) - (completion.side == Side::kReceive ? 4 : 0));
        }
    }

    ConstBytes report() const { return report_; }

private:
    static size_t send_offset(Syndrome syndrome) {
        switch (syndrome) {
        case Syndrome::kLocalLength:
            return 0x04;
        case Syndrome::kLocalOperation:
            return 0x0c;
        case Syndrome::kLocalProtection:
            return 0x1c;
        case Syndrome::kFlushed:
            return 0x24;
        case Syndrome::kBind:
            return 0x2c;
        case Syndrome::kRemoteInvalidRequest:
            return 0x44;
        case Syndrome::kRemoteAccess:
            return 0x4c;
        case Syndrome::kRemoteOperation:
            return 0x54;
        case Syndrome::kRetriesExceeded:
            return 0x5c;
        case Syndrome::kRnrRetriesExceeded:
            break;
        }
        return 0x64;
    }
    void increment(size_t offset) { Be32(offset).set(report_, Be32(offset).get(report_) + 1U); }

    std::array<uint8_t, 0x200> report_{};
};

}  // namespace cx3
