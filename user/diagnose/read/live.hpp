// SPDX-License-Identifier: GPL-2.0-only
#pragma once

#include <ctime>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "diagnose/facts.hpp"
#include "host/sysfs.hpp"

// Reads the running host. Under another root, only files are read.
namespace mcg {

struct LiveReading {
    std::optional<std::time_t> since;
    bool with_initramfs = true;  // reading an image may take a second
    // Called between two readings of the counters, if any interface has ever dropped packets.
    std::function<void()> pause = wait_for_counters;
    std::function<std::uint64_t(const std::string& interface)> driver_drops = ask_driver_for_drops;

    static void wait_for_counters();
    static std::uint64_t ask_driver_for_drops(const std::string& interface);
};

Facts read_live_host(const LiveReading& how = {}, const Sysfs& root = {});

// Adds the kernel's log to facts that have the host's cards. Each line is "<LEVEL>[UPTIME] TEXT".
void read_live_log(Facts& facts, std::optional<std::time_t> since, std::time_t boot_time,
                   const std::function<std::optional<std::string>()>& next_line);

LiveSockets read_live_sockets(const LiveReading& how);

// Adds the ports and the interfaces of each card.
void read_live_ports(HostFacts& host, const LiveReading& how, const Sysfs& root);

}  // namespace mcg
