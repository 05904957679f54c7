// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <vector>

#include "lib/measure/meter.hpp"
#include "lib/verbs/buffer.hpp"

namespace mcg {

// Messages of one size in registered memory. With one slot, all share it.
class Slots {
public:
    Slots(const Port& port, uint32_t count, uint32_t header, uint32_t size, int remote_access);

    uint32_t count() const { return count_; }
    std::span<std::byte> message(uint64_t sequence) const {
        return memory_.bytes().subspan(offset(sequence) + header_, size_);
    }
    // With the header.
    ibv_sge segment(uint64_t sequence) const {
        return memory_.segment(memory_.bytes().subspan(offset(sequence), header_ + size_));
    }
    uint32_t remote_key() const { return memory_.remote_key(); }

    // Whole cache lines, so that the device and the CPU never write the same one.
    static size_t stride_for(size_t bytes) { return (bytes + 63) / 64 * 64; }

private:
    size_t offset(uint64_t sequence) const {
        return sequence % count_ * stride_for(size_t{header_} + size_);
    }

    uint32_t count_;
    uint32_t header_;
    uint32_t size_;
    Buffer memory_;
};

// One end's QP in the ud, send, write and read tests, connected to the other's. Work requests are
// built once and posted in chains, of which only the last asks for a completion.
//
// Nothing in UD holds a sender back, so a UD stream is paced: a chain's last message carries the
// count so far as immediate data, and the receiver returns it in an empty message as a credit.
class Link {
public:
    struct Shape {
        uint32_t send_depth = 0;
        uint32_t receive_depth = 0;
        uint32_t longest_chain = 1;
    };
    struct Harvest {
        uint32_t completions = 0;
        uint64_t sent = 0;  // messages newly known to be done
        uint32_t received = 0;
        bool failed = false;
    };

    // Posts the receives and exchanges addresses.
    Link(VerbsEnd& end, const Shape& shape);

    // Whether the test's messages complete at the end that they go to. To see an RDMA write, that
    // end needs immediate data.
    static bool uses_receives(const Request& request);

    static bool is_paced(const Request& request) {
        return request.test == Test::ud && !request.latency;
    }

    // Starts so many sends, writes or reads.
    void start(uint32_t messages, bool signalled);
    // Takes the completions that are ready. Each is checked, each message is inspected, and each
    // receive is posted again. Faults go to the tally.
    Harvest harvest();

    uint64_t started() const { return started_; }
    uint64_t in_flight() const { return started_ - done_; }
    // In a paced stream, the messages that the receiver may not have taken yet.
    uint32_t uncredited() const { return paced_ ? static_cast<uint32_t>(started_) - credit_ : 0; }
    void write_off() { credit_ = static_cast<uint32_t>(started_); }
    // For a ping-pong of plain RDMA writes, which watches memory.
    std::byte& last_byte_out() const { return outgoing_.message(0).back(); }
    std::byte& last_byte_in() const { return incoming_.message(0).back(); }

private:
    void build_chains(const Place& theirs);
    void post_receives(uint32_t count);
    void return_credit();
    bool finish_sends(const ibv_wc& completion);
    bool finish_receive(const ibv_wc& completion);
    void check_message(const ibv_wc& completion);

    const Request& request_;
    Tally& tally_;
    bool paced_;
    bool takes_credits_;
    uint32_t send_depth_;
    Slots outgoing_;
    Slots incoming_;
    CompletionQueue completions_;
    Handle<ibv_ah> address_;
    QueuePair pair_;

    std::vector<ibv_send_wr> sends_;
    std::vector<ibv_sge> send_segments_;
    std::vector<ibv_recv_wr> receives_;
    std::vector<ibv_sge> receive_segments_;
    std::vector<ibv_wc> batch_;
    uint64_t remote_buffer_ = 0;
    uint32_t remote_slots_ = 1;

    uint64_t started_ = 0;
    uint64_t done_ = 0;
    uint64_t receives_posted_ = 0;
    uint64_t received_ = 0;
    uint32_t credit_ = 0;
    uint32_t credit_returned_ = 0;
};

}  // namespace mcg
