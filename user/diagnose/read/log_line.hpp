// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <optional>
#include <string>
#include <string_view>

// What a kernel, a journal or syslog puts before a message.
namespace mcg {

// For a search: text without it has no speaker.
inline constexpr const char* kSpeakerCue =
    R"(mlx4[-_]|\bib(?:\d+|[ops]\d\w*)(?:\.[[:xdigit:]]+)?:|infiniband (?:ibp|roce))";

// The driver in whose name a message stands. The views are of the line.
struct Speaker {
    std::string_view
        module;  // "mlx4_core", "mlx4_en", "mlx4_ib", or empty for IPoIB and the RDMA core
    std::string_view card;       // a PCI address
    std::string_view interface;  // or a verbs device
    std::size_t start;
    std::size_t end;  // where its message starts
};

std::optional<Speaker> find_speaker(std::string_view line);

// Whether this text, which stands right before a message, ends with the name of another driver.
bool ends_with_other_driver(std::string_view text);

// These take a whole line, or its start.
bool starts_with_stamp(std::string_view line);
bool is_only_stamp(std::string_view line);
std::optional<std::string_view> host_in(std::string_view line);
// The kernel's: 3 is an error.
std::optional<int> level_in(std::string_view line);
// In seconds since the boot.
std::optional<double> uptime_in(std::string_view line);

}  // namespace mcg
