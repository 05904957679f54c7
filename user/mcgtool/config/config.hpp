// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "host/modprobe.hpp"
#include "mcgtool/output/console.hpp"

namespace mcg {

inline constexpr const char* kSettingsPath = "/etc/modprobe.d/mlx4-mcg.conf";
inline constexpr const char* kSettingsFile = "mlx4-mcg.conf";

// The parameters that "mcgtool config" sets.
std::vector<std::string> managed_parameters();

// Reads the user's NAME=VALUE words into their plain decimal form. Throws bad_input.
std::vector<KernelArgument> parse_settings(const std::vector<std::string>& words);
// Reads the user's NAME words. None means all. Throws bad_input.
std::vector<std::string> parse_setting_names(const std::vector<std::string>& words);

// The content of mcgtool's own file in modprobe.d. A change touches the words of the settings
// concerned, and no other byte.
class Settings {
public:
    explicit Settings(std::string_view content);

    std::vector<KernelArgument> options() const;
    // Absent when nothing is left to keep.
    std::optional<std::string> content() const;

    // A size is also written as the stock parameter, for a host that falls back to the stock
    // driver, unless that would override a request for DMFS here or in the other files.
    void set(const std::vector<KernelArgument>& wanted, const std::vector<Assignment>& others);
    void unset(const std::vector<std::string>& names);

    // For one card. modprobe passes only one list of cards, so ours starts from another file's.
    // Throws bad_input if the list outgrows what the kernel takes.
    void change_card(const std::string& address, const std::vector<KernelArgument>& wanted,
                     const std::vector<std::string>& unwanted,
                     const std::vector<Assignment>& others);

private:
    struct Word {
        std::string gap;  // the blanks and continuations before it
        std::string spelling;
        KernelArgument option;
    };
    // A line with its continuations. Only one of options for mlx4_core has words.
    struct Line {
        std::string start;
        std::vector<Word> words;
        std::string end;
    };

    std::optional<int> number(std::string_view name) const;
    void erase(std::string_view name);
    void put(const KernelArgument& argument);

    std::vector<Line> lines_;
};

// All assignments in modprobe's order, once the file at this path holds these options.
std::vector<Assignment> with_settings(std::vector<Assignment> others, const std::string& path,
                                      const std::vector<KernelArgument>& options);

struct ConfigChange {
    std::optional<std::string> card;  // its PCI address; absent for all cards
    std::vector<KernelArgument> set;
    std::vector<std::string> unset;
    bool dry_run = false;
    bool update_initramfs = false;
};

// Changes mcgtool's own file under the root, and reports what else stands between that and the
// driver: other files, the initramfs, a reload.
Outcome change_config(const ConfigChange& change, const Sysfs& root);

// name, value and source, in JSON only.
Record assignment_record(const Assignment& assignment);

// Each option's effective value under its name, as a number where it is one. In JSON only.
Record options_record(const std::vector<Assignment>& assignments);

// The report of "mcgtool config show".
Record describe_config(const Sysfs& root);

}  // namespace mcg
