// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <array>

#include "cx3emu/datapath/memory_keys.hpp"
#include "cx3emu/datapath/rings.hpp"

namespace cx3 {

enum class SendOpcode : uint8_t {
    kNop = 0x00,
    kSendInvalidate = 0x01,
    kWrite = 0x08,
    kWriteImmediate = 0x09,
    kSend = 0x0a,
    kSendImmediate = 0x0b,
    kRead = 0x10,
    kCompareSwap = 0x11,
    kFetchAdd = 0x12,
    kMaskedCompareSwap = 0x14,
    kMaskedFetchAdd = 0x15,
    kFastRegister = 0x19,
    kLocalInvalidate = 0x1b,
};

// A send work request, copied out of the guest's ring. Its segments are read one after another.
class SendRequest {
public:
    static constexpr size_t kControlSize = 16;

    ConstBytes control() const { return ConstBytes(bytes_).first(kControlSize); }
    SendOpcode opcode() const { return SendOpcode{Byte(3).bits(4, 0).get(bytes_)}; }
    bool signalled() const { return Byte(11).bits(3, 2).is_set(bytes_); }
    bool solicited() const { return Byte(11).bit(1).is_set(bytes_); }
    uint32_t immediate() const { return Be32(12).get(bytes_); }

    Bytes next_segment(size_t size);
    // Makes `payload` the data of all remaining segments, which must not exceed `max_length`.
    void gather(const MemoryKeys& keys, Domain domain, Access access, uint64_t max_length,
                Payload& payload);

private:
    friend class SendQueue;

    std::array<uint8_t, 1024> bytes_;
    size_t size_ = 0;
    size_t position_ = 0;
    uint32_t slots_ = 0;
};

class SendQueue {
public:
    SendQueue(QueueBuffer buffer, WorkRing ring);

    // Copies the oldest request that has not completed. False if there is none.
    bool peek(SendRequest& request) const;
    void pop(const SendRequest& request) { head_ += request.slots_; }
    uint32_t head() const { return head_; }

private:
    QueueBuffer buffer_;
    WorkRing ring_;
    uint32_t head_ = 0;
};

}  // namespace cx3
