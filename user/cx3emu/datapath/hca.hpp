// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <deque>
#include <memory>
#include <set>

#include "cx3emu/datapath/completion_queue.hpp"
#include "cx3emu/datapath/controller.hpp"
#include "cx3emu/datapath/diagnostics.hpp"
#include "cx3emu/datapath/queue_pair.hpp"
#include "cx3emu/datapath/steering.hpp"
#include "cx3emu/datapath/traffic_counters.hpp"

namespace cx3 {

// Where INIT_HCA put the card's tables in ICM.
struct Profile {
    IcmTable qps;
    IcmTable srqs;
    IcmTable cqs;
    IcmTable eqs;
    IcmTable keys;
    IcmTable groups;
    uint64_t mtt_base = 0;
    unsigned log_hash_heads = 0;
    bool device_managed_steering = false;
    bool a0_steering = false;
};

// The host channel adapter: everything that exists from INIT_HCA until CLOSE_HCA or a reset.
// Objects refer to each other by number, because the guest may destroy them in any order.
class Hca final : public PortOwner {
public:
    Hca(Board& card, const Profile& layout);
    Hca(const Hca&) = delete;
    Hca& operator=(const Hca&) = delete;
    ~Hca() override;

    // A 32-bit write to a doorbell page, with the value as the driver composed it.
    void doorbell(FunctionNumber from, uint32_t page, uint32_t offset, uint32_t value);

    Function& function(uint64_t number) {
        require(number < functions.size(), Mistake::bad_parameter, "no such function", number);
        return functions[number];
    }
    // Stops a function's traffic. The host then takes back everything that the function held.
    void stop_function(FunctionNumber number);
    Reply receive(Port& port, const Packet& packet, bool looped_back) override;
    void port_changed(const Port& port) override;

    // A QP's number has bits above its index in the table once that index has been reused.
    uint32_t qp_index(uint32_t qpn) const { return qpn & (qps.size() - 1); }
    QueuePair* find_qp(uint32_t qpn);
    bool is_special(const QueuePair& qp) const {
        return special_qp_base != 0 && qp.qpn - special_qp_base < 2 * Node::kPorts;
    }
    // The QP that a packet for this number goes to: 0 and 1 mean the port's own QP0 and QP1.
    QueuePair* find_addressee(const Port& port, uint32_t qpn);
    Port& port_of(const QueuePair& qp) { return board.node.port(qp.port_number()); }

    // The driver fetches the request when it has seen the event.
    void ask_driver(const Controller::Request& request);

    // A QP whose completion is lost fails.
    void complete(QueuePair& qp, const Completion& completion);
    // Moves a QP to the error state and flushes its work requests.
    void fail(QueuePair& qp);
    // The same, for an error that no completion reports.
    void fail(QueuePair& qp, EventType event);

    Board& board;
    const Profile profile;
    Mtt mtt;
    MemoryKeys keys;
    std::deque<Function> functions;
    // The host's, which get every event but a completion.
    EventQueues& events;
    ObjectTable<CompletionQueue> cqs;
    ObjectTable<SharedReceiveQueue> srqs;
    ObjectTable<QueuePair> qps;
    std::unique_ptr<Steering> steering;
    Controller controller;
    Diagnostics diagnostics;
    TrafficCounters traffic;
    // QP0 of ports 1 and 2, then QP1 of each, have the four numbers from here.
    uint32_t special_qp_base = 0;

    // Kept from one message to the next, so that the data path allocates nothing.
    Payload gathered;
    Payload reframed;
    Payload untagged;
    Payload scattered;
    std::vector<Member> members;

private:
    void arm_cq(const Function& from, uint32_t page, uint32_t command, uint32_t consumer);
    bool flush_receives(QueuePair& qp);
    void watch_failed_qps(Duration delay);

    std::set<uint32_t> failed_qps_;
    Timer flush_timer_;
};

}  // namespace cx3
