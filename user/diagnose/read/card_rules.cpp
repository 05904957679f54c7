// SPDX-License-Identifier: GPL-2.0-only
// What the drivers and the kernel log about a card, its links and its virtual functions.
#include <cmath>
#include <utility>

#include "base/strings.hpp"
#include "diagnose/read/log_message.hpp"
#include "diagnose/times.hpp"

namespace mcg {
namespace {

// Resets

template <bool kIsCounted>
bool reset_begins(LogMessage& message) {
    constexpr std::size_t kMostAtOnce = 256;
    Resets* known = message.card_address.empty() ? message.reset_under_way() : nullptr;
    message.add_to((known != nullptr ? *known : message.card().resets).sightings, kIsCounted);
    if (known == nullptr) {
        remember(message.story.resetting, message.card_address, kMostAtOnce);
    }
    return true;
}

bool reset_by_host(LogMessage& message) {
    message.card().resets.by_host = message.card().is_vf = true;
    return reset_begins<false>(message);
}

// The card's own reset succeeded, and the driver has yet to start it.
bool reset_goes_on(LogMessage& message) {
    message.card().resets.failure.clear();
    return reset_begins<false>(message);
}

bool reset_failed(LogMessage& message) {
    Resets& resets = message.card().resets;
    if (message.counts() && resets.failure.size() < kMostEvidence) {
        resets.failure = together(std::move(resets.failure), message.evidence());
    }
    return resets.sightings.seen() || reset_begins<false>(message);
}

// The same lines end a probe, whose first step is a reset.
bool card_did_not_return(LogMessage& message) {
    return message.reset_under_way() != nullptr && reset_failed(message);
}

bool card_runs(LogMessage& message) {
    std::erase(message.story.resetting, message.card_address);
    message.card().resets.failure.clear();
    return true;
}

bool narrow_pcie(LogMessage& message) {
    if (message.match[1] != message.match[2]) {
        message.complain(Trouble::pcie_narrow,
                         {{"LANES", message.field(1)}, {"ALL", message.field(2)}});
    }
    return card_runs(message);
}

bool vf_removed(LogMessage& message) {
    message.host.vf_was_removed = true;
    return true;
}

// Links

LoggedInterface& logged_interface(LogMessage& message) {
    LoggedInterface& interface =
        message.budget.find(message.host.interfaces, message.interface(), std::string());
    interface.card = message.card_address;
    return interface;
}

bool link_changed(LogMessage& message) {
    constexpr double kLongestGap = 300;
    const std::string name = message.interface() + message.field(1);
    auto& link = message.budget.find(message.story.links, name, std::string());
    // A port reports its first state as a change.
    if (!std::exchange(link.was_heard_of, true) || message.match[2].front() == 'U') {
        return true;
    }
    const auto date = date_of_line(message.text, message.origin.now);
    const auto moment = date ? std::optional(static_cast<double>(*date)) : uptime_in(message.text);
    const double gap = moment && link.last_loss ? *moment - *link.last_loss : 0;
    link.last_loss = moment;
    LoggedInterface& interface = logged_interface(message);
    LinkBurst& burst = interface.last_burst;
    if (std::abs(gap) > kLongestGap) {
        burst = {};
    } else {
        burst.longest_gap = std::max(burst.longest_gap, gap);
    }
    message.add_to(burst.losses);
    if (burst.losses.count > interface.worst_burst.losses.count) {
        interface.worst_burst = burst;
    }
    return true;
}

bool allocation_failed(LogMessage& message) {
    message.story.failed_allocation =
        message.counts() ? message.evidence() : std::vector<Evidence>();
    return true;
}

bool receive_path_in_trace(LogMessage& message) {
    if (message.story.failed_allocation.empty()) {
        return false;
    }
    Sightings& lines = message.complaints(Trouble::rx_no_memory);
    lines.evidence =
        together(std::move(lines.evidence), std::exchange(message.story.failed_allocation, {}));
    message.add_to(lines);
    return true;
}

bool trace_ends(LogMessage& message) {
    message.story.failed_allocation.clear();
    return true;
}

bool other_error(LogMessage& message) {
    message.add_error();
    return true;
}

// SR-IOV

bool runs_as_vf(LogMessage& message) {
    message.host.has_sriov = message.card().is_vf = true;
    return true;
}

bool runs_as_master(LogMessage& message) {
    message.host.has_sriov = message.host.sizes_a_table = true;
    return true;
}

bool vf_ignored_size(LogMessage& message) {
    message.complain(Trouble::vf_ignores_size);
    return runs_as_vf(message);
}

bool steering_mode(LogMessage& message) {
    logged_interface(message).steers_in_b0 = message.match[1] == "1";
    return true;
}

// The kernel writes "device eth1 entered", "mlx4_core ADDRESS eth1: entered" or "port 1(eth1)".
bool promiscuous_mode(LogMessage& message) {
    static const Regex named(R"(([\w.-]+)[:)]? $)");
    const auto name = named.find(message.before());
    const auto found = message.host.interfaces.find(name ? std::string(name->at(1)) : "");
    if (found != message.host.interfaces.end()) {
        const bool entered = message.match[0].starts_with("entered") && message.counts();
        found->second.promiscuous = entered ? message.evidence() : std::vector<Evidence>();
    }
    return true;
}

using enum LogRule::From;

constexpr LogRule kCardRules[] = {
    {"device is going to be reset", mlx4, reset_begins<true>},
    {"Internal error detected on the communication channel", mlx4, reset_by_host},
    {R"(Internal error (?:mark was )?detected|buf\[\w\w\]: \w+)", mlx4, reset_begins<false>},
    {R"(command 0x\w+ timed out \(go bit not cleared\))", not_another_driver, reset_begins<false>},
    {"mlx4_pci_(?:err_detected|slot_reset) was called", anyone, reset_begins<false>},
    {"device was reset successfully", mlx4, reset_goes_on},
    {R"(Fail to reset HCA|Fail to send reset|mlx4_restart_one was ended, ret=-\d+)", mlx4,
     reset_failed},
    {"PCI device did not come back after reset|Can ?not re-enable device", mlx4,
     card_did_not_return},
    {R"(available PCIe bandwidth, limited by [^x]*x(\d+) link at [^x]*x(\d+) link)", mlx4,
     narrow_pcie},
    {"mlx4_restart_one was ended, ret=0|available PCIe bandwidth|PCIe link (?:width|speed) is",
     mlx4, card_runs},
    {R"(VF (?:slot \d+ removed|unregistering:))", anyone, vf_removed},

    {R"((?:Port:? (\d) )?Link (Up|Down|DOWN))", mlx4, link_changed},
    {"(?:Bad|Unsupported) cable detected", mlx4, complaint_of<Trouble::bad_cable>},
    {R"(Requested port type for port \d+ is not supported|Only same port types supported)", mlx4,
     complaint_of<Trouble::port_type_unsupported>},
    {"Failed to bond device: -(?:95|524)", mlx4, complaint_of<Trouble::bond_not_offloaded>},
    // Any other failure of a bond has a line of its own before these.
    {"Fail to bond device|HA mode (?:is not |un)supported|bond for multifunction failed", mlx4,
     part_of<Trouble::bond_not_offloaded>},
    {"page allocation failure", anyone, allocation_failed},
    {R"(mlx4_(?:alloc_pages?|en_\w*(?:alloc_frags|rx_desc|rx_cq|rx_buffers|from_oom))[\w.]*\+0x)",
     anyone, receive_path_in_trace},
    {"Mem-Info", anyone, trace_ends},
    {R"(Failed to allocate enough rx buffers|Only \d+ buffers allocated)", mlx4,
     complaint_of<Trouble::rx_no_memory>},
    // A call trace names a module in brackets, and only two of its lines say that it was at fault.
    {R"((?:WARNING:|RIP:) [^\[]*(?:\[<\w+>\][^\[]*)*\[mlx4_(?:core|en|ib)\])", anyone, other_error},
    {R"(WATCHDOG: \S+ \(mlx4_(?:core|en)\): transmit queue)", anyone, other_error},
    {"NETDEV WATCHDOG: CPU", mlx4, other_error},

    {"not enough MMIO resources for SR-IOV|can't enable \\d+ VFs", mlx4,
     part_of<Trouble::sriov_failed>},
    {"Failed to enable SR", mlx4, complaint_of<Trouble::sriov_failed>},
    {R"(requested vfs \(\d+\) > available vfs|Requested \d+ VFs, but FW does not support)", mlx4,
     complaint_of<Trouble::too_few_vfs_in_firmware>},
    {"[Dd]river does(?: not|n.t) support SR-?IOV configuration via sysfs", mlx4,
     complaint_of<Trouble::vfs_through_sysfs>},
    {"Requested more VF|probe_vf module parameter cannot be", mlx4,
     complaint_of<Trouble::bad_vf_counts>},
    {"Detected virtual function", mlx4, runs_as_vf},
    {"Running in master mode", mlx4, runs_as_master},
    {"log_num_mcg are ignored on a VF", anyone, vf_ignored_size},
    {R"(Steering Mode (\d))", mlx4, steering_mode},
    {"entered (?:promiscuous mode|blocking state)", anyone, promiscuous_mode},
    {"left promiscuous mode", anyone, promiscuous_mode},
    {"Unicast promiscuous mode is not granted", anyone, complaint_of<Trouble::promisc_not_granted>},

    // News whose words alone are those of an error
    {R"(mlx4_shutdown was called|Failed adding vlan \d|ib_query_port\(\) failed)", mlx4, no_news},
    // The rest of the kernel speaks in the card's name too, and older drivers log these when
    // healthy.
    {R"(renamed from|(?:entered|left) allmulticast mode|enabling device|[Ii]rq \d+ for MSI|Adding to iommu|)"
     R"(Using iommu|PCI INT|setting latency timer|VPD access|vpd r/w|PME#|BAR \d+|module verification failed|)"
     R"(loading out-of-tree module|Unable to determine PCIe device|command 0xc failed: fw status = 0x40)",
     mlx4, no_news},
};

}  // namespace

std::span<const LogRule> rules_for_cards() {
    return kCardRules;
}

}  // namespace mcg
