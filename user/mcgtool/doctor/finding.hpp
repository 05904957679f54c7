// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "mcgtool/output/record.hpp"

namespace mcg {

enum class Severity { error, warning, info };

struct Evidence {
    std::string source;
    std::uint64_t line = 0;  // 0 if the source has no lines
    std::string text;
    std::string shape;  // if it has one, another piece of that shape adds nothing
};

inline constexpr std::size_t kMostEvidence = 3;

struct Finding {
    std::string id;
    Severity severity;
    std::string message;  // the cause
    std::string fix;
    // Findings with the same id and topic are repeats of each other.
    std::string topic;
    std::uint64_t count = 1;  // 0 for a line that only goes with another
    std::vector<std::string> devices;
    std::vector<Evidence> evidence;
    std::vector<std::string> hosts;

    Finding seen_in(Evidence where) &&;
    Finding on(const std::string& device) &&;
    Finding at(const std::string& host) &&;
    void fold(Finding repeat);
};

// Folds repeats. Its size is bounded, however much is added.
class Findings {
public:
    void add(Finding finding);
    // Without their notes. The preface goes before each cause.
    void add_all(const Findings& more, const std::string& preface = "");
    // Removes and returns the first of this kind that is about the device. An empty topic is any.
    std::optional<Finding> take(std::string_view id, const std::string& device,
                                std::string_view topic = "");
    // With no topic, any topic.
    bool has(std::string_view id, std::optional<std::string_view> topic = {}) const;
    void drop(std::string_view id, std::optional<std::string_view> topic = {});

    // Something that the user should know about how the input was read.
    void note(const std::string& remark);
    const std::vector<std::string>& notes() const { return notes_; }

    // The gravest first, and otherwise in the order of their first appearance.
    std::vector<Finding> sorted() const;
    bool empty() const { return findings_.empty(); }
    bool has_problem() const;

private:
    std::vector<Finding> findings_;
    std::vector<std::string> notes_;
};

Record describe(const Findings& findings);

}  // namespace mcg
