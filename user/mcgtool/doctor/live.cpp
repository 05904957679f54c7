// SPDX-License-Identifier: GPL-2.0-only
#include <fmt/format.h>
#include <net/if.h>

#include <algorithm>
#include <utility>

#include "base/clock.hpp"
#include "base/strings.hpp"
#include "host/initramfs.hpp"
#include "host/kernel_log.hpp"
#include "mcg/parameters.hpp"
#include "mcg/planner.hpp"
#include "mcgtool/doctor/advice.hpp"
#include "mcgtool/doctor/examination.hpp"
#include "mcgtool/doctor/lasting.hpp"
#include "mcgtool/doctor/refusals.hpp"
#include "mlx4_mcg_netlink.h"

namespace mcg {
namespace {

std::optional<Finding> find_stale_initramfs(const HostFacts& host, const Sysfs& root) {
    const auto initramfs = Initramfs::find(root);
    if (!initramfs) {
        return std::nullopt;
    }
    std::vector<std::string> inputs = transformed(host.config.assignments, &Assignment::source);
    if (host.installed && driver_of_version(host.installed->version) == Driver::ours) {
        inputs.push_back(host.installed->path);
    }
    // An option that was removed leaves no file to compare, but changes its directory.
    const auto changed_since_load = [](const CardSize& size) {
        return size.configured != size.at_load;
    };
    if (!host.pending.empty() || std::ranges::any_of(host.sizes, changed_since_load)) {
        inputs.push_back(root.path("/etc/modprobe.d"));
    }
    for (const std::string& input : inputs) {
        if (input != kCommandLineSource && initramfs->is_older_than(input)) {
            const auto holds = initramfs->holds_module(kCoreModule);
            if (holds == false) {
                break;
            }
            return Finding{
                "stale-initramfs", Severity::warning,
                fmt::format("The initramfs {} mlx4_core at boot, with its own older copy of the "
                            "module and its options.",
                            holds ? "loads" : "may load"),
                "Rebuild it: " + join(initramfs->rebuild_command(), " ")}
                .seen_in({initramfs->image(), 0, "older than " + input});
        }
    }
    return std::nullopt;
}

std::vector<Finding> find_in_ports(const std::vector<Card>& cards, const Sysfs& root) {
    std::vector<Finding> found;
    for (const Card& card : cards) {
        const std::string& address = card.device.pci_address;
        // In DMFS the host itself may be promiscuous.
        const bool is_denied = card.virtual_function || (card.vfs != 0 && !card.is_dmfs());
        for (const std::string& name : root.names_in("/sys/bus/pci/devices/" + address + "/net")) {
            const std::string interface = "/sys/class/net/" + name;
            const std::string master = root.link_name(interface + "/master");
            const int flags =
                kernel_integer(root.text(interface + "/flags").value_or("")).value_or(0);
            if (is_denied && !master.empty() && (flags & IFF_PROMISC) != 0) {
                found.push_back(promisc_not_granted(name)
                                    .seen_in({name, 0, "promiscuous, as a port of " + master})
                                    .on(address));
            }
        }
        const std::string ports = "/sys/class/infiniband/" + card.device.verbs_name + "/ports/";
        for (const std::string& port : root.names_in(ports)) {
            // A port that is cabled and not meant to be used looks the same.
            if (root.text(ports + port + "/state") == "2: INIT") {
                found.push_back(Finding(kNoSubnetManager)
                                    .seen_in({card.device.name() + "/" + port, 0, "state INIT"})
                                    .on(address));
                found.back().severity = Severity::info;
            }
        }
    }
    return found;
}

std::time_t time_of_line(const HostFacts& host, std::string_view line) {
    const std::string_view stamp = line.substr(line.find('[') + 1);
    return host.boot_time +
           static_cast<std::time_t>(parse_unsigned(stamp.substr(0, stamp.find('.'))).value_or(0));
}

std::string reload_advice() {
    return fmt::format(
        "Reboot, or run '{}' and '{}', and then this again, since an unload can fail. {}",
        kUnloadCommand, kLoadCommand, kReloadEffects);
}

// The line that each of these findings would have left may have been overwritten, or be hidden
// from this user. The driver's own state is there regardless.
void check_card(const Card& card, const HostFacts& host, Findings& findings) {
    const auto add = [&](Finding finding, const std::string& text) {
        if (!findings.has(finding.id, finding.topic)) {
            findings.add(std::move(finding)
                             .seen_in({card.device.name(), 0, text})
                             .on(card.device.pci_address));
        }
    };
    const std::pair<std::uint32_t, Finding> limits[] = {
        {MLX4_MCG_LIMITED_BY_MAX_QPS, firmware_clamp(false, true)},
        {MLX4_MCG_LIMITED_BY_MAX_GROUPS, firmware_clamp(true, true)},
        {MLX4_MCG_LIMITED_BY_MEMORY, kTableDidNotFit},
        {MLX4_MCG_LIMITED_BY_DMFS, kDmfsIgnoresSize},
        {MLX4_MCG_LIMITED_BY_VF, kVfIgnoresSize},
    };
    const std::string limited = "the table is limited by " + join(card.limit_causes(), ", ");
    // A host that probes its own VFs has the options for its own table's sake.
    const bool only_vfs = std::ranges::all_of(host.cards, &Card::virtual_function);
    for (const auto& [bit, finding] : limits) {
        if ((card.limited_by & bit) != 0 && (bit != MLX4_MCG_LIMITED_BY_VF || only_vfs)) {
            add(finding, limited);
        }
    }
    // The log tells a failed mapping from a refused INIT_HCA. The flag does not.
    if ((card.limited_by & MLX4_MCG_LIMITED_BY_REFUSAL) != 0 &&
        !findings.has("icm-memory", "fallback")) {
        add(kTableRefused, limited);
    }
    if (card.occupancy && card.occupancy->cache_state == MLX4_MCG_CACHE_DISTRUSTED) {
        add(kCacheMismatch, "the cache has turned itself off");
    }
    if (!card.up) {
        add({"card-down", Severity::error,
             "The driver has the card, but could not restart it. It carries no traffic.",
             "The kernel log says why. " + reload_advice(), card.device.pci_address},
            "the card is down");
        return;
    }
    for (const char* id : {"card-reset", "probe-failed"}) {
        if (auto finding = findings.take(id, card.device.pci_address)) {
            const auto is_out = [&](const std::string& address) {
                return std::ranges::none_of(host.cards, [&](const Card& each) {
                    return each.up && each.device.pci_address == address;
                });
            };
            if (finding->severity == Severity::error &&
                std::ranges::none_of(finding->devices, is_out)) {
                mark_as_passed(*finding, "the card is up");
            }
            findings.add(std::move(*finding));
        }
    }
}

void check_functions(const Card& card, Findings& findings) {
    const auto add = [&](Finding finding, const std::string& text) {
        findings.add(
            std::move(finding).seen_in({card.device.name(), 0, text}).on(card.device.pci_address));
    };
    // The host's own interfaces, and those of the VFs that it probes, are judged by name.
    const bool is_named = findings.has("promisc-not-granted");
    for (const Function& function : card.functions) {
        if (function.vf && function.promisc_denied != 0 && !is_named) {
            add(promisc_not_granted("PORT"),
                fmt::format("VF {} asks for promiscuous mode", function.vf.value_or(0)));
        }
    }
    for (const EthernetPort& port : card.ethernet_ports) {
        const auto is_on_port = [&port](const Function& each) {
            return (each.ports >> (port.number - 1) & 1) != 0;
        };
        const auto functions =
            static_cast<std::uint64_t>(std::ranges::count_if(card.functions, is_on_port));
        if (card.num_qp_per_mcg && functions > card.num_qp_per_mcg &&
            !findings.has("too-many-functions")) {
            add(too_many_functions(card, functions),
                fmt::format("port {} has {} functions", port.number, functions));
        }
    }
}

void check_headroom(const Card& card, Findings& findings) {
    if (!card.occupancy) {
        return;
    }
    const Occupancy& use = *card.occupancy;
    const auto add = [&](const Finding& once_full, const char* message, const std::string& text) {
        if (findings.has(once_full.id, once_full.topic + card.device.pci_address)) {
            return;
        }
        Finding finding{"nearly-full", Severity::warning, message, once_full.fix,
                        once_full.id + once_full.topic};
        if (once_full.id == "table-full") {
            name_filling_vf(card, finding);
        }
        findings.add(
            std::move(finding).seen_in({card.device.name(), 0, text}).on(card.device.pci_address));
    };
    if (card.fullest_group_fill() >= MLX4_MCG_HIGH_WATER_PERCENT) {
        add(group_full(card), "A group has few slots left, or none.",
            fmt::format("the fullest group has {} of {} QPs", use.fullest,
                        card.num_qp_per_mcg.value_or(0)));
    }
    if (card.table_fill() >= MLX4_MCG_HIGH_WATER_PERCENT) {
        add(use.flows ? kDmfsTableFull : table_full(card),
            "The table has room for few more groups, or none.",
            use.flows ? fmt::format("{} of {} entries are in use", use.groups(),
                                    card.num_entries.value_or(0))
                      : fmt::format("{} of {} overflow entries are in use", use.overflow_used,
                                    use.overflow));
    }
}

void check_ethernet(const Card& card, Findings& findings) {
    const auto add = [&](Finding finding, const std::string& text) {
        findings.add(
            std::move(finding).seen_in({card.device.name(), 0, text}).on(card.device.pci_address));
    };
    const WaitingJoins waiting = card.waiting.value_or(WaitingJoins{});
    if (waiting.deaf != 0) {
        const bool of_group = card.fullest_group_fill() >= 100;
        const Remedy remedy = of_group ? remedy_for_full_group(card) : remedy_for_full_table(card);
        add({"deaf-group", Severity::error,
             "An interface has joined a group, and does not receive it for want of room. It will "
             "as soon as room is freed.",
             remedy.advice + " 'mcgtool groups' lists the deaf groups.", remedy.advice},
            fmt::format("joins that are deaf: {}", waiting.deaf));
    }
    if (waiting.spilled != 0 && card.occupancy) {
        const Remedy remedy = remedy_for_groups(card, card.occupancy->groups() + waiting.spilled);
        add({"spilled-group", Severity::warning,
             "Some groups have no entry in the table. They are still received, because the port "
             "takes all multicast for their sake, which costs the host's CPU.",
             remedy.advice, remedy.advice},
            fmt::format("joins that are spilled: {}", waiting.spilled));
    }
    for (const EthernetPort& port : card.ethernet_ports) {
        if (port.macs >= port.macs_max) {
            add(kMacTableFull,
                fmt::format("port {} has {} of {} MACs{}", port.number, port.macs, port.macs_max,
                            port.fell_back_to_promiscuous() ? ", and is promiscuous" : ""));
        }
        if (port.vlans >= port.vlans_max) {
            add(kVlanTableFull,
                fmt::format("port {} has {} of {} VLANs", port.number, port.vlans, port.vlans_max));
        }
    }
}

Finding stock_driver_loaded(const HostFacts& host) {
    const bool ours_installed =
        host.installed && driver_of_version(host.installed->version) == Driver::ours;
    Finding finding{"stock-driver-loaded", ours_installed ? Severity::warning : Severity::info,
                    "The stock mlx4_core is loaded. It ignores log_mcg_size and log_num_mcg, and "
                    "does not show how full its table is.",
                    "Install the mlx4-mcg module for this kernel, if you need those."};
    finding.evidence.push_back({"/sys/module/mlx4_core", 0, "no parameter log_mcg_size"});
    if (ours_installed) {
        finding.fix = "The mlx4-mcg module is installed. " + reload_advice();
        finding.evidence.push_back({host.installed->path, 0, "version " + host.installed->version});
    }
    for (const char* name : {kSizeParameter, kEntriesParameter, kPerCardParameter, kCacheParameter,
                             kFullFilterParameter, kSpillParameter, kVfIsolationParameter,
                             kVfGroupsParameter, kVfQpsParameter}) {
        const Assignment* ignored = last_assignment(host.config.assignments, name);
        if (ignored != nullptr && (ignored->argument.name != kSizeParameter ||
                                   !stock_has_same_size(host.config.assignments))) {
            finding.severity = Severity::warning;
            return std::move(finding).seen_in(evidence_of(*ignored));
        }
    }
    return finding;
}

void check_driver(const HostFacts& host, Findings& findings) {
    if (host.loaded == Driver::stock) {
        findings.add(stock_driver_loaded(host));
    } else if (host.loaded == Driver::vendor && !findings.has("vendor-driver")) {
        findings.add(Finding(kVendorDriver)
                         .seen_in({"/sys/module/mlx4_core/version", 0, "a vendor's version"}));
    }
    for (const std::string& name : host.pending) {
        // An option given by hand is a choice. One in a file that is not in force is a fault.
        const Assignment* wanted = last_assignment(host.config.assignments, name);
        findings.add(
            Finding{"reload-needed", wanted != nullptr ? Severity::warning : Severity::info,
                    fmt::format("The loaded driver has another {} than its next load will.", name),
                    wanted != nullptr ? reload_advice()
                                      : "To keep the loaded value, use 'mcgtool config set'.",
                    name}
                .seen_in(wanted != nullptr ? evidence_of(*wanted)
                                           : Evidence{"modprobe.d", 0, name + " is not set"}));
    }
    check_sizes_last(host.sizes, host.config.assignments, findings);
    for (const CardSetting& setting : host.stray_settings) {
        findings.add(no_such_card(setting));
    }
    if (host.stale_initramfs) {
        findings.add(*host.stale_initramfs);
    }
    for (const std::string& address : host.idle_cards) {
        findings.add(Finding{"driver-not-loaded", Severity::warning, "No driver runs this card.",
                             "Run 'modprobe mlx4_core', and then this again if it fails."}
                         .seen_in({"/sys/bus/pci/devices/" + address, 0, "no driver"})
                         .on(address));
    }
    for (const std::string& source : host.config.blacklisted_in) {
        findings.add(Finding(kBlacklisted).seen_in({source, 0, "blacklist mlx4_core"}));
    }
    for (const Assignment& apparent : host.config.misread) {
        findings.add(misread_conf(apparent));
    }
    if (host.cards.empty() && host.idle_cards.empty()) {
        findings.add({"no-card", Severity::info, "This host has no ConnectX-2 or ConnectX-3 card.",
                      "To examine another host's log, give it as a file: mcgtool doctor FILE"});
    }
}

}  // namespace

HostFacts gather_host_facts(const Sysfs& root) {
    HostFacts host{loaded_driver(root), installed_module(kCoreModule, root),
                   read_driver_config(root)};
    host.pending = pending_parameters(host.config.assignments, root);
    host.cards = read_mlx4_cards(root);
    host.sizes = sizes_of(host.cards, host.config.assignments, root);
    host.stray_settings = stray_card_settings(host.config.assignments, root);
    for (const HostDevice& card : unbound_cards(root)) {
        host.idle_cards.push_back(card.pci_address);
    }
    host.stale_initramfs = find_stale_initramfs(host, root);
    host.of_ports = find_in_ports(host.cards, root);
    host.boot_time = std::chrono::system_clock::to_time_t(std::chrono::system_clock::now() -
                                                          Clock::now().time_since_epoch());
    if (KernelLog log; root.is_host() && log.error() == 0) {
        // The bound only ends the loop on a host that logs faster than this reads.
        constexpr std::size_t kMostLines = 1'000'000;
        auto& lines = host.log.emplace();
        for (auto line = log.next(); line && lines.size() < kMostLines; line = log.next()) {
            lines.push_back(fmt::format("<{}>{}", log.level(), *line));
        }
    }
    return host;
}

std::vector<std::string> current_log_lines(const std::vector<std::string>& log) {
    std::vector<std::string> current;
    std::vector<std::string> ignored_options;  // these precede the banner of their own load
    for (const std::string& line : log) {
        if (contains(line, "Mellanox ConnectX core driver")) {
            current = std::exchange(ignored_options, {});
        } else if (contains(line, "mlx4_core: unknown parameter")) {
            ignored_options.push_back(line);
        } else if (const std::size_t end = line.find(": MCG table: "); end != std::string::npos) {
            // A card has a new, empty table. mlx4_ib's line names no card.
            const std::size_t start = line.rfind(' ', end) + 1;
            const std::string address = line.substr(start, end - start);
            std::erase_if(current, [&address](const std::string& old) {
                return contains(old, "multicast attach op failed") ||
                       (contains(old, address) && contains(old, " refused"));
            });
        }
        current.push_back(line);
    }
    return current;
}

Findings examine_host(const HostFacts& host, std::optional<std::time_t> since) {
    const auto lines = current_log_lines(host.log.value_or(std::vector<std::string>()));
    LogReader reader;
    reader.begin_input("kernel log");
    for (const std::string& line : lines) {
        reader.add_line(line, 0, time_of_line(host, line) >= since);
    }
    reader.end_input();
    Findings findings = reader.findings(host.cards);
    // The log keeps what has been undone since. These can be seen as they are now.
    findings.drop("promisc-not-granted");
    findings.drop(kVfIgnoresSize.id);
    // The kernel's line names no module, and it cannot be about one that runs.
    if (host.idle_cards.empty()) {
        findings.drop(kUnnamedUnsignedModule.id, kUnnamedUnsignedModule.topic);
    }
    for (const Finding& finding : host.of_ports) {
        findings.add(finding);
    }
    for (const Card& card : host.cards) {
        RefusalTimes times{since};
        for (const std::string& line : lines) {
            if (contains(line, card.device.pci_address + ": MCG table: ")) {
                times.table_made = time_of_line(host, line);
            }
        }
        check_refusals(card, times, findings);
        check_card(card, host, findings);
        check_functions(card, findings);
    }
    drop_explained(findings);
    // The log keeps an overflow that has passed. Where the registrations can be seen, they decide.
    if (std::ranges::any_of(host.cards,
                            [](const Card& card) { return !card.ethernet_ports.empty(); })) {
        findings.drop(kMacTableFull.id);
    }
    // The vendor's driver has other options, and takes other values.
    if (host.loaded != Driver::vendor) {
        check_options(host.config.assignments, findings);
    }
    for (const Card& card : host.cards) {
        check_headroom(card, findings);
        check_ethernet(card, findings);
    }
    check_driver(host, findings);
    if (!host.log) {
        findings.note("The kernel log could not be read. Run this as root to include it.");
    }
    DriverConfig unreported = host.config;
    unreported.blacklisted_in.clear();
    unreported.misread.clear();
    for (const std::string& caveat : config_caveats(unreported)) {
        findings.note(caveat);
    }
    return findings;
}

}  // namespace mcg
