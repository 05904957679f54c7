// SPDX-License-Identifier: GPL-2.0-only
#include <fmt/format.h>

#include <map>
#include <set>

#include "mcgtool/output/record.hpp"
#include "mcgtool/show/check.hpp"
#include "mcgtool/show/show.hpp"
#include "mlx4_mcg_netlink.h"

namespace mcg {
namespace {

std::string metric_label(std::string_view name, std::string_view value) {
    std::string label = fmt::format("{}=\"", name);
    for (const char c : escape_for_terminal(value)) {
        label += c == '"' || c == '\\' ? std::string{'\\', c} : std::string{c};
    }
    return label + '"';
}

// The format wants all samples of a metric together, below one HELP and one TYPE.
class Exposition {
public:
    void begin_device(const HostDevice& device) {
        device_labels_ =
            metric_label("device", device.name()) + "," + metric_label("pci", device.pci_address);
    }

    // A card loses its verbs name as it goes down, and this must stay one series.
    void begin_card(const std::string& pci_address) {
        device_labels_ = metric_label("pci", pci_address);
    }

    void add(std::string_view name, std::string_view help, std::optional<std::uint64_t> value,
             const std::string& labels = "") {
        if (!value) {
            return;
        }
        std::string& lines = metrics_[name];
        if (lines.empty()) {
            lines = fmt::format("# HELP mlx4_mcg_{0} {1}\n# TYPE mlx4_mcg_{0} {2}\n", name, help,
                                name.ends_with("_total") ? "counter" : "gauge");
        }
        lines += fmt::format("mlx4_mcg_{}{{{}{}{}}} {}\n", name, device_labels_,
                             labels.empty() ? "" : ",", labels, *value);
    }

    std::string text() const {
        std::string all;
        for (const auto& [name, lines] : metrics_) {
            all += lines;
        }
        return all;
    }

private:
    std::map<std::string_view, std::string> metrics_;
    std::string device_labels_;
};

void add_occupancy(Exposition& out, const Occupancy& use, const Card& card) {
    out.add("groups", "Groups in the table.", use.groups());
    out.add("fullest_group_qps", "Members of the fullest group.", use.fullest);
    out.add("fullest_group_peak_qps", "Most members of any group since the card came up.",
            use.fullest_peak);
    out.add("attaches_total", "Successful attaches.", use.attaches);
    out.add("detaches_total", "Successful detaches.", use.detaches);
    for (const auto& [cause, refusals] : card.refusal_counts()) {
        out.add("refusals_total", "Refused attaches.", refusals,
                metric_label("cause", cause_key(cause)));
    }
    if (use.flows) {
        out.add("flow_entries", "Different matches that DMFS holds.", card.num_entries);
        out.add("flow_rules", "Flow rules on record.", use.flows->rules);
        out.add("flow_rules_missed", "Flow rules in force, but not on record.", use.flows->missed);
        return;
    }
    out.add("hash_heads", "Entries that the hash addresses.", use.heads);
    out.add("hash_heads_used", "Hash heads in use.", use.heads_used);
    out.add("overflow_entries", "Entries for groups that collide.", use.overflow);
    out.add("overflow_entries_used", "Overflow entries in use. The table is full when all are.",
            use.overflow_used);
    out.add("cache_on", "Whether the table cache is in use.", use.cache_state == MLX4_MCG_CACHE_ON);
    out.add("cache_hits_total", "Reads that the cache answered.", use.cache_hits);
    out.add("cache_misses_total", "Reads that the cache could not answer.", use.cache_misses);
    out.add("cache_mismatches_total", "Times that the cache disagreed with the card.",
            use.cache_mismatches);
}

// Unlike the counters, this leaves out what mcgtool provoked, and joins that wait for a place.
void add_last_refusals(Exposition& out, const Card& card) {
    std::set<Cause> seen;
    for (const Refusal& refusal : card.last_refusals) {
        const bool provoked = refusal.asker.process == "mcgtool";
        if (!provoked && !refusal.state && seen.insert(refusal.cause).second) {
            out.add("last_refusal_timestamp_seconds",
                    "When a join last failed, apart from those of self-tests.",
                    std::chrono::system_clock::to_time_t(refusal.time),
                    metric_label("cause", cause_key(refusal.cause)));
        }
    }
}

void add_function(Exposition& out, const Function& function) {
    const std::string label =
        metric_label("vf", function.vf ? std::to_string(*function.vf) : "host");
    out.add("function_groups", "Groups that the function is in.", function.groups, label);
    out.add("function_memberships", "Joins that the function holds.", function.memberships, label);
    out.add("function_refusals_total", "Refused attaches of the function.", function.refused,
            label);
    out.add("function_promisc_denied", "Whether the function wants all unicast, in vain.",
            function.promisc_denied != 0, label);
}

void add_ethernet_port(Exposition& out, const EthernetPort& port) {
    const std::string label = metric_label("port", std::to_string(port.number));
    out.add("port_macs", "Unicast addresses registered.", port.macs, label);
    out.add("port_macs_max", "Unicast addresses that can be registered.", port.macs_max, label);
    out.add("port_vlans", "VLANs registered.", port.vlans, label);
    out.add("port_vlans_max", "VLANs that can be registered.", port.vlans_max, label);
    out.add("port_multicast_listeners", "QPs that get all multicast.", port.multicast_listeners,
            label);
    out.add("port_unicast_listeners", "QPs that get all unicast.", port.unicast_listeners, label);
    out.add("port_unicast_fallback", "Whether the port is promiscuous for want of MACs.",
            port.fell_back_to_promiscuous(), label);
}

// Findings that differ only in their words share a sample.
void add_findings(Exposition& out, const std::vector<Finding>& findings) {
    std::set<std::pair<std::string, std::string>> seen;
    for (const Finding& finding : findings) {
        const std::string labels = metric_label("id", finding.id) + "," +
                                   metric_label("severity", to_string(finding.severity)) + "," +
                                   metric_label("subject", finding.subject);
        if (seen.emplace(finding.card, labels).second) {
            out.begin_card(finding.card);
            out.add("finding", "A finding of mcgtool doctor, for as long as it holds.", 1, labels);
        }
    }
}

void add_links(Exposition& out, const HostFacts& host, const std::string& pci_address) {
    const auto found = host.cards.find(pci_address);
    if (found == host.cards.end() || !found->second.live || !host.live) {
        return;
    }
    out.add("resets_total", "Resets of the card after an error.",
            found->second.reset_count(*host.live));
    for (const LivePort& port : found->second.live->ports) {
        if (port.state != PortState::unknown || !port.interfaces.empty()) {
            const std::string label = metric_label("port", std::to_string(port.number));
            out.add("port_link_up", "Whether the port has a link.", port.has_link(), label);
            out.add("port_active", "Whether the port has a link, and waits for no subnet manager.",
                    port.has_link() && port.state != PortState::initializing, label);
        }
    }
}

}  // namespace

std::string to_prometheus(const Health& health) {
    Exposition out;
    add_findings(out, health.findings);
    for (const Card& card : health.cards) {
        if (card.device.is_mlx4() || card.device.is_unbound()) {
            out.begin_card(card.device.pci_address);
            out.add("up", "Whether the card has its driver, and runs.", card.up);
            for (const auto& [name, host] : health.facts.hosts) {
                add_links(out, host, card.device.pci_address);
            }
        }
        if (!card.up) {
            continue;
        }
        out.begin_device(card.device);
        out.add("info", "The driver and the steering mode.", 1,
                metric_label("driver", to_string(card.driver)) + "," +
                    metric_label("steering_mode", card.steering_mode.value_or("unknown")));
        out.add("qps_per_group", "QPs that one group holds.", card.num_qp_per_mcg);
        out.add("groups_advertised", "Groups that verbs advertises.", card.advertised_groups);
        out.add("groups_guaranteed", "Groups that fit whatever the hash does.",
                card.guaranteed_groups());
        out.add("entry_size_bytes", "Size of one table entry.", card.mcg_entry_size);
        out.add("icm_bytes", "Host memory that the table takes.", card.icm_bytes);
        if (card.waiting) {
            out.add("spilled_joins", "Ethernet joins that are received without an entry.",
                    card.waiting->spilled);
            out.add("deaf_joins", "Ethernet joins that are not received.", card.waiting->deaf);
        }
        for (const EthernetPort& port : card.ethernet_ports) {
            add_ethernet_port(out, port);
        }
        if (card.occupancy) {
            add_occupancy(out, *card.occupancy, card);
        }
        add_last_refusals(out, card);
        for (const Function& function : card.functions) {
            add_function(out, function);
        }
        if (card.vf_limits) {
            out.add("host_reserve_entries", "Overflow entries that no VF gets.",
                    card.vf_limits->host_reserve);
        }
    }
    return out.text();
}

}  // namespace mcg
