// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <ctime>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/plain_text.hpp"
#include "base/regex.hpp"
#include "diagnose/facts.hpp"
#include "diagnose/read/log_line.hpp"

namespace mcg {

// What is known of a log beforehand.
struct LogOrigin {
    std::optional<std::time_t> since;  // what is older tells about its host, and is not counted
    std::time_t now = 0;
    // Only for the running host's own log, in which a new load of the driver makes the rest history
    std::optional<std::time_t> boot_time;
    std::map<std::string, std::string, std::less<>> cards;  // of its interfaces and verbs devices
};

// What a host's earlier lines tell about its later ones.
struct HostStory {
    // IPoIB reports a failed attach again as a failed join.
    std::optional<int> failed_attach;
    std::vector<Evidence> rejected_module;    // the kernel's line does not say which it was
    std::vector<Evidence> failed_allocation;  // whose call trace follows
    std::vector<std::string> resetting;       // cards
    std::uint64_t last_probe = 0;             // its place
    struct Link {
        bool was_heard_of = false;
        std::optional<double> last_loss;
    };
    std::map<std::string, Link> links;
    bool lists_device = false;  // the last of the host's listed devices is still being described
    std::uint64_t listed_port = 0;
};

// Keeps the facts within bounds, however long the log is and however many hosts it has.
class FactBudget {
public:
    // The item of that key, or once too many have been made, that of the other.
    template <typename Map, typename Key>
    auto& find(Map& map, const Key& key, const Key& otherwise) {
        if (const auto found = map.find(key); found != map.end()) {
            return found->second;
        }
        return map[take() ? key : otherwise];
    }
    bool take() { return left_ != 0 && left_-- != 0; }
    bool is_spent() const { return left_ == 0; }

private:
    std::size_t left_ = 4096;
};

// One message of a log, and the ways to record what it says.
struct LogMessage {
    const std::string& source;
    std::span<const PastedLine> lines;  // more than one if it was wrapped
    std::string_view text;              // those lines as one
    std::optional<Speaker> speaker;
    std::size_t first_quoted;  // of the lines, which may begin with a mere time stamp
    Regex::Match match;        // of a rule's pattern
    std::uint64_t place;
    const LogOrigin& origin;
    std::optional<std::time_t> time;  // known only where it is needed
    HostFacts& host;
    HostStory& story;
    FactBudget& budget;
    std::string card_address;

    std::string field(std::size_t group) const { return std::string(match[group]); }
    std::string_view before() const { return text.substr(0, match[0].data() - text.data()); }
    std::string_view from_match() const { return text.substr(before().size()); }
    std::string interface() const { return speaker ? std::string(speaker->interface) : ""; }
    bool counts() const { return !time || time >= origin.since; }

    CardFacts& card() { return budget.find(host.cards, card_address, std::string()); }
    std::vector<Evidence> evidence() const;
    // A line that only goes with another is not counted.
    void add_to(Sightings& sightings, bool is_counted = true) const;
    Sightings& complaints(Trouble trouble, Blanks blanks = {});
    void complain(Trouble trouble, Blanks blanks = {});
    // The reset that is under way on this card or, if the message names none, on any.
    Resets* reset_under_way();
    // An error that has no rule.
    void add_error();
};

struct LogRule {
    // mthca has some of the same messages, and the kernel's own are about any module.
    enum class From { anyone, not_another_driver, mlx4 };

    // For RE2. Unless it is from mlx4, what stands before its first blank is a pattern too, and a
    // line without that is never looked at.
    const char* pattern;
    From from;
    // Returns false if the message is not what the rule took it for.
    bool (*record)(LogMessage&);
};

template <Trouble kTrouble>
bool complaint_of(LogMessage& message) {
    message.complain(kTrouble);
    return true;
}

// For a line that goes with another, which is the one that is counted.
template <Trouble kTrouble>
bool part_of(LogMessage& message) {
    message.add_to(message.complaints(kTrouble), false);
    return true;
}

inline bool no_news(LogMessage&) {
    return true;
}

// Where several match, the one that starts first counts, and then the one that is listed first.
std::span<const LogRule> rules_for_joins();
std::span<const LogRule> rules_for_cards();
std::span<const LogRule> rules_for_loading();
std::span<const LogRule> rules_for_listings();

}  // namespace mcg
