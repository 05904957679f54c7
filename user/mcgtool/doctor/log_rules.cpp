// SPDX-License-Identifier: GPL-2.0-only
#include "mcgtool/doctor/log_rules.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <utility>

#include "base/strings.hpp"
#include "mcg/card.hpp"
#include "mcg/parameters.hpp"
#include "mcgtool/doctor/advice.hpp"
#include "mcgtool/doctor/error_lines.hpp"

namespace mcg {
namespace {

using From = LogRule::From;
using MaybeFinding = std::optional<Finding>;

// So that memory stays bounded
constexpr std::size_t kMostInterfaces = 256;

template <const Finding& kFinding>
MaybeFinding always(LogMessage&) {
    return kFinding;
}

// For a line that goes with another, which is the one that is counted.
template <const Finding& kFinding>
MaybeFinding part_of(LogMessage&) {
    Finding finding = kFinding;
    finding.count = 0;
    return finding;
}

// The line before it has said what went wrong.
MaybeFinding mere_detail(LogMessage&) {
    return std::nullopt;
}

MaybeFinding not_understood(LogMessage& message) {
    message.is_explained = false;
    return std::nullopt;
}

int status_in(const std::string& field) {
    return kernel_integer(field).value_or(0);
}

// Joins

MaybeFinding failed_attach(LogMessage& message) {
    return attach_failed(status_in(message.field(0)));
}

MaybeFinding failed_ipoib_attach(LogMessage& message) {
    message.story.failed_attach = status_in(message.field(0));
    return failed_attach(message);
}

MaybeFinding unattached_qp(LogMessage& message) {
    return message.story.failed_attach ? std::nullopt : not_understood(message);
}

MaybeFinding failed_join(LogMessage& message) {
    const int status = status_in(message.field(1));
    if (std::exchange(message.story.failed_attach, std::nullopt) == status) {
        return std::nullopt;
    }
    return subnet_refused_join(message.field(0), status,
                               message.match.before.ends_with("sendonly"));
}

// The field is the last digit of opensm's code.
MaybeFinding refused_by_opensm(LogMessage& message) {
    const char code = message.field(0).front();
    static const Regex first_is_broadcast(R"(^.{0,200}?ff1.:(?:401b:\w+:[0:]+(ffff:ffff))?)");
    const std::string text = squeezed(message.match.rest);
    const auto group = first_is_broadcast.find(text);
    const bool of_broadcast = group && !group->at(1).empty();
    if (code == 'b' || (of_broadcast && (code == '0' || code == '1'))) {
        return kNoBroadcastGroup;
    }
    return code == '0' || code == '1'     ? kSendOnlyJoin
           : code == '4'                  ? kNotInPartition
           : code == '9'                  ? kNoMlidLeft
           : contains("23ac", {&code, 1}) ? MaybeFinding(kGroupUnsuitable)
                                          : std::nullopt;
}

// systemctl has a state of that name too.
MaybeFinding initializing_port(LogMessage& message) {
    static const Regex port(R"(port\d:$)");
    return port.occurs_in(message.match.before) ? MaybeFinding(kNoSubnetManager) : std::nullopt;
}

// A program's own words stand between the call and the errno. They must be about this call.
template <const Finding& kFinding>
MaybeFinding failed_call(LogMessage& message) {
    const std::string& between = message.field(0);
    const bool about_it =
        between.size() < 8 || contains(between, "fail") || contains(between, "err");
    return about_it && between.size() < 40 ? MaybeFinding(kFinding) : not_understood(message);
}

MaybeFinding refused_dpdk_flow(LogMessage& message) {
    const int error = status_in(message.field(0));
    return error == EOPNOTSUPP || error == EPROTONOSUPPORT ? MaybeFinding(kNeedsDmfs)
                                                           : std::nullopt;
}

// The table's size

template <bool kOfEntries, bool kReduced>
MaybeFinding clamp(LogMessage&) {
    return firmware_clamp(kOfEntries, kReduced);
}

MaybeFinding fallback(LogMessage& message) {
    const std::string& why = message.match.fields.back();
    return contains(why, "memory") || contains(why, "mapped") ? kTableDidNotFit : kTableRefused;
}

// SR-IOV

MaybeFinding runs_as_vf(LogMessage& message) {
    message.story.has_sriov = true;
    return std::nullopt;
}

MaybeFinding runs_as_master(LogMessage& message) {
    message.story.has_sriov = message.story.sizes_a_table = true;
    return std::nullopt;
}

MaybeFinding vf_ignored_size(LogMessage& message) {
    if (message.counts) {
        message.story.vf_ignored_size = message.evidence;
    }
    return runs_as_vf(message);
}

MaybeFinding steering_mode(LogMessage& message) {
    static const Regex interface(R"(mlx4_en:([\w.]+):$)");
    const auto name = interface.find(message.match.before);
    auto& known = message.story.b0_interfaces;
    if (name && message.field(0) == "1" && known.size() < kMostInterfaces) {
        known.emplace(name->at(1));
    }
    return std::nullopt;
}

// The kernel writes "device eth1 entered", "mlx4_core ADDRESS eth1: entered" or "port 1(eth1)".
template <bool kEntered>
MaybeFinding promiscuous_mode(LogMessage& message) {
    static const Regex interface(
        R"(^(?:.*device([\w.]+)|.*:[\da-f]{2}\.[0-7]([\w.]+):|.*\(([\w.]+))$)");
    auto& known = message.story.promiscuous_interfaces;
    if (const auto found = interface.find(message.match.before)) {
        const std::string name = fmt::format("{}{}{}", found->at(1), found->at(2), found->at(3));
        if (!kEntered) {
            known.erase(name);
        } else if (message.counts && known.size() < kMostInterfaces) {
            known.emplace(name, message.evidence);
        }
    }
    return std::nullopt;
}

MaybeFinding denied_promiscuous_mode(LogMessage&) {
    return promisc_not_granted("PORT");
}

MaybeFinding reached_vf_limit(LogMessage& message) {
    return vf_limit(message.field(0).starts_with("qps"));
}

MaybeFinding crowded_port(LogMessage& message) {
    static const Regex number(R"(has(\d+)$)");
    const auto functions = number.find(message.match.before);
    return functions ? too_many_functions({.driver = Driver::ours},
                                          parse_unsigned(functions->at(1)).value_or(0))
                     : not_understood(message);
}

// Loading

MaybeFinding ignored_option(LogMessage& message) {
    const KernelArgument option{with_underscores(message.field(0))};
    return message.speaker.module == kCoreModule
               ? unknown_option(option)
               : option_of_wrong_module(message.speaker.module, option);
}

MaybeFinding bad_value(LogMessage& message) {
    const std::string name = message.field(0) == "num_mac" ? "log_num_mac" : message.field(0);
    return find_parameter(name) != nullptr ? option_out_of_range({name, message.field(1)})
                                           : not_understood(message);
}

MaybeFinding unreadable_value(LogMessage& message) {
    if (contains(message.field(0), ":")) {
        return not_understood(message);  // the match ran on into another module's line
    }
    return option_out_of_range({with_underscores(message.field(1)), message.field(0)});
}

MaybeFinding bad_stock_size(LogMessage& message) {
    return option_out_of_range({kStockSizeParameter, message.field(0)});
}

MaybeFinding banner(LogMessage& message) {
    std::string_view version = message.match.fields.back();
    version.remove_suffix(version.ends_with('.') ? 1 : 0);  // the end of a sentence
    message.story.rejected_module.reset();
    return driver_of_version(version) == Driver::vendor ? MaybeFinding(kVendorDriver)
                                                        : std::nullopt;
}

MaybeFinding rejected_module(LogMessage& message) {
    if (message.counts) {
        message.story.rejected_module = message.evidence;
    }
    return std::nullopt;
}

// The loader names the module that the kernel has just rejected. If it also gives the reason, that
// has a rule of its own.
MaybeFinding uninserted_module(LogMessage& message) {
    const auto rejection = std::exchange(message.story.rejected_module, std::nullopt);
    if (!message.field(0).starts_with("mlx4")) {
        return std::nullopt;
    }
    message.is_explained = rejection.has_value();
    return rejection ? MaybeFinding(Finding(kUnsignedModule).seen_in(*rejection)) : std::nullopt;
}

// What went wrong before is not the cause of this probe's failure.
MaybeFinding starting_probe(LogMessage& message) {
    auto& errors = message.story.errors;
    if (auto earlier = errors.extract(message.field(0) + "." + message.field(1))) {
        message.story.earlier_errors.add(std::move(earlier.mapped()));
    }
    return std::nullopt;
}

// The card's first errors give the cause.
MaybeFinding failed_probe(LogMessage& message) {
    if (message.speaker.pci_address.empty() && !message.match.fields.empty()) {
        message.speaker.pci_address = message.field(0);
    }
    const auto errors = message.story.errors.extract(message.speaker.pci_address);
    if (!errors) {
        return kProbeFailed;
    }
    Finding finding = kProbeFailedForCause;
    finding.evidence = errors.mapped().evidence;
    finding.evidence.resize(std::min(finding.evidence.size(), kMostEvidence - 1));
    return finding;
}

constexpr LogRule kLogRules[] = {
    {"Attach of QP {} failed{}, not a capacity limit", From::anyone, always<kCardFailedAttach>},

    {"multicast attach op failed, err {n}", From::not_another_driver, failed_attach},
    {"failed to attach to multicast group, ret = {n}", From::not_another_driver,
     failed_ipoib_attach},
    {"t attach QP to multicast group", From::not_another_driver, unattached_qp},
    {"multicast join failed for {}, status {n}", From::not_another_driver, failed_join},
    {"command 0x65 failed: fw status = 0x8", From::mlx4, part_of<kAttachRefused>},
    {": port = {n} prio = {w} qp", From::mlx4, mere_detail},
    {"Fail to attach multicast address", From::not_another_driver, always<kAttachRefused>},
    {"Failed Attaching Broadcast", From::not_another_driver, always<kAttachRefused>},
    {"Failed Attaching Unicast", From::not_another_driver, always<kAttachRefused>},
    {"Failed registering MAC {} on port {n}: -28", From::not_another_driver, always<kMacTableFull>},
    {"ibv_attach_mcast {} Cannot allocate memory", From::anyone, failed_call<kAttachRefused>},
    {"RLIMIT_MEMLOCK is {n} bytes", From::anyone, always<kMemlock>},
    {"ibv_create_cq {} Cannot allocate memory", From::anyone, failed_call<kMemlock>},
    {"ibv_create_qp {} Cannot allocate memory", From::anyone, failed_call<kMemlock>},
    {"ibv_reg_mr {} Cannot allocate memory", From::anyone, failed_call<kMemlock>},

    // opensm, ibstat, ibv_devinfo, ibstatus and rdma
    {"ERR 1B1{w}:", From::anyone, refused_by_opensm},
    {"ERR 1B26:", From::anyone, always<kGroupUnsuitable>},
    {"State: Initializing", From::anyone, initializing_port},
    {"state: PORT_INIT", From::anyone, always<kNoSubnetManager>},
    {"state: 2: INIT", From::anyone, always<kNoSubnetManager>},
    {"state INIT physical_state", From::anyone, always<kNoSubnetManager>},

    // mlx4_ib, libvma and DPDK
    {"Device managed flow steering is disabled", From::anyone, always<kNeedsDmfs>},
    {"while flow steering option is disabled", From::anyone, always<kNeedsDmfs>},
    {"cannot attach flow rules (code {n}", From::anyone, refused_dpdk_flow},

    {"device is going to be reset", From::mlx4, always<kCardReset>},
    {"device was reset successfully", From::mlx4, part_of<kCardReset>},
    {"timed out (go bit not cleared)", From::not_another_driver, part_of<kCardReset>},
    {"Internal error detected", From::mlx4, part_of<kCardReset>},
    {"Internal error mark was detected", From::mlx4, part_of<kCardReset>},
    {": buf[0{w}]: {w}", From::mlx4, part_of<kCardReset>},
    {"mlx4_pci_err_detected was called", From::anyone, part_of<kCardReset>},
    {"mlx4_pci_slot_reset was called", From::anyone, part_of<kCardReset>},

    {"exceeds the firmware's max_qp_per_mcg", From::anyone, clamp<false, true>},
    {"exceed the firmware's max_qp_per_mcg", From::anyone, clamp<false, false>},
    {"exceed the firmware's max_mcgs {n}; using", From::anyone, clamp<true, true>},
    {"exceed the firmware's max_mcgs {n}; keep", From::anyone, clamp<true, false>},
    {"MCG table of {n} bytes ({}) {}; falling back", From::anyone, fallback},
    {"log_num_mcg are ignored in DMFS", From::anyone, always<kDmfsIgnoresSize>},
    {"MCG cache disagrees with the card", From::anyone, always<kCacheMismatch>},

    {"not enough MMIO resources for SR-IOV", From::mlx4, part_of<kSriovFailed>},
    {"Failed to enable SR", From::mlx4, always<kSriovFailed>},
    {"requested vfs ({n}) > available vfs", From::mlx4, always<kTooFewVfsInFirmware>},
    {"Requested {n} VFs, but FW does not support", From::mlx4, always<kTooFewVfsInFirmware>},
    {"Requested more VF", From::mlx4, always<kBadVfCounts>},
    {"probe_vf module parameter cannot be", From::mlx4, always<kBadVfCounts>},
    {"Detected virtual function", From::mlx4, runs_as_vf},
    {"Running in master mode", From::mlx4, runs_as_master},
    {"log_num_mcg are ignored on a VF", From::anyone, vf_ignored_size},
    {"Steering Mode {n}", From::anyone, steering_mode},
    {"entered promiscuous mode", From::anyone, promiscuous_mode<true>},
    {") entered blocking state", From::anyone, promiscuous_mode<true>},
    {"left promiscuous mode", From::anyone, promiscuous_mode<false>},
    {"Unicast promiscuous mode is not granted", From::anyone, denied_promiscuous_mode},
    {"Limit mcg_vf_{} reached: group", From::anyone, reached_vf_limit},
    {"functions, but a group holds", From::anyone, crowded_port},

    {"Failed to map MCG context memory", From::not_another_driver, always<kIcmMemory>},
    {"Failed to map {w} context memory", From::mlx4, always<kIcmMemory>},
    {"Profile requires {} won't fit", From::mlx4, always<kIcmMemory>},
    {"mlx4_core: Initializing {}.{n}", From::anyone, starting_probe},
    {"probe of {} failed with error", From::mlx4, failed_probe},
    {"probe with driver mlx4_core failed", From::anyone, failed_probe},

    {"unknown parameter {w} ignored", From::mlx4, ignored_option},
    {"Unknown parameter {w}", From::mlx4, ignored_option},
    {"mlx4_core: bad {w}: {w}", From::anyone, bad_value},
    {"mlx4_core: {} invalid for parameter {w}", From::anyone, unreadable_value},
    {"log_num_mgm_entry_size ({n}) not in legal range", From::anyone, bad_stock_size},

    {"disagrees about version of symbol mlx4_", From::anyone, always<kSymbolMismatch>},
    {"disagrees about version of symbol", From::mlx4, always<kSymbolMismatch>},
    {"Unknown symbol", From::mlx4, always<kSymbolMismatch>},
    {"no symbol version for", From::mlx4, always<kSymbolMismatch>},
    {"version magic", From::mlx4, always<kSymbolMismatch>},
    {"Exec format error", From::mlx4, always<kSymbolMismatch>},
    {"Invalid module format", From::mlx4, always<kSymbolMismatch>},
    {"Key was rejected by service", From::mlx4, always<kUnsignedModule>},
    {"Required key not available", From::mlx4, always<kUnsignedModule>},
    {"Loading of {} is rejected", From::anyone, rejected_module},
    {"unsigned module loading is restricted", From::anyone, rejected_module},
    {"Failed to insert module {w}", From::anyone, uninserted_module},
    {"could not insert {w}", From::anyone, uninserted_module},
    {"Mellanox ConnectX {w} driver v{v}mlnx", From::anyone, always<kVendorDriver>},
    {"Mellanox ConnectX {w} driver v{v}ofed", From::anyone, always<kVendorDriver>},
    {"Mellanox ConnectX {w} driver v{v}", From::anyone, banner},
    {"Mellanox ConnectX HCA Ethernet driver v{v}", From::anyone, banner},
};

}  // namespace

void HostStory::conclude(Findings& findings) const {
    findings.add_all(earlier_errors);
    for (const auto& [address, finding] : errors) {
        findings.add(finding);
    }
    for (const auto& [name, evidence] : promiscuous_interfaces) {
        if (has_sriov && b0_interfaces.contains(name)) {
            findings.add(promisc_not_granted(name).seen_in(evidence));
        }
    }
    // A host that probes its own VFs has the option for its own table's sake.
    if (vf_ignored_size && !sizes_a_table) {
        findings.add(Finding(kVfIgnoresSize).seen_in(*vf_ignored_size));
    }
    if (rejected_module) {
        findings.add(Finding(kUnnamedUnsignedModule).seen_in(*rejected_module));
    }
}

std::span<const LogRule> log_rules() {
    return kLogRules;
}

}  // namespace mcg
