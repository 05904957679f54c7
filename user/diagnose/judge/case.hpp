// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <string>
#include <vector>

#include "diagnose/judge.hpp"

namespace mcg {

// What the judge knows of one trouble, beyond what the catalogue says of it.
struct Particulars {
    std::string card;
    std::string subject;
    Blanks blanks;
    std::vector<Evidence> evidence;
    std::uint64_t count = 1;
    std::optional<Severity> severity;  // where the circumstances change it
    std::string remark;                // sentences that follow the cause
    std::string advice;                // and the fix
    std::vector<CommandLine> commands;
};

// The judgement of one host. A finding is final once it is reported, so a part of the judge that
// must not repeat another asks the facts, and never the findings.
class Case {
public:
    Case(const std::string& name, const HostFacts& facts, const Criteria& given,
         std::vector<Finding>& findings)
        : host(facts), criteria(given), name_(name), findings_(findings) {}

    void report(Trouble trouble, Particulars particulars) const;
    // With the lines' count and evidence. On the running host, a passing trouble lapses.
    void report(Trouble trouble, const Sightings& lines, Particulars particulars) const;

    // On the running host, whether less than so long has gone by since then.
    bool is_within(std::time_t seconds, std::optional<std::time_t> then) const;
    // Whether something that happened then no longer counts against the running host.
    bool has_lapsed(std::optional<std::time_t> then) const;

    const HostFacts& host;
    const Criteria& criteria;

private:
    const std::string& name_;
    std::vector<Finding>& findings_;
};

// For so long after it, a loss counts as going on.
inline constexpr std::time_t kFreshSeconds = 600;

// One figure of the running host, as evidence.
std::vector<Evidence> shown_by(const Card& card, std::string text);
Evidence evidence_of(const Assignment& assignment);
const LiveInterface* find_interface(const HostFacts& host, const std::string& name);

// The parts of the judge. Each has its own troubles, and judge_complaints() has the rest.
void judge_joins(const Case& c, const std::string& address, const CardFacts& card);
void judge_links(const Case& c);
void judge_card(const Case& c, const std::string& address, const CardFacts& card);
void judge_sockets(const Case& c);
void judge_listings(const Case& c);
void judge_options(const Case& c);
void judge_driver(const Case& c);
void judge_complaints(const Case& c, const std::string& address, const CardFacts& card);

// For an option that the kernel has ignored. A log tells neither its value nor the others.
std::pair<Trouble, Blanks> explain_unknown_option(const std::string& module,
                                                  const KernelArgument& option,
                                                  const std::vector<Assignment>& others = {});
// If the socket can join no further group of this family, and its program seems not to know.
std::optional<std::pair<Trouble, Particulars>> explain_join_limit(const net::Network& network,
                                                                  const net::Listeners& listeners,
                                                                  const net::Socket& socket,
                                                                  int family);
std::pair<Trouble, Particulars> explain_overrun(const net::Socket& socket, std::uint64_t drops);
Particulars explain_refused_value(const KernelArgument& option);
// Whether the stock parameter gives the stock driver the size that log_mcg_size asks for.
bool stock_has_same_size(const std::vector<Assignment>& assignments);
// Whether the options ask for DMFS and for a size.
bool sizes_dmfs(const std::vector<Assignment>& assignments);

}  // namespace mcg
