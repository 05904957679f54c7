// SPDX-License-Identifier: GPL-2.0-only
// A machine with one card in it, and no QEMU. Offsets and opcodes are spelled out again here, from
// the kernel's driver, so that a wrong one in the card fails a test. The fuzzers use this too.
#pragma once

#include <algorithm>
#include <stdexcept>
#include <string>
#include <vector>

#include "cx3emu/pci/card.hpp"

namespace cx3::test {

enum class Op : uint16_t {
    kQueryDevCap = 0x03,
    kQueryFw = 0x04,
    kInitHca = 0x07,
    kCloseHca = 0x08,
    kInitPort = 0x09,
    kClosePort = 0x0a,
    kSetPort = 0x0c,
    kSw2HwMpt = 0x0d,
    kHw2SwMpt = 0x0f,
    kMapEq = 0x12,
    kSw2HwEq = 0x13,
    kSw2HwCq = 0x16,
    kHw2SwCq = 0x17,
    kRst2Init = 0x19,
    kInit2Rtr = 0x1a,
    kRtr2Rts = 0x1b,
    kSqerr2Rts = 0x1d,
    kToError = 0x1e,
    kRts2Sqd = 0x1f,
    kSqd2Rts = 0x20,
    kToReset = 0x21,
    kQueryQp = 0x22,
    kConfSpecialQp = 0x23,
    kMadIfc = 0x24,
    kReadMcg = 0x25,
    kWriteMcg = 0x26,
    kMgidHash = 0x27,
    kModifyCq = 0x2c,
    kAccessMem = 0x2e,
    kDiagRprt = 0x30,
    kNop = 0x31,
    kSw2HwSrq = 0x35,
    kArmSrq = 0x40,
    kQueryPort = 0x43,
    kSetVlanFilter = 0x47,
    kSetMcastFilter = 0x48,
    kQueryIfStat = 0x54,
    kQueryFunc = 0x56,
    kArmChannel = 0x57,
    kGenEqe = 0x58,
    kGetOpReq = 0x59,
    kFlrDone = 0x5b,
    kUpdateQp = 0x61,
    kFlowAttach = 0x65,
    kFlowDetach = 0x66,
    kRunFw = 0xff6,
    kUnmapIcm = 0xff9,
    kMapIcm = 0xffa,
    kUnmapIcmAux = 0xffb,
    kMapIcmAux = 0xffc,
    kUnmapFa = 0xffe,
    kMapFa = 0xfff,
};

namespace status {
constexpr int kOk = 0x00;
constexpr int kInternalError = 0x01;
constexpr int kBadOpcode = 0x02;
constexpr int kBadParameter = 0x03;
constexpr int kBadSystemState = 0x04;
constexpr int kExceedsLimit = 0x08;
constexpr int kBadResourceState = 0x09;
constexpr int kBadIndex = 0x0a;
constexpr int kIcmError = 0x0c;
constexpr int kBadQpState = 0x10;
constexpr int kBadSize = 0x40;
constexpr int kStillRunning = -1;
}  // namespace status

using Buffer = std::vector<uint8_t>;

struct Request {
    Op op;
    uint32_t modifier = 0;
    Buffer inbox{};  // if empty, `value` is passed instead
    uint8_t op_modifier = 0;
    uint64_t value = 0;
    bool by_event = false;
    uint8_t function = 0;  // on whose behalf
};

struct World {
    void wait(Duration time) {
        const Duration end = timers.now() + time;
        for (auto next = timers.next_deadline(); next && *next <= end;
             next = timers.next_deadline()) {
            timers.advance_to(*next);
        }
        timers.advance_to(end);
    }

    Timers timers;
    Fabric fabric;
    unsigned cards = 0;
};

class Host {
public:
    static constexpr uint64_t kRam = 0x10'0000;
    static constexpr size_t kRamSize = 0x8'0000;
    static constexpr size_t kPage = 4096;
    static constexpr uint32_t kRegisters = 0xe000'0000;
    static constexpr uint32_t kDoorbells = 0xf000'0000;
    // With VFs: the configuration space behind the bridge, and the VFs' BARs.
    static constexpr uint32_t kDomain = 0xc000'0000;
    static constexpr uint32_t kVfBars = 0xd000'0000;
    static constexpr uint32_t kVfBarSize = 2 << 20;
    static constexpr uint16_t kToken = 0x1234;

    explicit Host(World& world, const Settings& initial = {})
        : card(
              world.timers, world.fabric, world.cards++, initial,
              [this](std::string_view line) { log.emplace_back(line); },
              [this](uint64_t, uint32_t data) { interrupts.push_back(data); }) {
        card.board().memory.set_regions({{kRam, ram_}});
        if (initial.vfs > 0) {
            card.write_config(0x10, kDomain, 4);
            card.write(kDomain + 0x18, 0x01'01'00, 4);  // the root port's buses
            configure(0x18c, kVfBars, 4);
            configure(0x170, initial.vfs, 2);
            configure(0x168, 0x9, 2);
        }
        configure(0x10, kRegisters, 4);
        configure(0x18, kDoorbells, 4);
    }

    static uint64_t config_of(unsigned function) { return kDomain + (1 << 20) + (function << 12); }
    static uint64_t bar_of(unsigned function) {
        return function == 0 ? kDoorbells : kVfBars + (function - 1) * kVfBarSize;
    }

    // Writes to the configuration space of the physical function.
    void configure(uint32_t offset, uint32_t value, unsigned size) {
        if (settings().vfs > 0) {
            card.write(config_of(0) + offset, value, size);
        } else {
            card.write_config(offset, value, size);
        }
    }

    uint64_t allocate(size_t size) {
        const size_t padded = (size + kPage - 1) / kPage * kPage;
        if (used_ + padded > kRamSize) {
            throw std::length_error("the test's RAM is used up");
        }
        return kRam + std::exchange(used_, used_ + padded);
    }
    size_t allocated() const { return used_; }
    Bytes ram(uint64_t address, size_t size) { return Bytes(ram_).subspan(address - kRam, size); }
    Bytes outbox() { return ram(outbox_, kPage); }

    void write_be32(uint64_t address, uint64_t value) {
        card.write(address, __builtin_bswap32(static_cast<uint32_t>(value)), 4);
    }
    uint32_t read_be32(uint64_t address) {
        return __builtin_bswap32(static_cast<uint32_t>(card.read(address, 4)));
    }

    // Returns the status in the command register.
    int command(const Request& request) {
        uint64_t input = request.value;
        if (!request.inbox.empty()) {
            input = inbox_ | request.function;
            std::memset(ram(inbox_, kPage).data(), 0, kPage);
            write_bytes(ram(inbox_, kPage), 0, request.inbox);
        }
        write_be32(kHcr, input >> 32);
        write_be32(kHcr + 0x04, input);
        write_be32(kHcr + 0x08, request.modifier);
        write_be32(kHcr + 0x0c, outbox_ >> 32);
        write_be32(kHcr + 0x10, outbox_);
        write_be32(kHcr + 0x14, kToken << 16);
        write_be32(kHcr + 0x18, kGo | (request.by_event ? 1U << 22 : 0) |
                                    (request.op_modifier & 0xfU) << 12 |
                                    static_cast<uint32_t>(request.op));
        const uint32_t last = read_be32(kHcr + 0x18);
        return (last & kGo) != 0 ? status::kStillRunning : static_cast<int>(last >> 24);
    }

    // For a command that has to succeed. Returns its immediate result.
    uint64_t must(const Request& request) {
        if (const int result = command(request); result != status::kOk) {
            throw std::runtime_error("command " + std::to_string(static_cast<int>(request.op)) +
                                     " gave status " + std::to_string(result));
        }
        history.push_back(request);
        return uint64_t{read_be32(kHcr + 0x0c)} << 32 | read_be32(kHcr + 0x10);
    }

    Settings& settings() { return card.board().settings; }
    uint64_t count(Mistake mistake) { return card.board().counters[mistake]; }
    uint64_t count(Statistic statistic) { return card.board().counters[statistic]; }

    std::vector<std::string> log;
    std::vector<uint32_t> interrupts;  // the data of each MSI-X message
    std::vector<Request> history;      // of must()
    Card card;

private:
    static constexpr uint64_t kHcr = kRegisters + 0x80680;
    static constexpr uint32_t kGo = 1 << 23;

    Buffer ram_ = Buffer(kRamSize);
    size_t used_ = 0;
    uint64_t inbox_ = allocate(kPage);
    uint64_t outbox_ = allocate(kPage);
};

}  // namespace cx3::test
