// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <ctime>
#include <optional>
#include <string>
#include <vector>

#include "base/line_reader.hpp"
#include "host/modprobe.hpp"
#include "mcg/card_sizes.hpp"
#include "mcg/driver_config.hpp"
#include "mcg/sources.hpp"
#include "mcgtool/doctor/finding.hpp"
#include "mcgtool/doctor/log_reader.hpp"

namespace mcg {

// Examines text that a user supplies. Each input may hold logs, ibv_devinfo's output and
// modprobe.d files in any mix.
class Examination {
public:
    // What a log dates before `since` gives no finding.
    explicit Examination(std::optional<std::time_t> since = {}) : since_(since) {}

    // With is_conf_file, the name is the path of a file that modprobe would read, and its options
    // are those that libkmod finds. Throws bad_input for binary input and beyond the limits.
    void read(const std::string& name, const ByteSource& next, bool is_conf_file = false);
    Findings findings() const;

private:
    std::optional<std::time_t> since_;
    LogReader log_;
    Findings findings_;
    bool mentions_driver_ = false;
    std::vector<Assignment> assignments_;
};

// What doctor knows about the running host.
struct HostFacts {
    Driver loaded = Driver::other;
    std::optional<InstalledModule> installed;
    DriverConfig config;
    std::vector<std::string> pending;  // parameters that a reload would change
    std::vector<Card> cards;
    std::vector<std::string> idle_cards;  // mlx4 cards that no driver has taken
    std::optional<std::vector<std::string>> log;
    std::optional<Finding> stale_initramfs;
    std::vector<CardSize> sizes;
    std::vector<CardSetting> stray_settings;
    std::time_t boot_time = 0;      // from which the log counts
    std::vector<Finding> of_ports;  // what sysfs shows of ports and interfaces
};

HostFacts gather_host_facts(const Sysfs& root = {});

Findings examine_host(const HostFacts& host, std::optional<std::time_t> since = {});

// Leaves out what a later load of the driver, or reload of a card, has made history.
std::vector<std::string> current_log_lines(const std::vector<std::string>& log);

}  // namespace mcg
