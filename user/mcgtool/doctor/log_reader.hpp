// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "mcgtool/doctor/device_info.hpp"
#include "mcgtool/doctor/log_rules.hpp"
#include "mcgtool/doctor/logged_refusals.hpp"

namespace mcg {

// Reads kernel logs, programs' errors and ibv_devinfo's output, from any number of inputs.
class LogReader {
public:
    LogReader() = default;
    LogReader(const LogReader&) = delete;
    LogReader& operator=(const LogReader&) = delete;

    // Names the input that the next lines come from.
    void begin_input(const std::string& source);
    // A line that does not count tells about its host, and gives no finding.
    void add_line(std::string_view line, std::uint64_t number, bool counts = true);
    void end_input();

    bool has_heard_driver() const { return has_heard_driver_; }
    // The cards, where they can be looked at, make the advice exact.
    Findings findings(const std::vector<Card>& cards = {}) const;

private:
    // The text at a driver's name. It is judged once it is known that no rule explains it.
    struct Suspect {
        std::string lead;
        std::string text;
        std::size_t offset = 0;
        std::uint64_t line = 0;
        bool is_open = false;
    };

    void on_match(const PhraseMatch& match, std::uint64_t line);
    bool apply_rule(const LogRule& rule, const PhraseMatch& match, std::uint64_t line);
    void judge_suspect(std::size_t explained_at = SIZE_MAX);
    void note_host(std::string_view line);
    Evidence evidence_in(std::string_view lines, std::uint64_t line) const;

    std::string source_;
    std::optional<PhraseScanner> scanner_;
    bool counts_ = true;
    bool has_heard_driver_ = false;
    Suspect suspect_;
    std::size_t explained_until_ = 0;
    std::string host_;  // of the last line that named one
    std::map<std::string, HostStory> stories_;
    LoggedRefusals refusals_;
    DeviceInfoReader devices_;
    Findings findings_;
};

// Drops the findings that others explain.
void drop_explained(Findings& findings);

}  // namespace mcg
