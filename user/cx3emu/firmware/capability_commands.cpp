// SPDX-License-Identifier: GPL-2.0-only
// What the card says about itself. The figures are those of a ConnectX-3 with firmware 2.42.5000.
#include <bit>

#include "cx3emu/firmware/firmware.hpp"

namespace cx3 {
namespace {

using QueryBox = std::array<uint8_t, 0x100>;

void query_firmware(Call& call) {
    QueryBox box{};
    Be16(0x00).set(box, 16);       // pages that the firmware wants
    Be16(0x02).set(box, 2);        // version: major,
    Be16(0x04).set(box, 5000);     // sub-minor
    Be16(0x06).set(box, 42);       // and minor
    Be16(0x0a).set(box, 3);        // command interface revision
    Byte(0x0f).set(box, 4);        // log of the commands in flight
    Be64(0x20).set(box, 0xf0058);  // the register that clears a legacy interrupt
    Be64(0x30).set(box, Firmware::kErrorBuffer);
    Be32(0x38).set(box, Firmware::kErrorBufferWords);
    Be64(0x40).set(box, Channel::kHostOffset);
    call.reply(box);
}

void query_adapter(Call& call) {
    constexpr std::string_view kBoardId = "cx3emu";
    constexpr size_t kBoardIdOffset = 0xf0;
    QueryBox box{};
    // The driver reverses each group of four characters.
    for (size_t i = 0; i < kBoardId.size(); ++i) {
        box[kBoardIdOffset + (i ^ 3)] = static_cast<uint8_t>(kBoardId[i]);
    }
    call.reply(box);
}

uint64_t device_flags(const Settings& settings) {
    enum Flag {
        kRc = 0,
        kUc = 1,
        kUd = 2,
        kSrq = 6,
        kBadPkeyCounter = 8,
        kBadQkeyCounter = 9,
        kAtomics = 18,
        kAddressVectorPortCheck = 20,
        kUdMulticast = 21,
        kRoce = 30,
        kUnicastSteering = 41,
        kMulticastSteering = 42,
        kTrafficCounters = 48,
    };
    uint64_t flags = 0;
    for (const Flag flag : {kRc, kUc, kUd, kSrq, kBadPkeyCounter, kBadQkeyCounter, kAtomics,
                            kAddressVectorPortCheck, kUdMulticast, kRoce}) {
        flags |= uint64_t{1} << flag;
    }
    if (!settings.a0_steering) {
        flags |= uint64_t{1} << kUnicastSteering | uint64_t{1} << kMulticastSteering;
    }
    if (settings.vfs > 0) {
        flags |= uint64_t{1} << kTrafficCounters;
    }
    return flags;
}

void describe_queues(Bytes box) {
    Byte(0x10).set(box, limits::kLogWorkQueueEntries);  // of an SRQ
    Byte(0x11).set(box, limits::kLogWorkQueueEntries);  // of a QP
    Byte(0x12).set(box, limits::kLogFirmwareQps);
    Byte(0x13).set(box, limits::kLogObjects);
    Byte(0x14).bits(7, 4).set(box, 6);  // log of the reserved SRQs
    Byte(0x15).set(box, limits::kLogObjects);
    Byte(0x19).set(box, limits::kLogCqEntries);
    Byte(0x1a).set(box, 7);  // log of the reserved CQs
    Byte(0x1b).set(box, limits::kLogObjects);
    Byte(0x1e).set(box, 2);  // log of the reserved EQs
    Byte(0x1f).set(box, limits::kLogEqs);
    Byte(0x29).set(box, 7);   // log of the reads in flight as requester,
    Byte(0x2b).set(box, 7);   // as responder
    Byte(0x2f).set(box, 26);  // and in all
    Byte(0x35).set(box, 15);  // acknowledgement delay
    Byte(0x38).set(box, limits::kLogMessageSize);
    Byte(0x48).bits(7, 4).set(box, 1);  // reserved doorbell pages
    Byte(0x49).set(box, 3);             // log of the doorbell pages' MiB
    Byte(0x51).set(box, limits::kSendDescriptorSize / kSegmentSize - 1);
    Be16(0x52).set(box, limits::kSendDescriptorSize);
    Byte(0x55).set(box, limits::kReceiveDescriptorSize / kSegmentSize);
    Be16(0x56).set(box, limits::kReceiveDescriptorSize);
}

void describe_memory(Bytes box) {
    constexpr uint32_t kLocalInvalidate = 1 << 6;
    constexpr uint32_t kRemoteInvalidate = 1 << 7;
    constexpr uint32_t kHasReservedLkey = 1 << 10;
    constexpr uint32_t kFastRegistration = 1 << 11;
    Byte(0x1d).set(box, limits::kLogObjects);  // keys
    Byte(0x20).bits(7, 4).set(box, 4);         // log of the reserved MTT entries
    Byte(0x22).set(box, 8);                    // log of the reserved keys
    Byte(0x4b).set(box, limits::kLogMinPageSize);
    Byte(0x64).bits(7, 4).set(box, 4);  // reserved protection domains
    Byte(0x65).set(box, 23);            // log of all of them
    Be32(0x94).set(box,
                   kLocalInvalidate | kRemoteInvalidate | kHasReservedLkey | kFastRegistration);
    Be32(0x98).set(box, limits::kReservedLkey);
    Be64(0xa0).set(box, Icm::kSize);

    Be16(0x80).set(box, 32);  // entry sizes: responder resources
    Be16(0x82).set(box, limits::kQpEntrySize);
    Be16(0x84).set(box, 128);  // auxiliary QP context
    Be16(0x86).set(box, 64);   // alternate path
    Be16(0x88).set(box, limits::kEqEntrySize);
    Be16(0x8a).set(box, limits::kCqEntrySize);
    Be16(0x8c).set(box, limits::kSrqEntrySize);
    Be16(0x8e).set(box, limits::kMptEntrySize);
    Be16(0x90).set(box, limits::kMttEntrySize);
    Be16(0x92).set(box, limits::kMptEntrySize);
}

void describe_steering(const Settings& settings, Bytes box) {
    const auto log_or_unset = [](uint64_t limit) {
        return limit == 0 ? 0 : std::countr_zero(limit);
    };
    Byte(0x61).set(box, log_or_unset(settings.max_qp_per_mcg));
    Byte(0x63).set(box, log_or_unset(settings.max_mcgs));
    if (settings.dmfs) {
        Byte(0x76).bit(7).set(box, 1);
        Byte(0x77).set(box, limits::kQpsPerFlow);
    }
}

void describe_functions(Bytes box) {
    Be16(0x26).set(box, 1024);  // EQs of all functions together
    Byte(0x49).set(box, limits::kLogFunctionDoorbellMib);
    Be32(0x68).set(box, limits::kTrafficCounters);
    Be32(0x70).bit(16).set(box, 1);  // UPDATE_QP, which changes the VLAN of a running VF
    Be32(0x70).bit(20).set(box, 1);  // the check of the source address
    Be32(0x70).bit(26).set(box, 1);  // a forced VLAN
    Be32(0x70).bit(21).set(box, 1);  // more than 63 VFs
}

void query_device(Call& call) {
    QueryBox box{};
    Byte(0x37).set(box, Node::kPorts);
    Be16(0x3c).set(box, 0xffff);  // static rates: any is accepted, and none slows anything
    Be64(0x40).set(box, device_flags(call.board.settings));
    describe_queues(box);
    describe_memory(box);
    describe_steering(call.board.settings, box);
    if (call.board.settings.vfs > 0) {
        describe_functions(box);
    }
    call.reply(box);
}

// Modifier 0 sets a page size, which the card does not need to know. Modifier 2 reads a port's
// GUID.
void static_configuration(Call& call) {
    call.require_modifier(2);
    if (call.command.opcode_modifier == 2) {
        const uint64_t guid = call.board.node.port(call.command.input_modifier >> 8 & 0xff).guid();
        QueryBox box{};
        Be32(0x14).set(box, guid >> 32);
        Be32(0x1c).set(box, guid);
        call.reply(box);
    }
}

constexpr std::array<CommandType, 4> kCapabilityCommands{{
    {0x003, "QUERY_DEV_CAP", Stage::kReset, query_device},
    {0x004, "QUERY_FW", Stage::kReset, query_firmware},
    {0x006, "QUERY_ADAPTER", Stage::kReset, query_adapter},
    {0x034, "MOD_STAT_CFG", Stage::kReset, static_configuration},
}};

}  // namespace

CommandTypes capability_commands() {
    return kCapabilityCommands;
}

}  // namespace cx3
