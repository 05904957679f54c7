// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <string>

#include "diagnose/read/log_message.hpp"

namespace mcg {

// Reads kernel logs, programs' errors and listings of devices into facts, in one pass and bounded
// memory. A message may be wrapped at any blank.
class LogReader {
public:
    LogReader(Facts& facts, LogOrigin origin) : facts_(facts), origin_(std::move(origin)) {}

    // Names the input that the next lines come from.
    void begin_input(const std::string& source);
    void add_line(const PastedLine& line);
    // Returns whether it could tell which lines are before --since.
    bool end_input();

    // The facts of the host that the line is from.
    HostFacts& host_of(std::string_view line);

private:
    struct HeldLine {
        std::string plain;
        std::string raw;  // empty if it is the same
        std::uint64_t number = 0;
        bool is_lead_in = false;

        void assign(const PastedLine& line);
        PastedLine view() const { return {plain, raw.empty() ? plain : raw, number}; }
    };

    void add_message_line(const PastedLine& line);
    void read_held_lines(std::size_t left_over);
    std::size_t read_message(std::span<const PastedLine> lines);
    bool apply_rules(LogMessage& message, std::span<const PastedLine> lines, std::size_t& taken);
    std::size_t read_without_rule(LogMessage& message, std::span<const PastedLine> lines);
    const std::string& note_host(std::string_view line);

    Facts& facts_;
    LogOrigin origin_;
    FactBudget budget_;
    std::map<std::string, HostStory> stories_;
    std::uint64_t place_ = 0;

    std::string source_;
    std::deque<HeldLine> held_;  // a line of interest, and those that may go on with it
    HeldLine before_;            // the last line, if it was of no interest
    std::string host_;           // a line without a stamp is from the same host as the last
    std::optional<std::time_t> date_;
    std::string text_;
    std::vector<std::size_t> ends_;  // of each line in the text
};

}  // namespace mcg
