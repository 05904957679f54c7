// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <array>
#include <optional>

#include "cx3emu/datapath/object_table.hpp"
#include "cx3emu/datapath/rings.hpp"

namespace cx3 {

enum class EventType : uint8_t {
    kCompletion = 0x00,
    kCommunicationEstablished = 0x02,
    kSendQueueDrained = 0x03,
    kCqError = 0x04,
    kQpFatal = 0x05,
    kPortChange = 0x09,
    kCommand = 0x0a,
    kInvalidRequest = 0x10,
    kAccessViolation = 0x11,
    kLastWqeReached = 0x13,
    kSrqLimit = 0x14,
    kChannel = 0x18,
    kOperationRequired = 0x1a,
    kFunctionReset = 0x1c,
};

struct Event {
    // `number` is that of the QP, CQ or SRQ which the event is about.
    explicit Event(EventType event_type, uint32_t number = 0) : type(event_type) {
        Byte(1).set(entry, static_cast<uint8_t>(type));
        Be32(4).set(entry, number);
    }

    EventType type;
    ProducerRing::Entry entry{};
};

// The EQs of one function, which interrupt on its own vectors.
class EventQueues {
public:
    static constexpr size_t kContextSize = 64;

    EventQueues(Board& board, const Mtt& mtt, IcmTable table, FunctionNumber function)
        : board_(board), mtt_(mtt.of(function)), function_(function), queues_(board.icm, table) {}

    void create(uint32_t eqn, ConstBytes context);
    void destroy(uint32_t eqn) { queues_.destroy(eqn); }
    void require_exists(uint32_t eqn) { queues_.at(eqn); }
    // Bit n of `types` stands for the event type n.
    void map(uint64_t types, uint32_t eqn);
    void unmap(uint64_t types);
    void doorbell(uint32_t eqn, uint32_t consumer, bool arm);

    // To the queue that the event's type is mapped to, if any.
    void post(const Event& event);
    void post_to(uint32_t eqn, const Event& event);

private:
    struct Queue {
        ProducerRing ring;
        unsigned vector;
        uint32_t consumer = 0;
        bool armed = true;
    };

    void route(uint64_t types, std::optional<uint32_t> eqn);
    void interrupt_if_due(Queue& queue);

    Board& board_;
    Mtt mtt_;
    FunctionNumber function_;
    ObjectTable<Queue> queues_;
    std::array<std::optional<uint32_t>, 64> routes_;
};

}  // namespace cx3
