// SPDX-License-Identifier: GPL-2.0-only
// Send and receive descriptors on every kind of QP, while the memory behind them changes.
#include "fuzz/cx3emu/session.hpp"

namespace cx3::test {
namespace {

// The headers that mlx4_ib builds for QP0, and the start of a directed-route SMP.
std::string management_headers(uint8_t hops) {
    Buffer bytes(8 + 20 + 32);
    Be64(0).set(bytes, 0xf002'ffff'0000'ffff);
    Be32(8).set(bytes, 0x6400'ffff);
    Be32(28).set(bytes, 0x0181'0101);
    bytes[35] = hops;
    Be16(44).set(bytes, 0x15);
    return {bytes.begin(), bytes.end()};
}

std::string udp_headers() {
    Buffer bytes(14 + 20 + 8);
    write_bytes(bytes, 0, Session::kMac);
    Be64(12).set(bytes, 0x0800'4500'0040'0000);
    bytes[23] = 17;
    return {bytes.begin(), bytes.end()};
}

Wqe valid_request(Session& session) {
    const auto data = [&] { return session.some_memory(); };
    const auto opcode = [&](std::initializer_list<Wqe::Opcode> choices) {
        return Wqe(choices.begin()[session.below(choices.size())], session.window.key);
    };
    const Sge word = session.region.part(64, 8);
    switch (session.below(10)) {
    case 0:
        return opcode({Wqe::kSend, Wqe::kSendImmediate, Wqe::kSendInvalidate})
            .data(data())
            .text("hello");
    case 1:
        return opcode({Wqe::kWrite, Wqe::kWriteImmediate, Wqe::kRead})
            .remote(data())
            .data(data())
            .data(data());
    case 2:
        return opcode({Wqe::kCompareSwap, Wqe::kFetchAdd, Wqe::kMaskedFetchAdd})
            .remote(data())
            .operands(1, 0)
            .data(word);
    case 3:
        return Wqe(Wqe::kMaskedCompareSwap).remote(data()).operands(1, 0).operands(1, 1).data(word);
    case 4:
        return Wqe(Wqe::kFastRegister).registration(session.window, session.region.address);
    case 5:
        return Wqe(Wqe::kLocalInvalidate).invalidation(session.window.key);
    case 6:
        return opcode({Wqe::kSend, Wqe::kSendImmediate})
            .to(session.verbs.lid, session.some_qp().qpn)
            .data(data());
    case 7:
        return Wqe(Wqe::kSend).to_group(session.group).data(data());
    case 8:
        return Wqe(Wqe::kSend)
            .text(management_headers(session.any<uint8_t>()))
            .data(session.region.part(0, 228));
    default:
        return Wqe(Wqe::kSend).text(udp_headers()).data(data());
    }
}

void step(Session& session) {
    Qp& qp = session.some_qp();
    switch (session.below(12)) {
    case 0:
    case 1: {
        Receives& queue = session.any<bool>() ? session.srq : qp.receives;
        queue.post({session.some_memory(), session.some_memory()});
        session.damage(queue.ring);
        break;
    }
    case 2:
    case 3:
        session.meddle();
        break;
    case 4:
        qp.cq.poll();
        qp.cq.arm(static_cast<unsigned>(session.below(4)), session.any<bool>());
        break;
    case 5:
        session.verbs.command(
            {session.input.PickValueInArray(
                 {Op::kToError, Op::kSqerr2Rts, Op::kRts2Sqd, Op::kSqd2Rts, Op::kToReset}),
             qp.qpn, qp.mailbox});
        break;
    case 6:
        session.damage(session.verbs.bytes(session.region.part(0, 256)));
        break;
    default:
        Wqe wqe = valid_request(session);
        session.damage(wqe.bytes);
        session.any<bool>() ? qp.enqueue(wqe) : qp.post(wqe);
    }
}

}  // namespace
}  // namespace cx3::test

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    cx3::test::Session session(data, size);
    while (session.input.remaining_bytes() > 0) {
        cx3::test::step(session);
    }
    session.let_time_pass();
    return 0;
}
